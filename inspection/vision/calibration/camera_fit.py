"""Find the tone curve, sharpness and noise that turn the model's wood into what a camera shows.

Every combination on a grid is tried. Each trait has a price, so a camera is given no trait that the ordinary variety of
wood could explain, and a camera like the model's is given none at all.
"""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from inspection.vision.arrays import Plane
from inspection.vision.imaging.correction import NO_CORRECTION, Correction, blur_response

from .spectrum import BAND_MEANS, TILE_PX

_GAMMAS = np.exp(np.arange(-36, 41) * 0.03)  # from 0.34 to 3.3
_AMOUNTS = -0.8, -0.75, -0.7, -0.65, -0.6, -0.55, -0.5, -0.45, -0.4, -0.3, -0.2, 0.25, 0.5, 0.75, 1.0, 1.5
_RADII_PX = 0.5, 0.7, 1.0, 1.3, 1.7, 2.2, 3.0  # the larger of the two, in strip pixels
_NOISES = np.array([0, 0.008, 0.012, 0.016, 0.02, 0.025, 0.03, 0.04])  # a noisier camera stays unfamiliar
# A correction must explain a difference of this size, in the logarithm of contrast. One delivery of wood differs from
# another by up to the first, and the second shrinks with the root of the number of faces.
_BETWEEN_DELIVERIES, _BETWEEN_FACES = 0.04, 0.42
_FURTHER_TRAIT_SHARE = 0.2  # of the first trait's price
_RADIANS = np.pi * np.arange(TILE_PX) / TILE_PX
_WEIGHTS = BAND_MEANS / (np.arange(TILE_PX) + 1)  # within a band, wood has more of the coarser waves
_WEIGHTS /= _WEIGHTS.sum(axis=1, keepdims=True)


class Fit(NamedTuple):
    correction: Correction
    misfit: float  # the root mean square of what no camera explains


def fit_camera(
    spectrum: Plane, known: Plane, faces: int, mm_per_px: float, aspect: float, free_gamma: bool = False
) -> Fit:
    """Fit the typical spectrum of so many faces. `aspect` is a camera pixel's size across the board over that along.

    With `free_gamma`, the contrast has no price, so it is measured however little it differs.
    """
    lenses, gains = _lenses(mm_per_px, round(aspect, 2))
    # The axes are the gamma, the lens, the noise and the band.
    clean = _GAMMAS[:, None, None, None] * (np.exp(known) / gains).reshape(len(lenses), 1, -1)
    expected = np.log(np.float32(clean**2) + np.float32(_NOISES[:, None] ** 2)) / 2
    errors = ((expected - spectrum.ravel()) ** 2).mean(axis=-1)
    has_trait = np.meshgrid((_GAMMAS != 1) & (not free_gamma), np.arange(len(lenses)) > 0, _NOISES > 0, indexing="ij")
    traits = np.sum(has_trait, axis=0)
    price = (_BETWEEN_DELIVERIES + _BETWEEN_FACES / np.sqrt(faces)) ** 2
    costs = errors + np.where(traits > 0, price * (1 + _FURTHER_TRAIT_SHARE * (traits - 1)), 0)
    gamma, lens, noise = np.unravel_index(costs.argmin(), costs.shape)
    correction = replace(lenses[lens], gamma=round(float(_GAMMAS[gamma]), 3), noise=float(_NOISES[noise]))
    return Fit(correction, float(np.sqrt(errors.min())))


def once_corrected(spectrum: Plane, correction: Correction, mm_per_px: float) -> Plane:
    """Predict the spectrum that a face will have when it has been corrected."""
    return np.asarray(spectrum + np.log(_band_gains(correction, mm_per_px) / correction.gamma))


def with_noise(known: Plane, correction: Correction, mm_per_px: float) -> Plane:
    """Return the spectrum of known wood in this camera's corrected pictures, which still hold its noise."""
    if not correction.noise:
        return known
    noise = once_corrected(np.full_like(known, np.log(correction.noise)), correction, mm_per_px)
    return np.asarray(np.logaddexp(2 * known, 2 * noise) / 2)


@lru_cache(maxsize=8)
def _lenses(mm_per_px: float, aspect: float) -> tuple[list[Correction], Plane]:
    """List the unsharp masks to try, none first, with their gains. A camera's own is round in its pixels."""
    along_mm, across_mm = mm_per_px * min(1, 1 / aspect), mm_per_px * min(1, aspect)
    lenses = [NO_CORRECTION] + [
        Correction(1.0, amount, round(radius * along_mm, 3), round(radius * across_mm, 3))
        for amount in _AMOUNTS
        for radius in _RADII_PX
    ]
    return lenses, np.array([_band_gains(lens, mm_per_px) for lens in lenses])


def _band_gains(correction: Correction, mm_per_px: float) -> Plane:
    across, along = (
        blur_response(mm / mm_per_px, _RADIANS) for mm in (correction.radius_across_mm, correction.radius_along_mm)
    )
    gains = 1 + correction.sharpening * (1 - np.outer(across, along))
    return np.asarray(np.sqrt(_WEIGHTS @ gains**2 @ _WEIGHTS.T))
