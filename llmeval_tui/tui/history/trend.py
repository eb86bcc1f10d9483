"""A suite's pass rates and mean scores, run by run."""

import asyncio
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from textual import work
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.scores import ScoreSummary
from llmeval_tui.core.api.history import means_of
from llmeval_tui.core.api.runs import RunListing
from llmeval_tui.core.model.errors import LlmevalError
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.core.model.text import counted
from llmeval_tui.tui.text import MUTED, fitted, mark, one_line, shown
from llmeval_tui.tui.widgets.intervals import interval_bar
from llmeval_tui.tui.wording import revision, when

_RUNS_SHOWN = 8


class _Point(NamedTuple):
    run: RunListing
    value: float | None
    interval: tuple[float, float]
    figure: str
    unsure: bool
    """It has errors or missing scores, so the figure may yet change."""


class Trend(VerticalScroll):
    BORDER_TITLE = "Over time"

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self._chart = Static()
        self._info: RunInfo | None = None
        self._runs: Sequence[RunListing] = ()
        self._left_out = 0
        self._means: dict[tuple[str, int, int], dict[tuple[str, str], ScoreSummary]] = {}

    def compose(self) -> ComposeResult:
        yield self._chart

    def show(self, info: RunInfo, runs: Sequence[RunListing]) -> None:
        """The latest of `runs` are shown, unless the highlighted one is before them."""
        ids = [run.info.id for run in runs[:-_RUNS_SHOWN]]
        start = ids.index(info.id) if info.id in ids else len(ids)
        window = runs[start : start + _RUNS_SHOWN]
        if (info, window) != (self._info, self._runs):
            self._info, self._runs, self._left_out = info, window, len(runs) - len(window)
            self._draw()
            self._read_means()

    def on_resize(self) -> None:
        self._draw()

    @work(exclusive=True)
    async def _read_means(self) -> None:
        for run in self._runs:
            if _state(run) not in self._means and run.info.status != "running":
                with suppress(LlmevalError):  # It has been deleted meanwhile.
                    self._means[_state(run)] = await asyncio.to_thread(means_of, run)
                    self._draw()

    def _draw(self) -> None:
        if (info := self._info) is None:
            return
        others = f"{counted(self._left_out, 'more run')} · " if self._left_out else ""
        self.border_subtitle = f"{'simulated · ' if info.simulated else ''}{others}95% interval"
        lines = []
        for title, points in self._series(info):
            lines.append(title)
            lines += self._lines(points, info) or [shown("  no whole run is scored yet", MUTED)]
        self._chart.update(Content("\n").join(lines))

    def _series(self, info: RunInfo) -> Iterator[tuple[Content, list[_Point]]]:
        means = [(run, self._means.get(_state(run), {})) for run in self._runs]
        for name in (configuration.id for configuration in info.configurations):
            heading = one_line(name, style="bold")
            rates = [
                _Point(run, c.pass_rate, c.pass_interval, figures.rate(c.pass_rate), c.errors > 0)
                for run in self._runs
                if (c := run.counts.get(name)) and c.pass_rate is not None
            ]
            if rates or not any(c.only_measured for run in self._runs for c in run.counts.values()):
                yield heading + shown("  pass rate", MUTED), rates
            for check in info.scored_checks:
                points = [
                    _Point(run, s.mean, s.interval, s.shown_mean, s.missing > 0)
                    for run, summaries in means
                    if (s := summaries.get((name, check.id))) and s.scale == check.scale
                ]
                if points:
                    yield heading + "  " + one_line(f"mean {check.id}", style=MUTED), points

    def _lines(self, points: Sequence[_Point], highlighted: RunInfo) -> list[Content]:
        width = self.size.width
        names = [_name(point.run.info) for point in points]
        name_width = min(max(12, width // 3), max((name.cell_length for name in names), default=0))
        sizes = [f"of {point.run.cases:,}" for point in points]
        size_width = max(map(len, sizes), default=0)
        lines = []
        for point, name, size in zip(points, names, sizes, strict=True):
            info, (low, high) = point.run.info, point.interval
            head = shown("▸ " if info.id == highlighted.id else "  ", "$text-primary")
            head += fitted(name, name_width) + " "
            tail = shown(f"{point.figure:>6}", "bold")
            tail += mark("error") if point.unsure or info.status != "finished" else " "
            tail += shown(size.ljust(size_width), MUTED)
            room = width - head.cell_length - tail.cell_length - 1
            lines.append(head + interval_bar(low, point.value, high, room) + tail)
        return lines


def _name(info: RunInfo) -> Content:
    name = info.note or revision(info.revision)
    return one_line(name) if name else shown(when(info.created_at), MUTED)


def _state(run: RunListing) -> tuple[str, int, int]:
    """It changes when the run is resumed."""
    return run.info.id, run.done, run.errors
