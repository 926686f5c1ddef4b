"""Turn outlines on a strip into findings in millimetres, whether the network or a label drew them."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from inspection.vision.arrays import Points
from inspection.vision.classes import OTHER_DAMAGE, WANE, Classes
from inspection.vision.geometry import Shape, bounds, clip_outline, corners
from inspection.vision.imaging.strip import Strip
from inspection.vision.nets.anomalies import most_anomalous_place
from inspection.vision.nets.card import Thresholds
from inspection.vision.nets.runtime import DamageModel, DamagePatchModel, StripModel
from inspection.vision.results import Anomaly, Finding

from .damage_patches import cut_patches, damaged_spans, patch_boxes
from .marks import Marks, measure_marks
from .regions import Region, find_regions, head_logits
from .runs import settle

_FAINT_DENTS = Thresholds(0.2, 0.3)  # other damage that may be one of a row


def find(model: DamageModel, strip: Strip, face: str) -> Iterator[Finding]:
    """Run a damage model on a face's strip, and yield what it finds."""
    return _from_maps(model, strip, face) if isinstance(model, StripModel) else _from_patches(model, strip, face)


def find_anomaly(model: DamageModel, strip: Strip, face: str, findings: Iterable[Finding]) -> Anomaly | None:
    """Find the face's most anomalous wood that no finding explains, if it passes the limit.

    A patch model gives none: it finds no knots, so to it every knot would be an anomaly.
    """
    if not isinstance(model, StripModel):
        return None
    x, y = strip.to_mm.inverse().apply([(0, 0)])[0]
    size = strip.mm_per_px
    explained_mm = [finding.box_mm for finding in findings if finding.strength is None]
    boxes = [(x + left / size, y + top / size, long / size, wide / size) for left, top, long, wide in explained_mm]
    degree, *place = most_anomalous_place(strip.half, strip.board_box, boxes, model.normal_prototypes)
    return Anomaly(round(degree, 2), face, *strip.to_mm.apply([place])[0].round().tolist()) if degree > 1 else None


def _from_patches(model: DamagePatchModel, strip: Strip, face: str) -> Iterator[Finding]:
    """The patch method does not say where across the board the damage is, so a finding takes the whole width."""
    boxes = patch_boxes(strip.board_box)
    chances = model.classify(cut_patches(strip.pixels, boxes)).probabilities[:, 1]
    periodic, *others = model.card.classes
    for start, end, score in damaged_spans(boxes, chances, model.card.threshold):
        outline = corners((start, strip.top_y, end - start, strip.width_px))
        if finding := to_finding(strip, face, periodic, outline, score, True):
            yield replace(finding, defect=others[-1], strength=None) if others and not finding.pitch_mm else finding


def _from_maps(model: StripModel, strip: Strip, face: str) -> Iterator[Finding]:
    maps = model.maps(strip.pixels)
    bands: list[Region] = []
    others: list[Region] = []
    faint: list[Region] = []
    for head in model.card.heads:
        logits = head_logits(maps, head, strip.pixels, strip.mm_per_px)
        (bands if head.periodic else others).extend(find_regions(logits, maps, head, strip.mm_per_px))
        if head.name == OTHER_DAMAGE:
            faint += find_regions(logits, maps, replace(head, thresholds=_FAINT_DENTS), strip.mm_per_px)
    runs, others = settle(strip, bands, others, faint)
    for region, marks in [*((run.region, run.marks) for run in runs), *((region, None) for region in others)]:
        if finding := _placed(strip, face, region.defect, region.outline, region.score):
            yield _with_marks(finding, marks) if marks else finding


def to_finding(strip: Strip, face: str, defect: str, outline: Points, score: float, periodic: bool) -> Finding | None:
    """Make a finding of an outline on the strip, and measure its marks if it is `periodic`."""
    finding = _placed(strip, face, defect, outline, score)
    return _with_marks(finding, measure_marks(strip, outline)) if finding and periodic else finding


def _placed(strip: Strip, face: str, defect: str, outline: Points, score: float) -> Finding | None:
    """Convert an outline to a finding in millimetres.

    Return None for what lies beside the board, such as dirt on the belt. Long wane narrows the board and so lies there
    too, but is kept.
    """
    outline_mm = strip.to_mm.apply(outline)
    _, across_mm, _, size_mm = bounds(outline_mm)
    outline_mm = clip_outline(outline_mm, (0, -strip.width_mm, strip.length_mm, 3 * strip.width_mm))
    margin_mm = 2 + (size_mm if defect == WANE else 0)
    if len(outline_mm) < 3 or not -margin_mm < across_mm + size_mm / 2 < strip.width_mm + margin_mm:
        return None
    return Finding(defect, face, round(score, 4), outline_mm.round(1))


def _with_marks(finding: Finding, marks: Marks) -> Finding:
    pitch_mm = marks.pitch_mm and round(marks.pitch_mm, 2)
    repeat_mm = marks.repeat_mm and round(marks.repeat_mm, 1)
    return replace(finding, strength=round(marks.strength, 1), pitch_mm=pitch_mm, repeat_mm=repeat_mm)


def labels_as_findings(strip: Strip, face: str, shapes: Iterable[Shape], classes: Classes) -> Iterator[Finding]:
    """Yield labels as findings. Marks get their strength as found ones do, so that the same rules can judge both."""
    for shape in (shape for shape in shapes if shape.kind != "absent"):
        if finding := to_finding(strip, face, shape.defect, shape.outline, 1.0, classes(shape.defect).is_periodic):
            yield finding
