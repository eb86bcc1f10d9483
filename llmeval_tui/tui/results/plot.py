"""Pass rate against cost or latency, drawn in characters."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import ClassVar

from rich.cells import cell_len
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content
from textual.widget import Widget

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.breakdown import Point, frontier
from llmeval_tui.core.analysis.metrics import AXES
from llmeval_tui.core.analysis.report import Report
from llmeval_tui.core.api.runs import OpenRun
from llmeval_tui.core.reports import plot as page
from llmeval_tui.tui.keys import bind
from llmeval_tui.tui.results.view import View
from llmeval_tui.tui.text import MUTED, one_line, shown
from llmeval_tui.tui.widgets.reader import wrapped

_FAINT, _BEST = "$foreground 30%", "$text-success"
_LEFT = 5
"""The column of the vertical axis, after its labels."""
_LEGEND = "★ selected  ● frontier  ○ beaten on both  │ 95% interval"


class Plot(Widget, can_focus=True):
    ALLOW_SELECT = False
    BINDINGS: ClassVar[list[BindingType]] = [
        bind(
            "results.axis",
            "x",
            "switch_axis",
            "Cost/latency",
            "Plot the pass rate against the other one",
        )
    ]

    def __init__(self, report: Report) -> None:
        super().__init__(classes="pane")
        self._report = report
        self._chosen: str | None = None
        self.border_subtitle = "x or a click switches the axis"

    @property
    def has_points(self) -> bool:
        return bool(page.plots(self._report.candidates))

    @property
    def _axis(self) -> str:
        """The user's choice, or else the objective's axis if there is anything on it."""
        axes = sorted(AXES, key=lambda axis: AXES[axis].objective != self._report.info.objective)
        drawable = (axis for axis in axes if page.plot(self._report.candidates, axis))
        return self._chosen or next(drawable, axes[0])

    def plot(self, report: Report) -> None:
        self._report = report
        simulated = " · simulated" if report.info.simulated else ""
        self.border_title = f"Pass rate against {self._axis}{simulated}"
        self.refresh()

    def render(self) -> Content:
        return Content("\n").join(draw(self._report, self._axis, *self.size))

    def on_click(self) -> None:
        self.action_switch_axis()

    def action_switch_axis(self) -> None:
        self._chosen = dict(pairwise([*AXES, *AXES]))[self._axis]
        self.plot(self._report)


class PlotView(View):
    NAME = "plot"

    def __init__(self, opened: OpenRun) -> None:
        super().__init__(opened)
        self._plot = Plot(opened.report)

    def compose(self) -> ComposeResult:
        yield self._plot

    def main_widget(self) -> Widget:
        return self._plot

    def draw(self) -> None:
        self._plot.plot(self.opened.report)


def draw(report: Report, axis: str, width: int, height: int) -> Iterator[Content]:
    points = frontier(report.candidates, axis)
    known = {point.configuration_id for point in points}
    unknown = [c.configuration_id for c in report.candidates if c.configuration_id not in known]
    note = f"Not plotted, for an unknown {axis} or pass rate: {figures.names(unknown)}."
    notes = list(wrapped(note, width, "$text-warning")) if unknown else []
    layout = page.plot(report.candidates, axis)
    rows = height - len(notes) - 4
    if layout is None:
        how = " Give each one `prices` in the suite." if axis == "cost" and unknown else ""
        yield from wrapped(f"A plot needs two configurations with a {axis} to compare.{how}", width)
    elif rows >= 3 and width >= 30:
        yield from _Drawing(report, layout, points, width, rows).lines()
        yield shown(layout.axis.center(width), MUTED)
        yield shown(_LEGEND.center(width), MUTED).truncate(width)
    yield from notes


class _Drawing:
    """The horizontal scale is that of the HTML page. The vertical one starts near the intervals."""

    def __init__(
        self, report: Report, layout: page.Plot, points: list[Point], width: int, rows: int
    ) -> None:
        self._report, self._layout, self._width, self._rows = report, layout, width, rows
        self._intervals = {c.configuration_id: c.pass_interval for c in report.candidates}
        self._placed = [(p, self._x(m.x)) for p, m in zip(points, layout.marks, strict=True)]
        lowest = min(self._intervals[point.configuration_id][0] for point in points)
        self._floor = min(0.8, math.floor(lowest * 5) / 5)
        self._cells = [[(" ", "")] * width for _ in range(rows + 2)]
        self._taken: set[tuple[int, int]] = set()

    def lines(self) -> Iterator[Content]:
        self._axes()
        self._frontier()
        for point, x in self._placed:
            low, high = self._intervals[point.configuration_id]
            for y in range(self._y(high), self._y(low) + 1):
                self._cells[y][x] = ("│", "$primary 60%")
        spots: dict[tuple[int, int], list[Point]] = {}
        for point, x in sorted(self._placed, key=lambda placed: self._look(placed[0])):
            spots.setdefault((x, self._y(point.pass_rate)), []).append(point)
        for (x, y), points in spots.items():
            self._write(x, y, *self._look(points[0])[1:])
        for (x, y), points in spots.items():
            self._label(x, y, points)
        return (Content.assemble(*row).simplify() for row in self._cells)

    def _look(self, point: Point) -> tuple[int, str, str]:
        """Its precedence where there is not room for all, its symbol and its style."""
        if self._report.is_selected(point.configuration_id):
            return 0, "★", f"bold {_BEST}"
        return (1, "●", "$text-primary") if point.on_frontier else (2, "○", MUTED)

    def _axes(self) -> None:
        for y in range(self._rows):
            self._write(_LEFT, y, "│", _FAINT)
        for x in range(_LEFT, self._width):
            self._write(x, self._rows, "└" if x == _LEFT else "─", _FAINT)
        parts = 4 if self._rows >= 9 else 2
        for part in range(parts + 1):
            rate = self._floor + (1 - self._floor) * part / parts
            self._write(0, self._y(rate), f"{rate:>4.0%}", MUTED)
            self._write(_LEFT, self._y(rate), "┤", _FAINT)
        for at, text in self._layout.x_ticks:
            x = self._x(at)
            start = min(x - len(text) // 2, self._width - len(text))
            if self._is_free(start - 1, self._rows + 1, len(text) + 1):
                self._write(x, self._rows, "┬", _FAINT)
                self._write(start, self._rows + 1, text, MUTED)

    def _frontier(self) -> None:
        """Steps, because nothing lies between two configurations."""
        best = [(x, self._y(point.pass_rate)) for point, x in self._placed if point.on_frontier]
        for (x0, y0), (x1, y1) in pairwise(best):
            for x in range(x0, x1 + 1):
                self._cells[y0][x] = ("╌", "$primary 60%")
            for y in range(y1, y0):
                self._cells[y][x1] = ("╎", "$primary 60%")

    def _label(self, x: int, y: int, points: list[Point]) -> None:
        """Beside the point if there is room. In a crowd, it goes without."""
        text = one_line(points[0].configuration_id, 24).plain
        text += f" {figures.rate(points[0].pass_rate)}"
        if len(points) > 1:
            others = one_line(points[1].configuration_id, 24).plain
            text += f", {others}" if len(points) == 2 else f" and {len(points) - 1} more"
        size = cell_len(text) + 2
        for row in (y, y - 1, y + 1):
            for start in (x + 1, x - size):
                if start > _LEFT and row < self._rows and self._is_free(start, row, size):
                    self._write(start, row, f" {text} ", self._look(points[0])[2])
                    return

    def _is_free(self, x: int, y: int, size: int) -> bool:
        inside = y >= 0 and x + size <= self._width
        return inside and self._taken.isdisjoint((x + n, y) for n in range(size))

    def _write(self, x: int, y: int, text: str, style: str) -> None:
        """The text goes in its first cell whole, so that wide characters keep the row in line."""
        size = cell_len(text)
        self._cells[y][x : x + size] = [(text, style), *[("", "")] * (size - 1)]
        self._taken.update((x + n, y) for n in range(size))

    def _x(self, at: float) -> int:
        share = (at - self._layout.left) / (self._layout.right - self._layout.left)
        return _LEFT + 1 + round(share * (self._width - _LEFT - 3))

    def _y(self, rate: float) -> int:
        return round((1 - rate) / (1 - self._floor) * (self._rows - 1))
