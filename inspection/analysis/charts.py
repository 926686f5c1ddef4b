"""Lay out charts over time, in one way for pages and for reports.

An amount is a column. A rate is a dot whose area follows the number of its boards, so that two boards never look like
two thousand. Places along the chart are in per cent of its width, and heights in pixels from its top.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from typing import NamedTuple

HEIGHT, TOP, BOTTOM = 196, 18, 172
_LEAST_PLACES = 6  # so that one period does not fill the chart
_MOST_LABELS = 6
_LABEL_STEPS = 1, 2, 3, 4, 8, 12, 24  # which suit quarters and hours
_MOST_STEPS = 5
_LEAST_HEIGHT = 1.0  # so that a value of zero still shows
_LEAST_RADIUS, _MOST_RADIUS = 1.5, 7.0
_RADIUS_ROOM = 230  # this divided by the number of dots is the largest radius that keeps them apart
_TELLING_SHARE = 0.05  # a dot with fewer boards than this share of the fullest does not set the scale
_LAST_LABEL_PERCENT = 95
_MILLION = 1e6


def round_up(value: float) -> float:
    """Round up to a number whose fifths make tidy ticks."""
    power = 10.0 ** math.floor(math.log10(max(value, 1e-3)))
    return next(step * power for step in (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10) if step * power >= value)


@dataclass(frozen=True)
class Reading:
    """One value of a chart, with the number of boards behind it. With none it is not drawn, since it is not zero."""

    label: str
    value: float
    boards: int
    url: str = ""
    note: str = ""
    limit: float | None = None
    parts: tuple[float, ...] = ()  # what the value is made of, in the order of the chart's series


class Series(NamedTuple):
    """One layer of stacked columns. Its shade is a name that pages and reports each have a colour for."""

    title: str
    shade: str


class Block(NamedTuple):
    """One layer of one column."""

    y: float
    height: float
    shade: str


@dataclass(frozen=True)
class Column:
    """A reading, placed in the chart as blocks or as a dot."""

    reading: Reading
    text: str
    x: float
    width: float
    y: float
    blocks: list[Block] = field(default_factory=list)
    details: list[str] = field(default_factory=list)  # the blocks in words
    radius: float = 0.0
    is_telling: bool = True
    limit_y: float | None = None

    @property
    def words(self) -> str:
        """Return all that it says, on a few lines."""
        alarm = "Above its limit" if self.is_over else ""
        return "\n".join(filter(None, [f"{self.reading.label}: {self.text}", *self.details, alarm, self.reading.note]))

    @property
    def middle(self) -> float:
        return round(self.x + self.width / 2, 2)

    @property
    def end(self) -> float:
        return round(self.x + self.width, 2)

    @property
    def is_over(self) -> bool:
        return self.reading.limit is not None and self.reading.value > self.reading.limit


@dataclass(frozen=True)
class Chart:
    """A chart, ready to be drawn. Ticks, events and guides are each a place with its words."""

    title: str
    unit: str
    columns: list[Column]
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    events: list[tuple[float, str]]
    guides: Sequence[tuple[float, str]] = ()
    series: Sequence[Series] = ()

    @property
    def drawn(self) -> list[Column]:
        """Return the columns that have boards."""
        return [column for column in self.columns if column.reading.boards]

    @property
    def has_dots(self) -> bool:
        return any(column.radius for column in self.columns)

    @property
    def has_limits(self) -> bool:
        return any(column.limit_y is not None for column in self.columns)

    @property
    def links(self) -> list[tuple[Column, Column]]:
        """Return the pairs of neighbouring dots that a line joins."""
        return [pair for pair in pairwise(self.columns) if all(one.radius and one.is_telling for one in pair)]


Write = Callable[[float], str]  # puts a value in words
Placed = Iterable[tuple[float, str]]


class _Axes:
    """The scales of a chart with some readings, whose values reach from low to high."""

    def __init__(self, readings: Sequence[Reading], low: float, high: float) -> None:
        self._readings = readings
        self.step = 100 / max(len(readings), _LEAST_PLACES)
        least = (high - low or high or 1) / _MOST_STEPS
        power = 10.0 ** math.floor(math.log10(least))
        tick = next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least)
        first, last = math.floor(round(low / tick, 6)), math.ceil(round(high / tick, 6))
        if first == last:
            first, last = (first - 1, last) if first else (0, _MOST_STEPS)
        self._ticks = [number * tick for number in range(first, last + 1)]

    def y(self, value: float) -> float:
        share = (value - self._ticks[0]) / (self._ticks[-1] - self._ticks[0])
        return round(BOTTOM - (BOTTOM - TOP) * min(max(share, 0), 1), 1)

    def place(self, index: int) -> tuple[float, float]:
        """Return where a reading's column starts, and its width."""
        return round(self.step * (index + 0.1), 2), round(0.8 * self.step, 2)

    def ticks(self, write: Write, events: Placed) -> tuple[list[tuple[float, str]], ...]:
        """Return the ticks of both axes, and the places of events that are counted in columns."""
        least = math.ceil(max(len(self._readings), _LEAST_PLACES) / _MOST_LABELS)
        every = next((step for step in _LABEL_STEPS if step >= least), least)
        labels = [(round(self.step * (index + 0.5), 2), one.label) for index, one in enumerate(self._readings)]
        return (
            [label for label in labels[::every] if label[0] < _LAST_LABEL_PERCENT],
            [(self.y(value), write(value)) for value in self._ticks],
            [(round(self.step * place, 2), text) for place, text in events],
        )


def column_chart(
    title: str, unit: str, readings: Sequence[Reading], exact: Write, events: Placed = (), series: Sequence[Series] = ()
) -> Chart:
    """Lay out amounts as columns, which are stacked if there are series. `exact` writes one with its unit."""
    axes = _Axes(readings, 0, max((one.value for one in readings), default=0))
    columns = []
    for index, one in enumerate(readings):
        layers = list(zip(series, one.parts, strict=True)) if series else [(Series("", "plain"), one.value)]
        heights = pairwise(map(axes.y, accumulate((value for _, value in layers), initial=0)))
        blocks = [
            Block(top, round(bottom - top, 1), layer.shade)
            for (layer, _), (bottom, top) in zip(layers, heights, strict=True)
            if top < bottom
        ]
        if one.boards and not blocks:
            blocks = [Block(BOTTOM - _LEAST_HEIGHT, _LEAST_HEIGHT, "plain")]
        details = [f"{layer.title}: {exact(value)}" for layer, value in layers if layer.title and value]
        columns.append(Column(one, exact(one.value), *axes.place(index), axes.y(one.value), blocks, details))
    x_ticks, y_ticks, placed = axes.ticks(as_amount, events)
    return Chart(title, unit, columns, x_ticks, y_ticks, placed, series=series)


def dot_chart(
    title: str,
    unit: str,
    readings: Sequence[Reading],
    write: Write,
    events: Placed = (),
    guides: Sequence[tuple[float, str]] = (),
    from_zero: bool = True,
) -> Chart:
    """Lay out rates as dots. A guide is a value with its name, such as a target, and is drawn as a level line."""
    most = max((one.boards for one in readings), default=0) or 1
    telling = [one for one in readings if one.boards >= _TELLING_SHARE * most]
    values = [*(one.value for one in telling), *(value for value, _ in guides)] or [0.0]
    limits = sorted(one.limit for one in telling if one.limit is not None)
    axes = _Axes(readings, 0 if from_zero else min(values), max(values + limits[len(limits) // 2 :][:1]))
    largest = min(_MOST_RADIUS, max(_RADIUS_ROOM / max(len(readings), 1), 2 * _LEAST_RADIUS))
    columns = [
        Column(
            one,
            write(one.value),
            *axes.place(index),
            axes.y(one.value),
            radius=round(max(largest * math.sqrt(one.boards / most), _LEAST_RADIUS), 1) if one.boards else 0.0,
            is_telling=one.boards >= _TELLING_SHARE * most,
            limit_y=None if one.limit is None else axes.y(one.limit),
        )
        for index, one in enumerate(readings)
    ]
    x_ticks, y_ticks, placed = axes.ticks(write, events)
    return Chart(title, unit, columns, x_ticks, y_ticks, placed, [(axes.y(value), name) for value, name in guides])


def as_percent(share: float) -> str:
    return f"{100 * share:.1f}".removesuffix(".0") + "%"


def as_amount(value: float) -> str:
    if value >= _MILLION:
        return f"{value / _MILLION:.3g}M"
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
