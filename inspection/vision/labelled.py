"""Inspect boards by their labels alone. The pictures are joined and measured as usual, but no model looks at them."""

from collections.abc import Callable, Sequence
from functools import partial

from inspection.vision.defects.findings import labels_as_findings
from inspection.vision.image_files.file_kinds import UnreadableImage
from inspection.vision.image_files.naming import Slot
from inspection.vision.imaging.camera import CameraSetup
from inspection.vision.imaging.strip import Strip
from inspection.vision.nets.runtime import DamageModel, SpeciesModel
from inspection.vision.species.identification import Cutter

from .classes import defect_class
from .geometry import Shape
from .inspector import Inspector
from .label_geometry import View, join_labels
from .pipeline import FaceOutcome, Reader, inspect_face
from .reasons import Code, ImageName, about_image

# From an image's path and size to its labels, or None if it has none. It raises UnreadableImage if they do not fit.
Labels = Callable[[str, tuple[int, int]], Sequence[Shape] | None]


class LabelInspector(Inspector):
    """Gives a board's labels as its findings. A board with an image that nobody has labelled needs a look."""

    def __init__(self, labels: Labels, model: DamageModel, species_model: SpeciesModel | None = None) -> None:
        super().__init__(model, species_model)
        self._labels = labels

    def _face(self, setup: CameraSetup, read: Reader, cut: Cutter | None, slots: Sequence[Slot]) -> FaceOutcome:
        add_labels = partial(self._add_labels, {slot.key: slot for slot in slots})
        return inspect_face(setup, read, self.model, cut, slots, add_labels)

    def _add_labels(self, slots: dict[str, Slot], strip: Strip, outcome: FaceOutcome) -> None:
        assert outcome.face
        views: list[View] = []
        for part, image in zip(strip.parts, outcome.face.images, strict=True):
            slot = slots[image.key]
            try:
                shapes = self._labels(slot.path, (image.width_px, image.height_px))
            except UnreadableImage as error:
                outcome.refused[slot], shapes = str(error), None
            if shapes is None:
                reason = about_image(Code.NOT_MEASURED, slot.face, ImageName.of(slot), "has no labels to judge it by")
                outcome.review_reasons.append(reason)
            views.append((part.from_image, part.first_x, part.last_x, [(None, shape) for shape in shapes or ()]))
        joined = (shape for _, shape in join_labels(views, strip.mm_per_px))
        findings = labels_as_findings(strip, outcome.face.name, joined, defect_class)
        outcome.findings = sorted(findings, key=lambda finding: finding.start_mm)
