"""Draw one picture of a board: its faces, with the findings and the cut."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from inspection.vision.arrays import Pixels
from inspection.vision.classes import ClassDefinition, Classes, defect_class
from inspection.vision.drawing.render import Loader, preview_span_mm, render_face, to_view
from inspection.vision.geometry import resize
from inspection.vision.results import BoardResult, Face, Vote
from inspection.vision.units import metres

from .grades import Piece
from .verdict import Judgement, summary

OVERLAY_SUFFIX = ".overlay.jpg"  # keeps an overlay from replacing an image, or being taken for one
_MIN_WIDTH_PX, _MAX_WIDTH_PX = 1600, 16_000
_WHITE, _INK = (255, 255, 255), (30, 30, 30)


def draw_preview(result: BoardResult, verdict: Judgement, load: Loader, width_px: int, classes: Classes) -> Pixels:
    """Draw a small picture for lists, with only mechanical damage and what breaks the rules."""
    shown = [
        index
        for index, finding in enumerate(result.findings)
        if index in verdict.faults or classes(finding.defect).is_damage
    ]
    mm_per_px = max(preview_span_mm(face.length_mm, face.width_mm) for face in result.faces) / width_px
    return np.vstack(
        [_draw_face(result, face, verdict, shown, load, width_px, mm_per_px, classes) for face in result.faces]
    )


def draw_overlay(
    name: str, result: BoardResult, verdict: Judgement, load: Loader, classes: Classes = defect_class
) -> Pixels:
    """Draw every finding, under a heading with the verdict and above a ruler and a legend."""
    length_mm = max((face.length_mm for face in result.faces), default=0.0)
    mm_per_px = max(min(1.0, length_mm / _MIN_WIDTH_PX), length_mm / _MAX_WIDTH_PX) or 1.0
    width_px = max(math.ceil(length_mm / mm_per_px), _MIN_WIDTH_PX)
    rows = [_caption(width_px, [(summary(name, result, verdict), _INK)])]
    for face in result.faces:
        shown = range(len(result.findings))
        rows += [
            _caption(width_px, [(face.name, _INK)]),
            _draw_face(result, face, verdict, shown, load, width_px, mm_per_px, classes),
        ]
    if verdict.pieces:
        rows.append(_pieces(width_px, verdict.pieces, mm_per_px))
    if result.length_mm:
        rows.append(_ruler(width_px, length_mm, mm_per_px))
    found = [classes(defect) for defect in sorted({finding.defect for finding in result.findings})]
    return np.vstack([*rows, _caption(width_px, [(defect.title, _bgr(defect)) for defect in found])])


def draw_votes(pixels: Pixels, votes: Sequence[Vote], width_px: int, height_px: int) -> Pixels:
    """Draw one image, shrunk to fit, with the species that each of its patches votes for."""
    factor = min(width_px / pixels.shape[1], height_px / pixels.shape[0])
    view, transform = resize(pixels.copy(), factor, factor)
    for vote in votes:
        points = np.rint(transform.apply(vote.outline_px)).astype(np.int32)
        cv2.polylines(view, [points], True, _WHITE, 1, cv2.LINE_AA)
        place = int(points[:, 0].min()) + 3, int(points[:, 1].min()) + 14
        for colour, step in ((_INK, 1), (_WHITE, 0)):
            cv2.putText(view, vote.species, (place[0] + step, place[1] + step), cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour)
    return view


def _draw_face(
    result: BoardResult,
    face: Face,
    verdict: Judgement,
    shown: Sequence[int],
    load: Loader,
    width_px: int,
    mm_per_px: float,
    classes: Classes,
) -> Pixels:
    view = render_face(face, load, 0, width_px, mm_per_px)
    view[:, math.ceil(face.length_mm / mm_per_px) + 1 :] = _WHITE
    if spans := verdict.spans_mm:
        places = [0, *(round(x / mm_per_px) for span in spans for x in span), math.ceil(face.length_mm / mm_per_px)]
        for start, end in zip(places[::2], places[1::2], strict=True):
            view[:, start:end] = view[:, start:end] * 0.7
    transform = to_view(0, mm_per_px)
    for index in shown:
        finding = result.findings[index]
        if finding.face == face.name:
            points = np.rint((transform.apply(finding.outline_mm) - 0.5) * 16).astype(np.int32)
            thickness = 2 if mm_per_px <= 1 else 1
            if index in verdict.faults:
                thickness += 1
            cv2.polylines(view, [points], True, _bgr(classes(finding.defect)), thickness, cv2.LINE_AA, 4)
    for cut_mm in verdict.cuts_mm(result):
        x = round(cut_mm / mm_per_px)
        cv2.line(view, (x, 0), (x, len(view)), _INK, 5)
        cv2.line(view, (x, 0), (x, len(view)), _WHITE, 2)
    return view


def _caption(width_px: int, phrases: Sequence[tuple[str, tuple[int, ...]]]) -> Pixels:
    row = np.full((40, width_px, 3), 255, np.uint8)
    x = 8
    for text, colour in phrases:
        cv2.putText(row, text, (x, 28), cv2.FONT_HERSHEY_SIMPLEX, 0.7, colour, 1, cv2.LINE_AA)
        x += cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.7, 1)[0][0] + 30
    return row


def _pieces(width_px: int, pieces: Sequence[Piece], mm_per_px: float) -> Pixels:
    row = np.full((40, width_px, 3), 255, np.uint8)
    for piece in pieces:
        start, end = round(piece.start_mm / mm_per_px), round(piece.end_mm / mm_per_px)
        row[4:36, start + 1 : end - 1] = _INK
        text = f"{piece.grade}, {metres(piece.length_mm)} m"
        cv2.putText(row, text, (start + 8, 28), cv2.FONT_HERSHEY_SIMPLEX, 0.7, _WHITE, 1, cv2.LINE_AA)
    return row


def _ruler(width_px: int, length_mm: float, mm_per_px: float) -> Pixels:
    row = np.full((44, width_px, 3), 255, np.uint8)
    for mm in range(0, int(length_mm) + 1, 100):
        x = round(mm / mm_per_px)
        major = mm % 500 == 0
        cv2.line(row, (x, 0), (x, 16 if major else 8), _INK)
        if major:
            cv2.putText(row, f"{mm} mm", (x + 3, 36), cv2.FONT_HERSHEY_SIMPLEX, 0.6, _INK, 1, cv2.LINE_AA)
    return row


def _bgr(defect: ClassDefinition) -> tuple[int, ...]:
    return tuple(bytes.fromhex(defect.colour[1:])[::-1])
