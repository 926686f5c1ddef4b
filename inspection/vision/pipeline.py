"""Inspect a board: from its files to findings in millimetres.

`inspect_face` decodes one face's images, joins them into a strip and runs the model on it. Faces are independent, so
they can run side by side. `combine` then puts them together and checks that they agree with each other.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from inspection.vision.calibration.known_woods import unfamiliar_reasons
from inspection.vision.consistency.declared_size import with_declared_size
from inspection.vision.consistency.face_direction import reversed_face_reasons
from inspection.vision.continuous.faces import unmeasured_end_reasons
from inspection.vision.defects.findings import find, find_anomaly
from inspection.vision.image_files.decode import decode_for_inspection
from inspection.vision.image_files.file_kinds import UnreadableImage
from inspection.vision.image_files.naming import BoardFiles, Slot
from inspection.vision.imaging.camera import CameraSetup
from inspection.vision.imaging.camera_statistics import measure_camera
from inspection.vision.imaging.face import DEFAULT_MM_PER_PX, RUNS_OFF, Picture, prepare_face
from inspection.vision.imaging.locate import Sighting
from inspection.vision.imaging.strip import Strip
from inspection.vision.nets.runtime import DamageModel, StripModel
from inspection.vision.outline.checking import check_outline
from inspection.vision.species.identification import Cutter, Poll
from inspection.vision.species.species_patches import Patch

from .reasons import Code, ImageName, ReviewReason
from .results import Anomaly, BoardResult, CameraStatistics, Face, Finding, Placement, faces_and_edges

NO_SCALE = ReviewReason(Code.NO_SCALE, "No scale was given, so nothing can be measured in millimetres.")
_OPPOSITE_FACES = "The faces are photographed in opposite directions, so their positions do not match. Set the line up."
_FACE_LENGTH_TOLERANCE = 0.03  # as a share of the longest face
_FACE_WIDTH_TOLERANCE = 0.08  # as a share of the widest

Reader = Callable[[str], bytes]  # from a slot's key to the file's bytes; may raise UnreadableImage


@dataclass(frozen=True)
class InspectionRequest:
    """A board to inspect: its files, the cameras that took them, and the size that was declared for it."""

    files: BoardFiles
    setup: CameraSetup
    length_mm: float | None = None
    width_mm: float | None = None
    species_deadline: float | None = None  # as `time.time` gives it; a species in doubt is read no longer than this
    # If its faces were cut out of frames or video: what went wrong while it passed, which its images may not show.
    camera_faults: tuple[ReviewReason, ...] | None = None


@dataclass(frozen=True)
class Outcome:
    """A board's result, and why any of its images could not be read."""

    result: BoardResult
    refused: dict[Slot, str]


@dataclass(frozen=True)
class _ImageFormat:
    size_px: tuple[int, int]
    white: int | None


@dataclass
class FaceOutcome:
    """What the inspection of one face gave, before it is combined with the board's other faces."""

    face: Face | None = None
    backwards: bool | None = None  # this and `runs_off` are as in `PreparedFace`
    runs_off: bool = False
    findings: list[Finding] = field(default_factory=list)
    review_reasons: list[ReviewReason] = field(default_factory=list)
    # These two count only if the pictures are good.
    unfamiliar_reasons: list[ReviewReason] = field(default_factory=list)
    outline_reasons: list[ReviewReason] = field(default_factory=list)
    refused: dict[Slot, str] = field(default_factory=dict)
    anomaly: Anomaly | None = None
    camera_statistics: list[CameraStatistics] = field(default_factory=list)
    patches: dict[Slot, list[Patch]] = field(default_factory=dict)


def survey(request: InspectionRequest, read: Reader) -> tuple[BoardResult, list[str]]:
    """Join and measure a board with no model, and name the faces whose images run against the set-up."""
    parts = {name: inspect_face(request.setup, read, None, None, slots) for name, slots in request.files.faces.items()}
    return combine(request, list(parts.values()), None).result, [name for name, part in parts.items() if part.backwards]


def inspect_face(
    setup: CameraSetup,
    read: Reader,
    model: DamageModel | None,
    cut: Cutter | None,
    slots: Sequence[Slot],
    add_labels: Callable[[Strip, FaceOutcome], None] | None = None,
) -> FaceOutcome:
    """Inspect the face whose images are in `slots`.

    With no `model`, the face is only joined and measured. `cut` takes patches for a species model from each image.

    `add_labels` gives the findings in the model's place. The strip is still the model's, since the strength of marks
    depends a little on its resolution.
    """
    outcome = FaceOutcome()
    name = slots[0].face
    if not any(slot.key for slot in slots):
        text = f"The board is incomplete: it has no images of its {name} face."
        outcome.review_reasons.append(ReviewReason(Code.MISSING_FACE, text, name))
        return outcome
    formats: dict[int, _ImageFormat] = {}
    view = setup.view(name)

    def pictures() -> Iterator[Picture]:
        """Note what is needed of each picture as it passes, since its pixels are not kept."""
        for index, picture in enumerate(load_pictures(slots, read, view.white)):
            if picture.pixels is not None:
                height_px, width_px = picture.pixels.shape[:2]
                formats[index] = _ImageFormat((width_px, height_px), picture.white)
            elif picture.refusal is not None:
                outcome.refused[slots[index]] = picture.refusal
            yield picture

    def watch(index: int, seen: Sighting) -> None:
        if statistics := measure_camera(seen, name, index + 1, formats[index].white):
            brightness = view.correction.as_taken(statistics.brightness)  # calibrating is no drift of the camera
            outcome.camera_statistics.append(replace(statistics, brightness=brightness))
        if cut:
            outcome.patches[slots[index]] = cut(slots[index].key, seen)

    prepared = prepare_face(pictures(), setup, name, model.card.mm_per_px if model else DEFAULT_MM_PER_PX, watch)
    outcome.review_reasons = [_unreadable(slot) for slot in outcome.refused] or list(prepared.review_reasons)
    strip = prepared.strip
    if strip is None:
        return outcome
    outcome.backwards = prepared.backwards
    outcome.runs_off = prepared.runs_off and slots[0].number is not None
    images = []
    for index, part in zip(prepared.sources, strip.parts, strict=True):
        from_mm, until_mm = strip.to_mm.apply([(part.first_x, 0), (part.last_x, 0)])[:, 0].tolist()
        slot = slots[index]
        to_mm = part.from_image.then(strip.to_mm)
        images.append(Placement(slot.key, slot.path, *formats[index].size_px, to_mm, from_mm, until_mm))
    outcome.face = Face(name, strip.length_mm, strip.width_mm, tuple(images))
    if add_labels:
        add_labels(strip, outcome)
        return outcome
    if model:
        outcome.findings, outcome.outline_reasons = check_outline(strip, name, list(find(model, strip, name)))
        outcome.anomaly = find_anomaly(model, strip, name, outcome.findings)
    if isinstance(model, StripModel):
        outcome.unfamiliar_reasons = unfamiliar_reasons(strip, name, view, model.woods)
    return outcome


def _unreadable(slot: Slot) -> ReviewReason:
    image = ImageName.of(slot)
    text = f"The board is incomplete: {image.name} could not be read."
    return ReviewReason(Code.UNREADABLE_IMAGE, text, slot.face, (image,))


def load_pictures(slots: Sequence[Slot], read: Reader, camera_white: int | None = None) -> Iterator[Picture]:
    """Yield a picture for each slot, decoding it only when it is asked for.

    An image that is missing or unreadable gives a picture with no pixels.
    """
    for slot in slots:
        yield _load_picture(slot, read, camera_white)


def _load_picture(slot: Slot, read: Reader, camera_white: int | None) -> Picture:
    name = PurePosixPath(slot.path).name
    if not slot.key:
        return Picture(name, None)
    try:
        decoded = decode_for_inspection(read(slot.key), camera_white)
    except UnreadableImage as error:
        return Picture(name, None, slot.key, refusal=str(error))
    return Picture(name, decoded.pixels, slot.key, white=decoded.white)


def combine(request: InspectionRequest, parts: list[FaceOutcome], poll: Poll | None) -> Outcome:
    """Put the outcomes of a board's faces together, name its species, and check it against its declared size."""
    faces = tuple(part.face for part in parts if part.face)
    reasons = [*(request.camera_faults or ()), *(reason for part in parts for reason in part.review_reasons)]
    if not request.setup.has_scale:
        reasons.append(NO_SCALE)
    if request.camera_faults is not None and not reasons:
        reasons += unmeasured_end_reasons(faces)
    findings = tuple(finding for part in parts for finding in part.findings)
    reasons = reasons or [*_board_reasons(parts, faces), *reversed_face_reasons(faces_and_edges(faces)[0], findings)]
    if poll:
        poll.patches |= {slot: own for part in parts for slot, own in part.patches.items()}
    species = poll.identify() if poll else None
    anomaly = max((part.anomaly for part in parts if part.anomaly), key=lambda one: one.degree, default=None)
    camera_statistics = tuple(one for part in parts for one in part.camera_statistics)
    result = BoardResult(
        faces, findings, tuple(dict.fromkeys(reasons)), request.setup.has_scale, species, anomaly, camera_statistics
    )
    result = with_declared_size(result, request.length_mm, request.width_mm)
    return Outcome(result, {slot: reason for part in parts for slot, reason in part.refused.items()})


def _board_reasons(parts: Sequence[FaceOutcome], faces: Sequence[Face]) -> Iterator[ReviewReason]:
    """Yield the review reasons that mean something only when every picture is good."""
    yield from (reason for part in parts for reason in part.unfamiliar_reasons)
    yield from (reason for part in parts for reason in part.outline_reasons)
    if all(part.runs_off for part in parts):
        yield RUNS_OFF
    if {part.backwards for part in parts} >= {True, False}:
        yield ReviewReason(Code.OPPOSITE_FACES, _OPPOSITE_FACES)
    lengths = [face.length_mm for face in faces]
    if min(lengths) < (1 - _FACE_LENGTH_TOLERANCE) * max(lengths):
        measured = ", ".join(f"{face.name} {face.length_mm / 1000:.2f} m" for face in faces)
        text = f"The faces differ in length ({measured}): an image may be missing or of another board."
        yield ReviewReason(Code.FACES_DIFFER, text)
    for sides in filter(None, faces_and_edges(faces)):
        widths = [face.width_mm for face in sides]
        if min(widths) < (1 - _FACE_WIDTH_TOLERANCE) * max(widths):
            measured = ", ".join(f"{face.name} {face.width_mm:.0f} mm" for face in sides)
            text = f"The faces differ in width ({measured}): an edge may be missing, or a scale may be wrong."
            yield ReviewReason(Code.WIDTHS_DIFFER, text)
