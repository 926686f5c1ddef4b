import numpy as np

from inspection.vision.card import Layer, Thresholds
from inspection.vision.regions import Maps, find_regions


def test_a_cell_that_barely_crosses_the_threshold_is_outlined():
    logits = np.full((9, 9), -10, np.float32)
    logits[4, 4] = 0.1
    layer = Layer(name="crack", classes=("crack",), channel=0, periodic=False, thresholds=Thresholds(0.5, 0.5))
    (region,) = find_regions(logits, Maps(logits[None], logits[None]), layer, 0.686)
    assert region.box == (4 * layer.stride, 4 * layer.stride, layer.stride, layer.stride)
