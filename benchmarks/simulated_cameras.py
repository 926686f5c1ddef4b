"""Simulate cameras with other tone curves, sharpness, noise and light. Each takes and returns a picture."""

import cv2
import numpy as np


def with_gamma(pixels, gamma):
    return cv2.LUT(pixels, (255 * (np.arange(256) / 255) ** gamma).round().astype(np.uint8))


def with_s_curve(pixels):
    levels = np.arange(256) / 255
    return cv2.LUT(pixels, (255 * levels**2 * (3 - 2 * levels)).round().astype(np.uint8))


def sharpened(pixels, radius_px, amount):
    return cv2.addWeighted(pixels, 1 + amount, cv2.GaussianBlur(pixels, (0, 0), radius_px), -amount, 0)


def noisy(pixels, levels):
    noise = cv2.randn(np.empty(pixels.shape, np.int16), (0, 0, 0), (levels,) * 3)
    return cv2.add(pixels, noise, dtype=cv2.CV_8U)


def grey(pixels):
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY)


def unevenly_lit(pixels, along, across):
    """Each of the two gives the light at equal steps from one side of the picture to the other, on a smooth curve."""

    def curve(gains, size):
        return np.polyval(np.polyfit(np.linspace(0, 1, len(gains)), gains, len(gains) - 1), np.linspace(0, 1, size))

    light = np.outer(curve(across, len(pixels)), curve(along, pixels.shape[1])).astype(np.float32)
    return cv2.multiply(pixels, cv2.merge([light] * 3), dtype=cv2.CV_8U)


# These keep the pixels' size and place. The first is the one that the others are compared with.
OTHER_CAMERAS = {
    "own": lambda pixels: pixels,
    "saved anew": lambda pixels: pixels,
    "gamma 0.55": lambda pixels: with_gamma(pixels, 0.55),
    "gamma 0.75": lambda pixels: with_gamma(pixels, 0.75),
    "gamma 1.35": lambda pixels: with_gamma(pixels, 1.35),
    "gamma 1.9": lambda pixels: with_gamma(pixels, 1.9),
    "gamma 2.2": lambda pixels: with_gamma(pixels, 2.2),
    "S-curve": with_s_curve,
    "slight S-curve": lambda pixels: cv2.addWeighted(pixels, 0.5, with_s_curve(pixels), 0.5, 0),
    "sharpened": lambda pixels: sharpened(pixels, 1, 1),
    "sharpened strongly": lambda pixels: sharpened(pixels, 2, 1.5),
    "soft": lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 0.7),
    "grey": grey,
    "dim at one end": lambda pixels: unevenly_lit(pixels, (1, 0.55), (1,)),
    "dim at one edge": lambda pixels: unevenly_lit(pixels, (1,), (1, 0.55)),
    "vignetted": lambda pixels: unevenly_lit(pixels, (0.65, 1, 0.65), (0.7, 1, 0.7)),
    "noise 4": lambda pixels: noisy(pixels, 4),
    "noise 8": lambda pixels: noisy(pixels, 8),
    "all at once": lambda pixels: sharpened(noisy(with_gamma(unevenly_lit(pixels, (1,), (1, 0.8)), 1.5), 3), 1.2, 0.8),
}
