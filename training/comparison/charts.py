"""Line charts, laid out for `training/_chart.html`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 590, 10, 190
_STYLES = (
    ("var(--series-1)", ""),
    ("var(--series-2)", "7 4"),
    ("var(--series-3)", "2 3"),
    ("var(--series-4)", "10 3 2 3"),
    ("var(--series-5)", "4 4"),
    ("var(--series-6)", "1 5"),
    ("var(--series-7)", "14 4"),
    ("var(--series-8)", "6 2 2 2"),
)


@dataclass(frozen=True)
class Curve:
    """One series, as the points and style of an SVG polyline."""

    name: str
    points: str
    colour: str
    dashes: str


@dataclass(frozen=True)
class CurveChart:
    """A chart's curves and ticks, in the coordinates of its SVG."""

    title: str
    x_title: str
    lines: list[Curve]
    x_ticks: list[tuple[int, str]]
    y_ticks: list[tuple[int, str]]


def line_chart(
    title: str,
    x_title: str,
    series: Mapping[str, Sequence[tuple[float, float]]],
    x_max: float,
    y_max: float,
    y_min: float = 0,
) -> CurveChart:
    """Lay out a curve for each series. Values above the maxima are drawn at the edge."""

    def place(x: float, y: float) -> tuple[int, int]:
        x_share = min(x / x_max, 1)
        y_share = min((y - y_min) / (y_max - y_min), 1)
        return round(_LEFT + (_RIGHT - _LEFT) * x_share), round(_BOTTOM - (_BOTTOM - _TOP) * y_share)

    lines = [
        Curve(name, " ".join("{},{}".format(*place(*point)) for point in points), *_STYLES[index % len(_STYLES)])
        for index, (name, points) in enumerate(series.items())
    ]
    shares = [step / 5 for step in range(6)]
    x_ticks = [(place(share * x_max, 0)[0], f"{share * x_max:.3g}") for share in shares]
    y_ticks = [(place(0, y)[1], f"{y:.3g}") for y in (y_min + share * (y_max - y_min) for share in shares)]
    return CurveChart(title, x_title, lines, x_ticks, y_ticks)
