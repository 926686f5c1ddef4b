"""Lay out a report as PDF. All text is taken as plain text."""

import io
import unicodedata
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from reportlab.graphics.shapes import Circle, Drawing, Line, Rect, String
from reportlab.lib import colors
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.lib.utils import simpleSplit
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import (
    CondPageBreak,
    Image,
    KeepTogether,
    LongTable,
    Paragraph,
    SimpleDocTemplate,
    Spacer,
    Table,
)

from inspection.analysis import charts

_PLAIN, _BOLD = "DejaVuSans", "DejaVuSans-Bold"  # PDF's own fonts lack the Czech letters
_MARGIN = 46
_WIDTH = A4[0] - 2 * _MARGIN - 12
_INK, _MUTED, _RULE, _ACCENT = (colors.HexColor(code) for code in ("#1f2623", "#5d6762", "#d9dcd6", "#1f5f4a"))
_CHART_WIDTH, _CHART_LEFT = 620, 52
# The colours of the charts' shades, as on the pages.
_GRADE_COLOURS = "#14594a", "#2f9277", "#8cc08a", "#e6c65c", "#dd9040", "#a8623a", "#7d5a78", "#596a8c"
_SHADES = {f"grade-{n}": code for n, code in enumerate(_GRADE_COLOURS, 1)} | {"waste": "#a4a9a4", "plain": "#3d8f74"}
_CELL_POINTS, _MOST_CELL_LINES = 8, 12


@cache
def _load_fonts() -> None:
    for name in (_PLAIN, _BOLD):
        pdfmetrics.registerFont(TTFont(name, str(Path(__file__).parent / "fonts" / f"{name}.ttf")))


def _composed(text: str) -> str:
    """Compose accents, since a Mac writes ä as two characters, which would be drawn apart."""
    return unicodedata.normalize("NFC", text)


def _paragraph(text: str, size: float, font: str = _PLAIN, **style: Any) -> Paragraph:
    style.setdefault("textColor", _INK)
    paragraph_style = ParagraphStyle("", fontName=font, fontSize=size, leading=1.35 * size, **style)
    return Paragraph(escape(_composed(text)).replace("\n", "<br/>"), paragraph_style)


class Document:
    """A report that is built part by part, from the top down, and laid out on A4 pages by `finish`."""

    def __init__(self, title: str, subject: str, footer: str) -> None:
        _load_fonts()
        self._name, self._footer = f"{title}: {subject}", footer
        self._parts: list[Any] = [_paragraph(title, 18, _BOLD), _paragraph(subject, 11, spaceAfter=6)]

    def heading(self, text: str) -> None:
        self._parts += [CondPageBreak(90), _paragraph(text, 12, _BOLD, spaceBefore=14, spaceAfter=4)]

    def text(self, text: str, muted: bool = False) -> None:
        self._parts.append(
            _paragraph(text, 8 if muted else 9.5, spaceBefore=3, spaceAfter=2, textColor=_MUTED if muted else _INK)
        )

    def figures(self, figures: Sequence[tuple[str, str]]) -> None:
        """Add a row of headline figures, each a value over its label."""
        widest = max(pdfmetrics.stringWidth(value, _BOLD, 1) for value, _ in figures)
        size = min(14, (_WIDTH / len(figures) - 14) / widest)
        cells = [[_paragraph(value, size, _BOLD), _paragraph(label, 8, textColor=_MUTED)] for value, label in figures]
        style: list[Any] = [("BOX", (0, 0), (-1, -1), 0.5, _RULE), ("VALIGN", (0, 0), (-1, -1), "TOP")]
        self._parts.append(Table([cells], _WIDTH / len(cells), style=style, spaceBefore=8, spaceAfter=4))

    def table(
        self, columns: Sequence[tuple[str, float]], rows: Sequence[Sequence[str]], has_total: bool = False
    ) -> None:
        """Add a table. A column has a title and a share of the width; one whose title starts with > holds numbers."""
        widths = [_WIDTH * share / sum(share for _, share in columns) for _, share in columns]
        titles = [title.lstrip(">") for title, _ in columns]
        cells = [[_cell(text, width - 8) for text, width in zip(row, widths, strict=True)] for row in (titles, *rows)]
        style: list[Any] = [
            ("FONT", (0, 0), (-1, -1), _PLAIN, _CELL_POINTS, 1.25 * _CELL_POINTS),
            ("TEXTCOLOR", (0, 0), (-1, 0), _MUTED),
            ("VALIGN", (0, 0), (-1, -1), "TOP"),
            ("LINEBELOW", (0, 0), (-1, -1), 0.4, _RULE),
            *((padding, (0, 0), (-1, -1), 4) for padding in ("LEFTPADDING", "RIGHTPADDING")),
            *(("ALIGN", (n, 0), (n, -1), "RIGHT") for n, (title, _) in enumerate(columns) if title.startswith(">")),
        ]
        if has_total:
            style.append(("FONTNAME", (0, -1), (-1, -1), _BOLD))
        self._parts.append(LongTable(cells, widths, style=style, repeatRows=1))

    def chart(self, chart: charts.Chart) -> None:
        """Add a chart under its title, with a key to its colours if it has several."""
        drawing = _drawing(chart)
        drawing.renderScale = _WIDTH / _CHART_WIDTH
        notes = [chart.unit, "A larger dot has more boards" if chart.has_dots else ""]
        heading = _paragraph(chart.title, 9.5, _BOLD, spaceBefore=10)
        self._parts.append(KeepTogether([heading, _paragraph(". ".join(filter(None, notes)), 8), drawing]))

    def exhibit(self, title: str, text: str, whole: bytes | None, detail: bytes | None) -> None:
        """Add the picture of a whole board under a title and a text, with a close view beside it."""
        side = 96 if detail else 1
        words = [_paragraph(title, 9.5, _BOLD), _paragraph(text, 8), Spacer(1, 4)]
        if whole:
            words.append(Image(io.BytesIO(whole), _WIDTH - side - 16, 110, kind="proportional", hAlign="LEFT"))
        close = Image(io.BytesIO(detail), side, side) if detail else ""
        style: list[Any] = [("VALIGN", (0, 0), (-1, -1), "TOP"), ("LEFTPADDING", (0, 0), (-1, -1), 0)]
        self._parts.append(Table([[words, close]], [_WIDTH - side, side], style=style, spaceAfter=6))

    def finish(self) -> bytes:
        def decorate(canvas: Any, page: Any) -> None:
            canvas.setFont(_PLAIN, 7)
            canvas.setFillColor(_MUTED)
            canvas.drawString(_MARGIN + 6, 26, simpleSplit(_composed(self._footer), _PLAIN, 7, _WIDTH - 50)[0])
            canvas.drawRightString(_MARGIN + 6 + _WIDTH, 26, f"Page {page.page}")

        file = io.BytesIO()
        margins: dict[str, Any] = {f"{side}Margin": _MARGIN for side in ("left", "right", "top", "bottom")}
        pages = SimpleDocTemplate(file, pagesize=A4, title=self._name, author="Timberweb", **margins)
        pages.build(self._parts, decorate, decorate)
        return file.getvalue()


def _drawing(chart: charts.Chart) -> Drawing:
    key_height = 16 if chart.series else 0
    drawing, top = Drawing(_CHART_WIDTH, charts.HEIGHT + key_height), charts.HEIGHT + key_height

    def along(percent: float) -> float:
        return _CHART_LEFT + (_CHART_WIDTH - _CHART_LEFT - 8) * percent / 100

    def write(x: float, y: float, text: str, anchor: Any) -> None:
        drawing.add(String(x, y, _composed(text), fontName=_PLAIN, fontSize=9, textAnchor=anchor))

    def filled(shade: str) -> dict[str, Any]:
        return {"fillColor": colors.HexColor(_SHADES[shade]), "strokeColor": None}

    for y, text in chart.y_ticks:
        drawing.add(Line(along(0), top - y, along(100), top - y, strokeColor=_RULE, strokeWidth=0.5))
        write(_CHART_LEFT - 6, top - y - 3, text, "end")
    for y, text in chart.guides:
        drawing.add(Line(along(0), top - y, along(100), top - y, strokeColor=_INK, strokeDashArray=[3, 3]))
        write(along(100), top - y + 3, text, "end")
    for x, text in chart.x_ticks:
        write(along(x), key_height + 8, text, "middle")
    for one, other in chart.links:
        drawing.add(Line(along(one.middle), top - one.y, along(other.middle), top - other.y, strokeColor=_ACCENT))
    for one in chart.columns:
        for y, height, shade in one.blocks:
            drawing.add(Rect(along(one.x), top - y - height, along(one.end) - along(one.x), height, **filled(shade)))
        if one.radius:
            drawing.add(Circle(along(one.middle), top - one.y, one.radius, **filled("plain")))
    for number, series in enumerate(chart.series):
        x = along(100 * number / len(chart.series))
        drawing.add(Rect(x, 2, 9, 9, **filled(series.shade)))
        write(x + 13, 3, series.title, "start")
    return drawing


def _cell(text: str, width: float) -> str | Paragraph:
    """Wrap a cell's text. Plain lines are laid out far faster than a paragraph, which only a broken word needs."""
    lines = simpleSplit(_composed(text), _PLAIN, _CELL_POINTS, width)[:_MOST_CELL_LINES]
    if any(pdfmetrics.stringWidth(line, _PLAIN, _CELL_POINTS) > width for line in lines):
        return _paragraph(text[:300], _CELL_POINTS)
    return "\n".join(lines)
