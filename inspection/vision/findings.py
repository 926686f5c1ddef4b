"""From outlines on a strip to findings in millimetres, whether the network or a label drew them."""

from collections.abc import Iterator

from .arrays import Points
from .geometry import bounds, clip_outline
from .marks import measure_marks
from .regions import find_regions, layer_logits
from .results import Finding
from .runtime import DamageModel
from .strip import Strip


def find(model: DamageModel, strip: Strip, face: str) -> Iterator[Finding]:
    maps = model.maps(strip.pixels)
    for layer in model.card.layers:
        logits = layer_logits(maps, layer, strip.pixels, strip.mm_per_px)
        for region in find_regions(logits, maps, layer, strip.mm_per_px):
            if finding := to_finding(strip, face, region.defect, region.outline, region.score, layer.periodic):
                yield finding


def to_finding(strip: Strip, face: str, defect: str, outline: Points, score: float, periodic: bool) -> Finding | None:
    """None for what lies beside the board, such as dirt on the belt."""
    outline_mm = strip.to_mm.apply(outline)
    _, across_mm, _, size_mm = bounds(outline_mm)
    outline_mm = clip_outline(outline_mm, (0, -strip.width_mm, strip.length_mm, 3 * strip.width_mm))
    if len(outline_mm) < 3 or not -2 < across_mm + size_mm / 2 < strip.width_mm + 2:
        return None
    strength = pitch_mm = None
    if periodic:
        marks = measure_marks(strip, outline)
        strength, pitch_mm = round(marks.strength, 1), marks.pitch_mm and round(marks.pitch_mm, 2)
    return Finding(defect, face, round(score, 4), outline_mm.round(1), strength, pitch_mm)
