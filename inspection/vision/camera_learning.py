"""Learn each face's camera from a few dozen unlabelled boards."""

import math
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

import numpy as np

from inspection.vision.arrays import Plane
from inspection.vision.calibration.camera_fit import Fit, fit_camera, once_corrected, with_noise
from inspection.vision.calibration.known_woods import KnownWood
from inspection.vision.calibration.lighting import calm_colour, fit_light, sample_light
from inspection.vision.calibration.spectrum import measure_spectrum
from inspection.vision.calibration.tone_curve import fit_s_curve, measure_fading
from inspection.vision.image_files.naming import Slot
from inspection.vision.imaging.camera import CameraSetup
from inspection.vision.imaging.correction import NO_CORRECTION, Correction
from inspection.vision.imaging.face import prepare_face
from inspection.vision.nets.card import DamagePatchCard, StripCard
from inspection.vision.nets.runtime import known_woods
from inspection.vision.pipeline import InspectionRequest, Reader, load_pictures
from inspection.vision.reasons import Code
from inspection.vision.threads import face_threads

ENOUGH_BOARDS, MOST_BOARDS = 20, 50
_MOST_MISFIT = 0.12  # of many faces' typical spectrum; beyond it the wood itself is another
_BETWEEN_FACES = 0.1  # is added to that, over the root of the number of faces
_LEAST_FAMILIAR_SHARE = 0.8  # of the faces, once they are corrected
_MOST_ADDED_ERROR = 0.02
# Such pictures need a better camera or lamp, and must not teach that they are usual.
_SPOILED = {Code.TOO_DARK, Code.BURNT_OUT, Code.BLURRED, Code.NOT_WOOD, Code.TOO_COARSE}


@dataclass(frozen=True)
class FaceSample:
    """What one face shows of its camera, with no correction."""

    face: str
    spectrum: Plane
    fading: float
    light: list[Plane]  # for each picture
    aspect: float
    mm_per_px: float

    def error(self, correction: Correction, woods: Sequence[KnownWood]) -> float:
        """Return the mean square by which the corrected face would differ from the nearest known wood."""
        own = once_corrected(self.spectrum, correction, self.mm_per_px)
        known = (with_noise(np.array(wood.spectrum), correction, self.mm_per_px) for wood in woods)
        return min(float(((own - one) ** 2).mean()) for one in known)

    def is_familiar(self, correction: Correction, woods: Sequence[KnownWood]) -> bool:
        """Tell whether the corrected face would be judged."""
        own = once_corrected(self.spectrum, correction, self.mm_per_px)
        return any(wood.distance(own, correction, self.mm_per_px) <= 1 for wood in woods)


@dataclass(frozen=True)
class Calibration:
    """The outcome for each face's camera."""

    corrections: dict[str, Correction] = field(default_factory=dict)  # also of cameras that need none
    refusals: dict[str, str] = field(default_factory=dict)  # why any other could not be learned

    def describe(self) -> str:
        """Say what was learned, in a sentence for each camera."""
        said = [f"The camera of the {face} face: {one.describe()}." for face, one in self.corrections.items()]
        said += [f"The camera of the {face} face could not be learned: {why}." for face, why in self.refusals.items()]
        return " ".join(said) or "No camera could be learned, as no board has a scale and pictures that can be judged."


class _OtherCause(Exception):
    """No camera explains the pictures. The message says why."""


def calibrate_cameras(
    requests: Sequence[InspectionRequest], read: Reader, card: StripCard | DamagePatchCard
) -> Calibration:
    """Learn the cameras for a model from up to `MOST_BOARDS` of these boards, taken evenly from them all."""
    chosen = requests[:: math.ceil(len(requests) / MOST_BOARDS) or 1]
    with ThreadPoolExecutor(face_threads()) as pool:
        samples = pool.map(lambda request: list(sample_board(request, read, card.mm_per_px)), chosen)
        return learn_cameras(chain.from_iterable(samples), known_woods(card))


def sample_board(request: InspectionRequest, read: Reader, mm_per_px: float) -> Iterator[FaceSample]:
    """Measure each usable face of a board as its camera took it."""
    if request.setup.has_scale:
        setup = replace(request.setup, corrections={})
        for face, slots in request.files.faces.items():
            if sample := _sample_face(face, slots, setup, read, mm_per_px):
                yield sample


def _sample_face(
    face: str, slots: Sequence[Slot], setup: CameraSetup, read: Reader, mm_per_px: float
) -> FaceSample | None:
    light: list[Plane] = []
    view = setup.view(face)
    pictures = load_pictures(slots, read, view.white)
    prepared = prepare_face(pictures, setup, face, mm_per_px, lambda _, seen: light.append(sample_light(seen)))
    if prepared.strip is None or any(reason.code in _SPOILED for reason in prepared.review_reasons):
        return None
    pixels, board = prepared.strip.pixels, prepared.strip.board_box
    if (spectrum := measure_spectrum(pixels, board)) is None:
        return None
    return FaceSample(face, spectrum, measure_fading(pixels, board), light, view.aspect, mm_per_px)


def learn_cameras(samples: Iterable[FaceSample], woods: Sequence[KnownWood]) -> Calibration:
    """Learn the camera of each face that has samples."""
    by_face: dict[str, list[FaceSample]] = {}
    for sample in samples:
        by_face.setdefault(sample.face, []).append(sample)
    calibration = Calibration()
    for face, own in by_face.items():
        try:
            calibration.corrections[face] = _learn_camera(own, woods)
        except _OtherCause as cause:
            calibration.refusals[face] = str(cause)
    return calibration


def suits(new: Correction, old: Correction, samples: Sequence[FaceSample], woods: Sequence[KnownWood]) -> bool:
    """Tell whether a new correction may replace the old one for these faces, which could be from another camera."""
    return sum(one.error(new, woods) - one.error(old, woods) for one in samples) <= _MOST_ADDED_ERROR * len(samples)


def _learn_camera(samples: Sequence[FaceSample], woods: Sequence[KnownWood]) -> Correction:
    count = len(samples)
    fits = [_fit(samples, wood) for wood in woods]
    fits = [fit for fit in fits if fit.misfit <= _MOST_MISFIT + _BETWEEN_FACES / np.sqrt(count)]
    if not fits:
        raise _OtherCause("its wood is unlike any that the model has learned, so label some boards and train on them")
    # A model that has been trained on this camera's own pictures needs no correction.
    correction = min(fits, key=lambda fit: (fit.correction != NO_CORRECTION, fit.misfit)).correction
    if sum(one.is_familiar(correction, woods) for one in samples) < _LEAST_FAMILIAR_SHARE * count:
        raise _OtherCause("the boards differ too much from each other, as if they came from several cameras or woods")
    gains_x, gains_y = fit_light([light for one in samples for light in one.light], count, correction.gamma)
    return replace(correction, gains_x=gains_x, gains_y=gains_y)


def _fit(samples: Sequence[FaceSample], wood: KnownWood) -> Fit:
    """Find the camera that best turns a known wood into these faces."""
    typical, count, first = np.median([one.spectrum for one in samples], axis=0), len(samples), samples[0]
    fit = partial(fit_camera, typical, np.array(wood.spectrum), count, first.mm_per_px, first.aspect)
    if wood.fading is not None:
        exact, fading = fit(free_gamma=True), float(np.median([one.fading for one in samples]))
        colour = calm_colour([light for one in samples for light in one.light])
        if bent := fit_s_curve(exact.correction, colour, fading, wood.fading, count):
            return Fit(bent, exact.misfit)
    return fit()
