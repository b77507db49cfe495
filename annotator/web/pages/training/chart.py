"""A line chart in SVG. Gradio's plots keep a megabyte in the browser for every redraw."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

LEFT, RIGHT, TOP, BOTTOM = 62, 22, 14, 46


class Point(NamedTuple):
    x: float
    y: float
    band: tuple[float, float] | None = None


def line_chart(
    points: Sequence[Point],
    titles: tuple[str, str],
    *,
    size: tuple[int, int] = (540, 270),
    x_covers: Sequence[float] = (),
    y_covers: Sequence[float] = (),
) -> str:
    """`titles` are those of x and y. Each axis covers the points, and the values given for it."""
    if not points:
        return ""
    width, height = size
    right, bottom = width - RIGHT, height - BOTTOM
    xs = _ticks([*x_covers, *(point.x for point in points)], finest=1)
    ys = _ticks([*y_covers, *(y for point in points for y in point.band or [point.y])], finest=0.01)

    def across(x: float) -> float:
        return round(LEFT + (right - LEFT) * (x - xs[0]) / (xs[-1] - xs[0]), 1)

    def down(y: float) -> float:
        return round(bottom - (bottom - TOP) * (y - ys[0]) / (ys[-1] - ys[0]), 1)

    def path(places: Iterable[tuple[float, float]]) -> str:
        return " ".join(f"{across(x)},{down(y)}" for x, y in places)

    x_title, y_title = map(escape, titles)
    lows, highs = ([(p.x, p.band[end]) for p in points if p.band] for end in (0, 1))
    parts = [
        *(f'<path class="grid" d="M{across(x)} {TOP}V{bottom}"/>' for x in xs),
        *(f'<path class="grid" d="M{LEFT} {down(y)}H{right}"/>' for y in ys),
        *(f'<text x="{across(x)}" y="{bottom + 17}">{x:,.0f}</text>' for x in xs),
        *(f'<text class="y" x="{LEFT - 8}" y="{down(y) + 4}">{y:g}</text>' for y in ys),
        f'<text x="{(LEFT + right) / 2}" y="{height - 9}">{x_title}</text>',
        f'<text transform="translate(20 {(TOP + bottom) / 2}) rotate(-90)">{y_title}</text>',
        f'<polygon points="{path([*lows, *reversed(highs)])}"/>',
        f'<polyline points="{path((x, y) for x, y, _ in points)}"/>',
        *(
            f'<circle cx="{across(x)}" cy="{down(y)}" r="3">'
            f"<title>{x_title}: {x:,.0f}\n{y_title}: {y:.3g}</title></circle>"
            for x, y, _ in points
        ),
    ]
    frame = f'class="chart" viewBox="0 0 {width} {height}" role="img" aria-label="{y_title}"'
    return f"<svg {frame}>{''.join(parts)}</svg>"


def _ticks(values: Sequence[float], *, finest: float) -> list[float]:
    """Two to seven round numbers that enclose the values."""
    least, most = min(values), max(values)
    rough = max((most - least) / 5, finest)
    unit = 10 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    first = math.floor(least / step)
    return [step * index for index in range(first, max(first + 1, math.ceil(most / step)) + 1)]
