"""Tell whether a face looks like the wood that a model was trained on, as that model's camera showed it.

A model is misled by more contrast than it knows, for it takes grain for cracks and faint marks for strong ones. It is
also misled by a camera that flattens everything, marks included. Wood that is merely plainer in some sizes of detail,
as a planed or a generated board is, hides nothing and is judged.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from inspection.vision.arrays import Pixels, Plane
from inspection.vision.imaging.camera import FaceView
from inspection.vision.imaging.correction import NO_CORRECTION, Correction
from inspection.vision.imaging.strip import Strip, board_box_in
from inspection.vision.reasons import Code, ReviewReason

from .camera_fit import fit_camera, with_noise
from .spectrum import BANDS, measure_spectrum
from .tone_curve import measure_fading

UNFAMILIAR = Code.UNFAMILIAR_CAMERA, Code.UNFAMILIAR_WOOD

# How far a face's contrast, sharpness, grain and flatness may exceed the known wood's, in natural logarithms.
# They were set on the softwood sets' `train` and `val` faces, so that at most 2 of those 560 exceed any.
USUAL_LIMITS = 0.42, 0.3, 0.6, 0.33
_FLAT_PEAK, _PEAK_BANDS = 0.1, 3  # a flattened face has no bands that rise further above the known wood's
_ROUGH_SHARE = 0.8
_SHORT_MM, _SHORT_SLACK = 800, 0.2  # a shorter piece is a small sample of its wood, so the limits widen by up to this
_MOST_FACE_MISFIT = 0.2  # beyond this, no camera explains what one face shows
_COVERED_SHARE = 0.98  # of a mixed wood's training faces, which each of its limits is widened to hold
_FEWEST_FACES, _MOST_WOODS = 3, 6


@dataclass(frozen=True)
class KnownWood:
    """One wood as one camera showed it in training. A model's card keeps a list of these."""

    spectrum: list[list[float]]
    limits: list[float]
    fading: float | None = None  # of its typical face, as `measure_fading` gives it; older cards have none

    def distance(self, spectrum: Plane, correction: Correction = NO_CORRECTION, mm_per_px: float = 1.0) -> float:
        """Say how far the spectrum of a corrected face is from this wood's, where 1 is the limit."""
        known = with_noise(np.array(self.spectrum), correction, mm_per_px)
        return float((_excesses(spectrum - known) / self.limits).max())


def read_woods(stored: Iterable[Mapping[str, Any]]) -> list[KnownWood]:
    """Read the list in a card. Raises ValueError or TypeError if it is not sound."""
    woods = [KnownWood(**one) for one in stored]
    for wood in woods:
        spectrum, limits = np.array(wood.spectrum, float), np.array(wood.limits, float)
        has_shape = spectrum.shape == (BANDS, BANDS) and limits.shape == (len(USUAL_LIMITS),)
        is_finite = np.isfinite(spectrum).all() and math.isfinite(wood.fading or 0)
        if not (has_shape and is_finite and (limits > 0).all()):
            raise ValueError("a known wood is not sound")
    return woods


def learn_woods(strips: Iterable[Pixels], inherited: Sequence[KnownWood]) -> list[dict[str, Any]]:
    """Return the list for a new model's card: the woods that it inherits, and one for the faces that fit none.

    A model that is trained further on its own wood so keeps its reference, and calibrations stay true.
    """
    faces, new, fadings = 0, [], []
    for pixels in strips:
        board = board_box_in(pixels)
        if (spectrum := measure_spectrum(pixels, board)) is not None:
            faces += 1
            if all(wood.distance(spectrum) > 1 for wood in inherited):
                new.append(spectrum)
                fadings.append(measure_fading(pixels, board))
    if len(new) < max(_FEWEST_FACES, (1 - _COVERED_SHARE) * faces):
        return [asdict(wood) for wood in inherited]
    typical = np.median(new, axis=0).astype(float)
    widest = np.quantile([_excesses(one - typical) for one in new], _COVERED_SHARE, axis=0)
    limits = np.maximum(widest, USUAL_LIMITS)
    own = KnownWood(typical.round(3).tolist(), limits.round(3).tolist(), round(float(np.median(fadings)), 3))
    return [asdict(wood) for wood in [own, *inherited][:_MOST_WOODS]]


def unfamiliar_reasons(strip: Strip, face: str, view: FaceView, woods: Sequence[KnownWood]) -> list[ReviewReason]:
    """Give the reason why the face needs a look, if its camera or its wood is far from all that the model knows."""
    spectrum = measure_spectrum(strip.pixels, strip.board_box)
    if spectrum is None:
        return []
    limit = 1 + _SHORT_SLACK * max(0, 1 - strip.length_mm / _SHORT_MM)
    if any(wood.distance(spectrum, view.correction, strip.mm_per_px) <= limit for wood in woods):
        return []
    fits = (fit_camera(spectrum, np.array(wood.spectrum), 1, strip.mm_per_px, view.aspect) for wood in woods)
    if min(fit.misfit for fit in fits) > _MOST_FACE_MISFIT:
        text = (
            f"The wood of the {face} face is unlike any that the model has learned, so its findings cannot be trusted. "
            "Label some boards of this wood, and train a model on them."
        )
        return [ReviewReason(Code.UNFAMILIAR_WOOD, text, face)]
    return [unfamiliar_camera(face)]


def unfamiliar_camera(face: str) -> ReviewReason:
    """Give the reason that asks for this face's camera to be calibrated."""
    text = (
        f"The pictures of the {face} face differ too much from the model's in contrast, sharpness or noise. "
        "Calibrate the camera, on the batch's page or with inspect --calibrate."
    )
    return ReviewReason(Code.UNFAMILIAR_CAMERA, text, face)


def _excesses(difference: Plane) -> Plane:
    """Sum up a spectrum's difference from a known one in the four measures that have limits."""
    contrast = difference[:-1, :-1].mean()  # the finest bands say more about the lens
    # A rough-sawn face has more of the finest detail too, but unlike a sharpened one it also has more of the coarser.
    roughness = max(difference[:2, 1:-1].mean(), 0)
    sharpness = difference[-2:, -2:].mean() - _ROUGH_SHARE * roughness
    grain = difference[-1].mean()
    is_flat_throughout = np.sort(difference, axis=None)[-_PEAK_BANDS:].mean() < _FLAT_PEAK
    return np.array([contrast, sharpness, grain, -contrast if is_flat_throughout else 0])
