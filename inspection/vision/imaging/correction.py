"""Make one camera's pictures look as the model's own camera would have taken them."""

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import cv2
import numpy as np

from inspection.vision.arrays import Pixels, Plane

_KERNEL_POINTS = 128
_LEVELS = np.arange(256) / 255


@dataclass(frozen=True)
class Correction:
    """What calibration has learned about one face's camera. The default changes nothing."""

    gamma: float = 1.0  # the camera's contrast against that of the model's camera
    sharpening: float = 0.0  # the amount of the unsharp mask to apply; a negative one undoes the camera's own
    radius_along_mm: float = 0.0
    radius_across_mm: float = 0.0
    noise: float = 0.0  # as a share of the wood's brightness; it is expected in the pictures, and not removed
    gains_x: tuple[float, ...] = ()  # these even out the light, at equal steps from one side of a picture to the other
    gains_y: tuple[float, ...] = ()
    s_curve: float = 0.0  # how far its tone curve is bent into an S, from 0 to 1
    s_curve_contrast: float = 1.0  # the factor in `gamma` that is due to that bend

    @property
    def changes_tones(self) -> bool:
        return self.gamma != 1 or self.s_curve > 0

    def tones(self) -> Plane:
        """Return the level that the model's camera would show for each of this camera's 256."""
        return np.asarray(255 * unbent(_LEVELS, self.s_curve) ** (self.s_curve_contrast / self.gamma))

    def relit(self, pixels: Pixels) -> Pixels:
        """Return a whole picture in even light and with the model's tone curve."""
        if self.gains_x or self.gains_y:
            gains = np.outer(_stretched(self.gains_y, len(pixels)), _stretched(self.gains_x, pixels.shape[1]))
            pixels = cv2.merge([cv2.multiply(channel, gains, dtype=cv2.CV_8U) for channel in cv2.split(pixels)])
        if self.changes_tones:
            pixels = cv2.LUT(pixels, self.tones().round().astype(np.uint8))
        return pixels

    def as_taken(self, level: int) -> int:
        """Return the camera's own grey level for one of a corrected picture."""
        return round(np.interp(level, self.tones(), np.arange(256))) if self.changes_tones else level

    def refocused(self, pixels: Pixels, mm_per_px: float) -> Pixels:
        """Return a levelled piece of a strip with the sharpness of the model's camera."""
        if not self.sharpening:
            return pixels
        along, across = (_blur_kernel(mm / mm_per_px) for mm in (self.radius_along_mm, self.radius_across_mm))
        blurred = cv2.sepFilter2D(pixels, -1, along, across)
        return cv2.addWeighted(pixels, 1 + self.sharpening, blurred, -self.sharpening, 0)

    def describe(self) -> str:
        """Say in a few words how the camera differs from the model's."""
        traits = []
        if self.gamma != 1:
            traits.append(f"{'more' if self.gamma > 1 else 'less'} contrast (gamma {self.gamma:.2f})")
        if self.s_curve:
            traits.append("an S-shaped tone curve")
        if self.sharpening:
            traits.append("softer" if self.sharpening > 0 else "sharper")
        if self.noise:
            traits.append("noisier")
        if self.gains_x or self.gains_y:
            traits.append("uneven light")
        return ", ".join(traits) or "no correction is needed"


NO_CORRECTION = Correction()


def read_corrections(stored: Mapping[str, dict[str, Any]]) -> dict[str, Correction]:
    """Read each face's correction from JSON."""
    return {
        face: replace(Correction(**values), gains_x=tuple(values["gains_x"]), gains_y=tuple(values["gains_y"]))
        for face, values in stored.items()
    }


def stored_corrections(corrections: Mapping[str, Correction]) -> dict[str, dict[str, Any]]:
    """Return the corrections that change anything, exactly as they will come back from JSON."""
    return {
        face: asdict(one) | {"gains_x": list(one.gains_x), "gains_y": list(one.gains_y)}
        for face, one in corrections.items()
        if one != NO_CORRECTION
    }


def unbent(levels: Plane, s_curve: float) -> Plane:
    """Undo an S-curve on levels from 0 to 1. The full S is the smoothstep, and a lesser one is straighter."""
    smoothstep = _LEVELS**2 * (3 - 2 * _LEVELS)
    return np.asarray(np.interp(levels, _LEVELS + s_curve * (smoothstep - _LEVELS), _LEVELS))


def blur_response(radius_px: float, radians_per_px: Plane) -> Plane:
    """Return how much of each frequency is left by the blur of the unsharp mask.

    This is the discrete Gaussian. Unlike a sampled one, it has the right width when that is less than a pixel.
    """
    return np.exp(radius_px**2 * (np.cos(radians_per_px) - 1))


def _blur_kernel(radius_px: float) -> Plane:
    weights = np.fft.irfft(blur_response(radius_px, 2 * np.pi * np.fft.rfftfreq(_KERNEL_POINTS)))
    reach = math.ceil(3 * radius_px)
    kernel = weights[np.arange(-reach, reach + 1)]
    return np.asarray(kernel / kernel.sum(), np.float32)


def _stretched(gains: tuple[float, ...], size: int) -> Plane:
    gains = gains or (1.0,)
    return np.interp(np.linspace(0, 1, size), np.linspace(0, 1, len(gains)), gains).astype(np.float32)
