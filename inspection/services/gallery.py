"""Findings and labels of many boards, to be looked at and changed together."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from django.db import transaction
from django.db.models import QuerySet

from ..models import Board, User
from ..vision.metrics import box_iou
from ..vision.results import BoardResult, Finding
from . import pictures
from .book import pin_example
from .corrections import read_sheet, save_sheet
from .originals import intact
from .sheets import Item

PAGE_SIZE = 60
_BOARDS_PER_PAGE, _DISPUTED_BOARDS = 200, 300
_SAME_THING_IOU = 0.2


@dataclass(frozen=True)
class Tile:
    board: Board
    key: str
    item: Item
    face: int
    rival: Finding | None = None  # what the model sees there

    @property
    def frame(self) -> tuple[int, int, int]:
        return pictures.frame_around(self.item.shape.box)

    @property
    def points(self) -> str:
        return " ".join(map(str, self.item.shape.outline.round(1).ravel()))


def _viewable(boards: QuerySet[Board]) -> QuerySet[Board]:
    """No audit board: its labels would be corrected only where the model disagrees, and so in the model's favour."""
    boards = boards.filter(intact(), audit=None, job=None, verdict__inspection__face_count__gt=0)
    return boards.select_related("batch", "verdict__inspection__model").order_by("-id")


def _tiles(board: Board) -> Iterator[Tile]:
    sheet = read_sheet(board)
    faces = [face.name for face in sheet.inspection.result.faces]
    return (Tile(board, key, item, faces.index(item.face)) for key, item in sheet.items.items())


def tiles_of_class(
    boards: QuerySet[Board], defect: str, state: str, below_score: float
) -> tuple[list[Tile], int | None]:
    """Whole boards, newest first, until a page is full. Also gives the last board looked at, if more follow."""
    tiles: list[Tile] = []
    for count, board in enumerate(_viewable(boards).iterator(20), 1):
        tiles += [
            tile
            for tile in _tiles(board)
            if tile.item.state == state
            and defect in ("", tile.item.shape.defect)
            and not (tile.item.finding and tile.item.finding.score > below_score)
        ]
        if len(tiles) >= PAGE_SIZE or count == _BOARDS_PER_PAGE:
            return tiles, board.pk
    return tiles, None


def disputed_tiles(boards: QuerySet[Board], defect: str) -> list[Tile]:
    """Of the newest labelled boards: first what the model surely calls something else, then large labels missed."""
    ranked = []
    for board in _viewable(boards.filter(revisions__is_about_damage=True).distinct())[:_DISPUTED_BOARDS]:
        assert board.verdict
        model, findings = board.verdict.inspection.model, board.verdict.inspection.result.findings
        boxes, known = np.array([finding.box_mm for finding in findings]).reshape(-1, 4), model.classes if model else []
        for tile in _tiles(board):
            shape = tile.item.shape
            if tile.item.state != "label" or shape.defect not in known or defect not in ("", shape.defect):
                continue
            overlaps = box_iou(shape.box, boxes)
            near = [
                (overlaps[i], findings[i]) for i in np.flatnonzero(overlaps > 0) if findings[i].face == tile.item.face
            ]
            if any(finding.defect == shape.defect for _, finding in near):
                continue
            overlap, rival = max(near, key=lambda pair: pair[0], default=(0, None))
            if rival and overlap >= _SAME_THING_IOU:
                ranked.append((rival.score, replace(tile, rival=rival)))
            else:
                ranked.append((min(0.9, max(shape.box[2:]) / 60), tile))
    return [tile for _, tile in sorted(ranked, key=lambda pair: -pair[0])]


def change_items(chosen: Iterable[tuple[int, str]], action: str, defect: str, author: User) -> int:
    """`action` is confirm, reclassify, reject or pin. Returns how many of the items were still there."""
    by_board, count = defaultdict(list), 0
    for board_id, key in chosen:
        by_board[board_id].append(key)
    for board_id, keys in by_board.items():
        with transaction.atomic():
            board = _viewable(Board.objects.select_for_update(of=["self"])).filter(pk=board_id).first()
            if board is None:
                continue
            sheet = read_sheet(board)
            items = {key: sheet.items[key] for key in keys if key in sheet.items}
            count += len(items)
            if action == "pin":
                for item in items.values():
                    pin_example(board, item)
            elif items:
                changed = {key: _changed(item, action, defect, sheet.inspection.result) for key, item in items.items()}
                save_sheet(board, replace(sheet, items=sheet.items | changed), author)
    return count


def _changed(item: Item, action: str, defect: str, result: BoardResult) -> Item:
    shape = item.unrejected(result)
    if action == "reject":
        shape = replace(shape, kind="absent")
    return Item(item.face, replace(shape, defect=defect) if action == "reclassify" else shape)
