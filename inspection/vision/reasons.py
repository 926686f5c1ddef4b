"""Say why a board needs a look. Each review reason has a code for decisions and a sentence for people."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, unique
from pathlib import PurePosixPath
from typing import NamedTuple

from inspection.vision.image_files.naming import Slot


@unique
class Code(Enum):
    """The kinds of review reason.

    A member's name is stored with results, so it never changes. Its value heads its group in the review queue.
    """

    # About one image.
    MISSING_IMAGE = "An image is missing"
    UNREADABLE_IMAGE = "An image could not be read"
    NO_BOARD = "An image shows no board"
    TOO_DARK = "An image is too dark"
    BURNT_OUT = "An image is burnt out"
    BLURRED = "An image is blurred"
    NOT_WOOD = "An image does not look like wood"
    NO_GRAIN = "An image shows no grain along the board"
    OUTSIDE_PICTURE = "Part of the board's width is outside the picture"
    PARTLY_SEEN = "An image shows several pieces of wood, or a board that is partly hidden"
    IMPOSSIBLE_SCALE = "The scale does not fit the picture"
    REPEATED_PICTURE = "The same picture came for several boards"
    # About a face.
    MISSING_FACE = "A face has no images"
    TOO_COARSE = "The pictures are too coarse to show marks"
    DIFFERENT_BOARDS = "Two images seem to be of different boards"
    UNKNOWN_JOINT = "The pictures do not show how two images join"
    UNFAMILIAR_CAMERA = "The camera differs from the model's, and must be calibrated"
    UNFAMILIAR_WOOD = "The wood is unlike any that the model has learned"
    HIDDEN_WOOD = "Something hides the wood"
    BOARDS_TOUCH = "Two boards seem to touch"
    MAY_BE_SIDE_BY_SIDE = "A very wide board may be two"
    MAY_BE_END_TO_END = "A very long board may be two"
    # About a face that was cut out of a camera's frames or video.
    DROPPED_FRAMES = "Frames were lost"
    FROZEN_PICTURE = "The picture froze"
    LOST_CAMERA = "The camera stopped sending"
    LOST_TRAVEL = "The belt's travel could not be measured"
    CUT_OFF = "Only a part of the board was seen"
    NEVER_ENDS = "The board has no end"
    # About the board.
    NO_SCALE = "No scale was given"
    RUNS_OFF = "The board goes on past its last image"
    OPPOSITE_FACES = "The faces are photographed in opposite directions"
    REVERSED_FACE = "A face seems to be turned end for end"
    FACES_DIFFER = "The faces differ in length"
    WIDTHS_DIFFER = "The faces differ in width"
    LENGTH_NOT_AS_DECLARED = "The length is not as declared"
    WIDTH_NOT_AS_DECLARED = "The width is not as declared"
    INSPECTION_CANCELLED = "The inspection was cancelled"
    INSPECTION_FAILED = "The inspection failed"
    NOT_MEASURED = "The board could not be measured"


class ImageName(NamedTuple):
    """An image that a reason is about."""

    name: str  # of its file, without folders
    key: str = ""  # its slot's; empty for a missing image, and in results stored before reasons had codes

    @classmethod
    def of(cls, slot: Slot) -> "ImageName":
        return cls(PurePosixPath(slot.path).name, slot.key)


@dataclass(frozen=True)
class ReviewReason:
    """One reason why a board cannot be judged until a person has looked at it."""

    code: Code
    text: str  # whole sentences, which name the images
    face: str = ""  # empty if it is about the whole board
    images: tuple[ImageName, ...] = ()  # those of which a better picture could end it

    def __str__(self) -> str:
        return self.text

    def is_about(self, slot: Slot) -> bool:
        """Tell whether a better picture in this slot could end the reason."""
        own = ImageName.of(slot)
        return any(image.key == own.key if image.key else image.name == own.name for image in self.images)


def about_image(code: Code, face: str, image: ImageName, words: str) -> ReviewReason:
    """Make a reason whose sentence is the image's name followed by `words`."""
    return ReviewReason(code, f"{image.name} {words}.", face, (image,))


def sentences(reasons: Iterable[ReviewReason]) -> str:
    """Join the reasons' texts. One that holds for several faces is said once."""
    return " ".join(dict.fromkeys(reason.text for reason in reasons))
