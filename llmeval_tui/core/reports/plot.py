"""Where the marks of the page's plot go: pass rate against cost or time."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.breakdown import frontier
from llmeval_tui.core.analysis.candidates import Candidate
from llmeval_tui.core.analysis.metrics import AXES
from llmeval_tui.core.model.text import excerpt

_LEFT, _RIGHT, _TOP, _BOTTOM = 48, 496, 16, 256
_LOG_PAST = 30
"""Where the highest value is so many times the lowest, the axis is logarithmic."""
_LETTER, _LINE = 6.8, 15
"""About the width and height that a label's letter takes."""


@dataclass(frozen=True, slots=True)
class Mark:
    x: float
    y: float
    whisker: tuple[float, float]
    on_frontier: bool
    description: str
    label: str
    label_x: float
    label_y: float


@dataclass(frozen=True, slots=True)
class Plot:
    measure: str
    axis: str
    x_ticks: Sequence[tuple[float, str]]
    y_ticks: Sequence[tuple[float, str]]
    marks: Sequence[Mark]
    left_out: Sequence[str]
    """Configurations whose value or pass rate is unknown."""
    left: int = _LEFT
    right: int = _RIGHT
    bottom: int = _BOTTOM


def plot(candidates: Sequence[Candidate], axis: str) -> Plot | None:
    """None where there are not two configurations to tell apart."""
    points = frontier(candidates, axis)
    if len(points) < 2 or not points[-1].value:
        return None
    metric = AXES[axis]
    show, name = metric.show, f"{metric.heading} per trial" if metric.summed else metric.heading
    logarithmic = 0 < points[0].value * _LOG_PAST < points[-1].value
    ticks = _decades(points[0].value, points[-1].value) if logarithmic else _steps(points[-1].value)
    x_of = _scale(ticks[0], ticks[-1], math.log10 if logarithmic else float)
    intervals = {c.configuration_id: c.pass_interval for c in candidates}
    marks: list[Mark] = []
    for point in points:
        x, y = x_of(point.value), _y_of(point.pass_rate)
        low, high = intervals.pop(point.configuration_id)
        label = figures.name(point.configuration_id)
        description = f"{label}: {figures.rate(point.pass_rate)}, {show(point.value)}"
        placed = _label(excerpt(label, 24), x, y, marks)
        marks.append(Mark(x, y, (_y_of(low), _y_of(high)), point.on_frontier, description, *placed))
    return Plot(
        measure=axis,
        axis=f"{name} (log scale)" if logarithmic else name,
        x_ticks=[(x_of(tick), show(tick)) for tick in ticks[:: len(ticks) // 8 + 1]],
        y_ticks=[(_y_of(quarter / 4), figures.rate(quarter / 4)) for quarter in range(5)],
        marks=marks,
        left_out=list(intervals),
    )


def plots(candidates: Sequence[Candidate]) -> dict[str, Plot]:
    """By axis, those that have something to draw."""
    return {axis: drawn for axis in AXES if (drawn := plot(candidates, axis))}


def _decades(low: float, high: float) -> list[float]:
    return [10.0**n for n in range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)]


def _steps(high: float) -> list[float]:
    """Round values from 0 to just past `high`."""
    unit = 10.0 ** math.floor(math.log10(high / 5))
    step = next(unit * size for size in (1, 2, 5, 10) if unit * size * 5 >= high)
    return [step * n for n in range(int(high / step) + 2)]


def _scale(low: float, high: float, bend: Callable[[float], float]) -> Callable[[float], float]:
    span = bend(high) - bend(low)
    return lambda value: round(_LEFT + (bend(value) - bend(low)) / span * (_RIGHT - _LEFT), 1)


def _y_of(rate: float) -> float:
    return round(_BOTTOM - rate * (_BOTTOM - _TOP), 1)


def _label(text: str, x: float, y: float, earlier: Sequence[Mark]) -> tuple[str, float, float]:
    """A place near the point that no earlier label has. In a crowd, the text is dropped."""
    width = len(text) * _LETTER
    for top in (y + _LINE, y - _LINE / 2, y + 2 * _LINE):
        for start in (x + 8, x - 8 - width):
            inside = _LEFT <= start <= _RIGHT + 20 - width and _TOP <= top <= _BOTTOM
            clear = all(
                abs(mark.label_y - top) >= _LINE
                or not -width < start - mark.label_x < len(mark.label) * _LETTER
                for mark in earlier
            )
            if inside and clear:
                return text, round(start, 1), round(top, 1)
    return "", x, y
