"""Stand in for line-scan cameras, by writing pictures of faces into folders as numbered frames."""

import time
from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np

from inspection.vision.arrays import Pixels

BELT_COLOUR = 22, 20, 14


class SimulatedBelt:
    """A belt with one camera for each face. Boards run along x, and each camera's frames are of one height."""

    def __init__(self, folders: Mapping[str, Path], frame_px: int = 512, gap_px: int = 300, first: int = 1) -> None:
        """`first` is the number of the first frame."""
        self._folders, self._frame_px, self._gap_px, self.number = folders, frame_px, gap_px, first
        for folder in folders.values():
            folder.mkdir(parents=True, exist_ok=True)

    def carry(self, faces: Mapping[str, Pixels], seconds: float = 0.0) -> None:
        """Run one board past the cameras in about so many seconds, with a gap before and after it.

        A camera whose face is not given sends nothing meanwhile.
        """
        lead = self._gap_px // 2
        count = -(-(max(pixels.shape[1] for pixels in faces.values()) + self._gap_px) // self._frame_px)
        strips = {
            face: cv2.copyMakeBorder(
                pixels,
                0,
                0,
                lead,
                count * self._frame_px - lead - pixels.shape[1],
                cv2.BORDER_CONSTANT,
                value=BELT_COLOUR,
            )
            for face, pixels in faces.items()
        }
        started = time.monotonic()
        for index in range(count):
            frames = {face: np.hsplit(strip, count)[index] for face, strip in strips.items()}
            files = {face: cv2.imencode(".jpg", pixels)[1].tobytes() for face, pixels in frames.items()}
            time.sleep(max(0.0, started + seconds * (index + 1) / count - time.monotonic()))
            for face, data in files.items():
                unfinished = self._folders[face] / "frame.part"
                unfinished.write_bytes(data)
                unfinished.replace(self._folders[face] / f"{self.number:09}.jpg")
            self.number += 1
