"""Generate the face of a board: a plane sawn through a log's growth rings, with knots, cracks and damage."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from inspection.vision.arrays import Pixels, Plane, Points
from inspection.vision.geometry import Affine, Shape, corners

MM_PER_PX = 0.6
WIDTH_MM = 150
_END_MM, _SIDE_MM = 40, 12  # of belt around the board
_KNOTTINESS = 1.0, 1.2, 0.4, 1.7, 0.7, 1.05, 0.6, 1.4  # so that the boards spread over the grades
_BELT = 24, 22, 18
_TO_PX = Affine.shift(_END_MM, _SIDE_MM).then(Affine.scale(1 / MM_PER_PX, 1 / MM_PER_PX))

Knot = tuple[float, float, float]  # its place along and across the board, and its radius


@dataclass(frozen=True)
class Wood:
    """The colours, rings and knots of one species."""

    early: tuple[int, int, int]  # blue, green and red of the wood that grows in spring
    late: tuple[int, int, int]
    ring_mm: float
    late_share: float
    fibres: float  # contrast of the fine streaks along the grain
    knot_mm: float
    knots_per_m: float


WOODS = {
    "pine": Wood((128, 178, 216), (100, 150, 198), 4.5, 0.26, 0.03, 22, 2.0),
    "spruce": Wood((160, 198, 220), (122, 166, 200), 2.2, 0.18, 0.02, 13, 4.0),
    "birch": Wood((165, 190, 212), (148, 174, 200), 5.0, 0.1, 0.04, 16, 1.2),
}


class _Canvas:
    """The lighting and the labels of a face while it is drawn. Positions are millimetres on the board."""

    def __init__(self, length_mm: float, random: np.random.Generator) -> None:
        self.random = random
        width, height = np.rint(_TO_PX.apply([(length_mm + _END_MM, WIDTH_MM + _SIDE_MM)])[0]).astype(int)
        self.x = (np.arange(width, dtype=np.float32) + 0.5)[None] * MM_PER_PX - _END_MM
        self.y = (np.arange(height, dtype=np.float32) + 0.5)[:, None] * MM_PER_PX - _SIDE_MM
        self.light = 1 + 0.025 * self.noise(250, 30) + 0.016 * self.noise(0.9, 0.9)
        self.shapes: list[Shape] = []

    def noise(self, along_mm: float, across_mm: float) -> Plane:
        size = self.x.size, self.y.size
        cells = [int(count * MM_PER_PX / step) + 2 for count, step in zip(size, (along_mm, across_mm), strict=True)]
        return cv2.resize(self.random.standard_normal(cells[::-1], np.float32), size, interpolation=cv2.INTER_CUBIC)

    def columns(self, start_mm: float, end_mm: float) -> slice:
        return slice(*np.searchsorted(self.x[0], (start_mm, end_mm)))

    def label(self, defect: str, outline_mm: Points) -> None:
        self.shapes.append(Shape(defect, _TO_PX.apply(outline_mm)))


def generate_face(
    species: str,
    length_mm: float,
    seed: int,
    pitch_mm: float | None = None,
    gouged: bool = False,
    knots: Sequence[Knot] = (),
) -> tuple[Pixels, list[Shape]]:
    """Return a synthetic face, and its labels in its pixels. A pitch gives it a run of roller marks.

    Unless its knots are given, it has the usual ones of its species.
    """
    wood, random = WOODS[species], np.random.default_rng(seed)
    canvas = _Canvas(length_mm, random)
    knots = knots or [
        (x + random.uniform(-40, 40), random.uniform(20, WIDTH_MM - 20), wood.knot_mm * random.uniform(0.35, 0.65))
        for x in np.linspace(120, length_mm - 120, max(1, round(wood.knots_per_m * length_mm / 1000)))
    ]
    pixels = _grain(canvas, wood, knots)
    for knot in knots:
        _knot(canvas, pixels, *knot)
    if random.random() < 0.15:
        _crack(canvas, random.uniform(200, 350))
    if pitch_mm:
        run_mm = random.uniform(0.15, 0.25) * length_mm
        _roller_marks(canvas, (length_mm - run_mm - 40) * random.beta(0.5, 0.5) + 20, run_mm, pitch_mm)
    if gouged:
        _gouge(canvas, random.uniform(0.1, 0.7) * length_mm)
    pixels *= canvas.light[..., None]
    pixels[~((canvas.x > 0) & (canvas.x < length_mm) & (canvas.y > 0) & (canvas.y < WIDTH_MM))] = _BELT
    return pixels.clip(0, 255).astype(np.uint8), canvas.shapes


def generate_board(
    species: str, length_mm: float, number: int, pitch_mm: float | None = None
) -> dict[str, tuple[Pixels, list[Shape]]]:
    """Return both faces of a board. Its number chooses its knots, and whether it is gouged. Damage is on its top."""
    wood, random = WOODS[species], np.random.default_rng([number, 0])
    knot_mm, step_mm = wood.knot_mm * _KNOTTINESS[number % len(_KNOTTINESS)], 1000 / wood.knots_per_m
    # Knots go through the board. At even steps, they would also match with one face turned end for end.
    places = np.cumsum(step_mm * random.uniform(0.5, 1.6, round(2 * length_mm / step_mm) + 1)) - 0.3 * step_mm
    knots = [
        (x, random.uniform(30, WIDTH_MM - 30), knot_mm * random.uniform(0.35, 0.65))
        for x in places[places < length_mm - 100]
    ]
    return {
        "top": generate_face(species, length_mm, 2 * number, pitch_mm, number % 11 == 4, knots),
        "bottom": generate_face(species, length_mm, 2 * number + 1, knots=knots),
    }


def _grain(canvas: _Canvas, wood: Wood, knots: Sequence[Knot]) -> Plane:
    random = canvas.random
    depth = random.uniform(15, 60) + 0.006 * canvas.x  # below the face, the pith drifts away as the log tapers
    radius = np.hypot(canvas.y - random.uniform(30, 120), depth).astype(np.float32)
    radius += 1.2 * canvas.noise(450, 70) + 0.15 * canvas.noise(40, 8)
    for x, y, size in knots:  # rings swell around a branch
        near = canvas.columns(x - 14 * size, x + 14 * size)
        radius[:, near] += 0.5 * size * np.exp(-np.hypot((canvas.x[:, near] - x) / 2.2, canvas.y - y) / (1.3 * size))
    rings = radius / wood.ring_mm + 0.5 * np.sin(radius / 9)
    late = np.exp(-(((rings % 1 - 0.6) / wood.late_share) ** 2))[..., None]
    canvas.light += wood.fibres * canvas.noise(7, 0.8)
    tint = random.normal(1, 0.007, 3) * random.normal(1, 0.03)
    early, dark = (np.array(colour, np.float32) * tint.astype(np.float32) for colour in (wood.early, wood.late))
    return early + late * (dark - early)


def _knot(canvas: _Canvas, pixels: Plane, x: float, y: float, size: float) -> None:
    is_dead, near = canvas.random.random() < 0.5, canvas.columns(x - 2 * size, x + 2 * size)
    distance = np.hypot((canvas.x[:, near] - x) / 1.15, canvas.y - y)
    shade = (1 + 0.08 * np.sin(4 * distance)) * (1 - 0.3 * np.exp(-(distance**2)))
    shade *= 1 - 0.55 * is_dead * (distance > size - 1.2)
    colour = np.array((48, 74, 112) if is_dead else (72, 118, 172))
    cover = np.clip((size - distance) / (0.6 if is_dead else 2) + 0.5, 0, 1)[..., None]
    pixels[:, near] += cover * (colour * shade[..., None] - pixels[:, near])
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    outline = np.stack([x + 1.15 * size * np.cos(angles), y + size * np.sin(angles)], axis=1)
    canvas.label("dead_knot" if is_dead else "live_knot", outline)


def _crack(canvas: _Canvas, length_mm: float) -> None:
    near, y = canvas.columns(0, length_mm), canvas.random.uniform(30, WIDTH_MM - 30)
    x = canvas.x[:, near]
    width = 0.2 + 0.8 * (1 - x / length_mm)
    canvas.light[:, near] *= 1 - 0.75 * np.exp(-(((canvas.y - y - np.sin(x / 35)) / width) ** 2))
    canvas.label("crack", corners((0, y - 2, length_mm, 4)))


def _roller_marks(canvas: _Canvas, start_mm: float, length_mm: float, pitch_mm: float) -> None:
    near, y = canvas.columns(start_mm, start_mm + length_mm), canvas.random.uniform(55, 95)
    phase = (canvas.x[:, near] + 0.12 * canvas.y) % pitch_mm - pitch_mm / 2
    dents = np.exp(-((phase / 0.8) ** 2)) - 0.6 * np.exp(-(((phase - 1.5) / 0.9) ** 2))
    canvas.light[:, near] += canvas.random.uniform(0.18, 0.32) * dents * np.clip(17 - abs(canvas.y - y), 0, 2) / 2
    canvas.label("roller_marks", corners((start_mm, y - 16, length_mm, 32)))


def _gouge(canvas: _Canvas, start_mm: float) -> None:
    length_mm, y = canvas.random.uniform(150, 260), canvas.random.uniform(25, WIDTH_MM - 25)
    near = canvas.columns(start_mm, start_mm + length_mm)
    across = (canvas.y - y) / (1 + 4 * np.sin(np.pi * (canvas.x[:, near] - start_mm) / length_mm))
    torn = canvas.random.normal(0, 0.1, across.shape)
    canvas.light[:, near] += (abs(across) < 1) * (0.3 * across - 0.15 + torn)  # one wall is lit and one in shadow
    canvas.label("other_damage", corners((start_mm, y - 5, length_mm, 10)))
