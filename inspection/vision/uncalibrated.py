"""Notice, from a run of boards, a camera that is too near the model's for one board to show the difference.

A line has no need of this, since it calibrates itself on its first boards.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

from inspection.vision.calibration.known_woods import UNFAMILIAR, unfamiliar_camera
from inspection.vision.nets.runtime import DamageModel, StripModel

from .camera_learning import calibrate_cameras
from .pipeline import InspectionRequest, Reader
from .results import BoardResult

FEWEST_BOARDS = 10  # in fewer, one delivery's grain could pass for a camera
_MOST_CONTRAST_RATIO = 1.22  # to that of the model's camera, either way; deliveries of one wood differ by up to 1.13


def uncalibrated_faces(requests: Sequence[InspectionRequest], read: Reader, model: DamageModel) -> set[str]:
    """Name the faces whose cameras, to judge by these boards, have a tone curve that would change many verdicts."""
    if len(requests) < FEWEST_BOARDS or not isinstance(model, StripModel):
        return set()
    return {
        face
        for face, correction in calibrate_cameras(requests, read, model.card).corrections.items()
        if correction.s_curve or max(correction.gamma, 1 / correction.gamma) > _MOST_CONTRAST_RATIO
    }


def with_uncalibrated(result: BoardResult, faces: Collection[str]) -> BoardResult:
    """Make a board need a look for each of these faces that it has, unless that face is already called unfamiliar."""
    said = {reason.face for reason in result.review_reasons if reason.code in UNFAMILIAR}
    added = [unfamiliar_camera(face.name) for face in result.faces if face.name in faces and face.name not in said]
    return replace(result, review_reasons=(*result.review_reasons, *added))
