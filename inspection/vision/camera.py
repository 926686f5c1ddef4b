"""What a line's cameras are known to do."""

from dataclasses import dataclass
from typing import Literal

Axis = Literal["x", "y"]

MIN_MM_PER_PX, MAX_MM_PER_PX = 0.005, 20.0
MIN_WIDTH_MM, MAX_WIDTH_MM = 15.0, 800.0
MAX_OVERLAP_MM = 5000.0


@dataclass(frozen=True)
class Scale:
    """Millimetres per image pixel."""

    along: float
    across: float


@dataclass(frozen=True)
class CameraSetup:
    scale: Scale | None = None
    board_width_mm: float | None = None  # gives the scale when pixels are square
    along: Axis | None = None  # found from the pictures when not set
    overlap_mm: float | None = None  # used only where the pictures do not show the overlap

    @property
    def has_scale(self) -> bool:
        return self.scale is not None or self.board_width_mm is not None
