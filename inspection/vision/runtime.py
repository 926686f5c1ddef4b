"""Run a model folder's network over a strip: with OpenVINO on a CPU, with torch on CUDA."""

import os
import shutil
import sys
import threading
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from .arrays import Pixels
from .card import COARSE_STRIDE, FINE_STRIDE, GRAPH_FILE, WEIGHTS_FILE, Card, UnusableModel, read_card
from .level import GRID_PX
from .regions import Maps

_TILE_PIXELS = 2_200_000  # a usual face is one tile
_CONTEXT_PX = 256  # more than the network sees to either side, so tiles leave no seams
_LENGTH_STEP_PX = 128  # OpenVINO prepares and keeps kernels for each input size


def cpu_count() -> int:
    return max(1, cv2.getNumberOfCPUs())


class DamageModel:
    """Safe to call from several threads, each of which then keeps one core busy."""

    def __init__(self, folder: Path, device: str | None = None) -> None:
        self.card = read_card(folder)
        self.device = device or os.environ.get("TIMBERWEB_DEVICE") or _best_device()
        try:
            self._run = _openvino(folder) if self.device == "cpu" else torch_runner(folder, self.card, self.device)
        except RuntimeError as error:
            raise UnusableModel(f"{folder}: the network cannot be loaded on {self.device}.") from error
        self._check(folder)

    def _check(self, folder: Path) -> None:
        """A model from elsewhere is tried on a blank strip, so that it cannot fail later on a mill's boards."""
        try:
            maps = self.maps(np.zeros((2 * GRID_PX, _LENGTH_STEP_PX, 3), np.uint8))
        except (RuntimeError, IndexError):
            maps = None
        shapes = [
            (count, 2 * GRID_PX // stride, _LENGTH_STEP_PX // stride)
            for count, stride in zip(self.card.map_counts, (FINE_STRIDE, COARSE_STRIDE), strict=True)
        ]
        if maps is None or [maps.fine.shape, maps.coarse.shape] != shapes:
            raise UnusableModel(f"{folder}: the network does not give the maps that its card describes.")

    def maps(self, strip: Pixels) -> Maps:
        """The maps may share memory with the runtime: they last until this thread's next call."""
        height, length = strip.shape[:2]
        strip = cv2.copyMakeBorder(strip, 0, 0, 0, -length % _LENGTH_STEP_PX, cv2.BORDER_CONSTANT)
        step = max(_TILE_PIXELS // height // GRID_PX * GRID_PX, 4 * _CONTEXT_PX)
        if length <= step:
            return self._run(strip)
        fine, coarse = (
            np.empty((count, height // stride, strip.shape[1] // stride), np.float32)
            for count, stride in zip(self.card.map_counts, (FINE_STRIDE, COARSE_STRIDE), strict=True)
        )
        for x in range(0, strip.shape[1], step):
            left = max(0, x - _CONTEXT_PX)
            tile = self._run(np.ascontiguousarray(strip[:, left : x + step + _CONTEXT_PX]))
            for whole, part, stride in ((fine, tile.fine, FINE_STRIDE), (coarse, tile.coarse, COARSE_STRIDE)):
                whole[..., x // stride : (x + step) // stride] = part[..., (x - left) // stride :][
                    ..., : step // stride
                ]
        return Maps(fine, coarse)


def _best_device() -> str:
    if shutil.which("nvidia-smi"):  # importing torch takes seconds, so look for the driver first
        import torch

        if torch.cuda.is_available():
            return "cuda"
    return "cpu"


def _openvino(folder: Path) -> Callable[[Pixels], Maps]:
    # Importing OpenVINO's converter sends a usage event to its makers. Marked as missing, it is skipped.
    sys.modules.setdefault("openvino.tools.ovc", None)  # type: ignore[arg-type]
    import openvino

    core = openvino.Core()
    steps = openvino.preprocess.PrePostProcessor(core.read_model((folder / GRAPH_FILE).read_bytes()))
    steps.input().tensor().set_element_type(openvino.Type.u8).set_layout(openvino.Layout("NHWC"))
    steps.input().model().set_layout(openvino.Layout("NCHW"))
    # Full precision everywhere: some CPUs would default to bfloat16 and give other findings.
    settings = {"NUM_STREAMS": cpu_count(), "INFERENCE_PRECISION_HINT": "f32", "ENABLE_CPU_PINNING": False}
    compiled = core.compile_model(steps.build(), "CPU", settings)
    local = threading.local()

    def run(strip: Pixels) -> Maps:
        if not hasattr(local, "request"):
            local.request = compiled.create_infer_request()
        outputs = local.request.infer(strip[None], share_inputs=True, share_outputs=True)
        return Maps(outputs[0][0], outputs[1][0])

    return run


def torch_runner(folder: Path, card: Card, device: str) -> Callable[[Pixels], Maps]:
    from safetensors.torch import load_file

    from .strip_net import StripNet

    network = StripNet(*card.map_counts, card.widths)
    network.load_state_dict(load_file(folder / WEIGHTS_FILE))
    return network.to(device).eval().maps
