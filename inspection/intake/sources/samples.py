"""Set a line up on the last board that its camera sources saw."""

from functools import partial

from inspection.intake.lines import line_setup
from inspection.intake.lines.streams import CAMERAS
from inspection.models import Board, Line, LineDraft, SourceState
from inspection.storage import originals
from inspection.vision.image_files.naming import DEFAULT_PATTERN

_NO_BOARD = "No whole board has passed all of the cameras yet. Run one past them, and try again."


def begin_with_last_board(line: Line) -> list[str]:
    """Start a set-up with that board, and return any problems."""
    if not (files := _last_stored(line) if line.confirmed_at else _samples(line)):
        return [_NO_BOARD]
    problems = line_setup.begin(line, {name: partial(bytes, data) for name, data in files.items()})
    LineDraft.objects.filter(line=line).update(name_pattern=DEFAULT_PATTERN)
    return problems


def _samples(line: Line) -> dict[str, bytes]:
    samples = SourceState.objects.filter(source__line=line, source__paused=False).values_list("source__face", "sample")
    files = {f"board_{face}_1.jpg": bytes(sample) for face, sample in samples}
    return files if all(files.values()) else {}


def _last_stored(line: Line) -> dict[str, bytes]:
    batch = line.batches.filter(is_stream=True, source=CAMERAS).order_by("-id").first()
    board = batch and Board.objects.filter(batch=batch).order_by("-id").first()
    if not board or board.missing or board.inspection_request.camera_faults or originals.are_gone(board):
        return {}
    return {image.path: originals.read(image.sha256) for image in board.images.all()}
