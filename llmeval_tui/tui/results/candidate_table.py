"""The configurations side by side, led by their pass rates."""

from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from textual import on
from textual.binding import BindingType
from textual.content import Content

from llmeval_tui.core.analysis import figures, metrics
from llmeval_tui.core.analysis.candidates import Candidate
from llmeval_tui.core.analysis.metrics import Metric
from llmeval_tui.core.analysis.report import Report
from llmeval_tui.core.reports.json_results import simulated_ids
from llmeval_tui.tui.keys import bind
from llmeval_tui.tui.text import MUTED, colour_of, mark, one_line, shown
from llmeval_tui.tui.widgets.intervals import interval_bar
from llmeval_tui.tui.widgets.line_table import Column, LineTable

_BAR_WIDTHS = (10, 120)
_WIDEST_NAME = 40


def _cell(metric: Metric, candidate: Candidate) -> Content:
    value = metric.of(candidate)
    if value is None:
        # Where most candidates have none, it does not apply to this one.
        return shown("" if None in metric.usual else figures.UNKNOWN, MUTED)
    return shown(metric.cell(candidate), "$text-warning" if value and metric.warns else "")


def status_mark(report: Report, candidate: Candidate) -> Content:
    if report.is_selected(candidate.configuration_id):
        return mark("selected")
    return mark(candidate.gate.status)


class CandidateTable(LineTable):
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("results.sort", "o", "sort", "Sort", "Sort by the next column"),
        bind(
            "results.reverse", "O", "reverse", "Reverse the order", "Sort the other way", show=False
        ),
    ]

    def __init__(self, report: Report) -> None:
        super().__init__(frozen=1)
        self.add_class("pane")
        self._report = report
        self._order: Sequence[Candidate] = ()
        self._titles: list[str] = []
        self._highest_first: set[str] = set()
        self._sorted_by: str | None = None
        self._reversed = False

    @property
    def candidate(self) -> Candidate | None:
        return self._order[self.row] if self._order else None

    def tabulate(self, report: Report) -> None:
        """A figure unknown for all gets no column. The cursor follows its configuration."""
        at, self._report = self.candidate, report
        others = list(metrics.columns(report.info, report.candidates, "app"))
        unknown = [f for f in others if all(f.of(c) is None for c in report.candidates)]
        wanted = [metrics.PASS_RATE, *(figure for figure in others if figure not in unknown)]
        self._order = self._sorted(wanted)
        self._highest_first = {figure.heading for figure in wanted if figure.highest_first}
        self._titles = ["Configuration", *(figure.heading for figure in wanted)]
        rows = [
            [self._label(c), self._rate(c), *(_cell(figure, c) for figure in wanted[1:])]
            for c in self._order
        ]
        columns = [self._column(n, [row[n] for row in rows]) for n in range(len(self._titles))]
        room = self.size.width - 3 - sum(column.width + 2 for column in columns)
        if room >= _BAR_WIDTHS[0] and not any(c.only_measured for c in self._order):
            width = min(room, _BAR_WIDTHS[1])
            self._titles.insert(2, "Pass")
            columns.insert(2, Column("0 to 100%", width))
            for row, candidate in zip(rows, self._order, strict=True):
                row.insert(2, self._bar(candidate, width))
        columns[0] = replace(columns[0], grows=True)
        self.show(columns, len(rows), rows.__getitem__)
        self.border_title = "Configurations" + (" · simulated" if report.info.simulated else "")
        notes = [f"unknown: {', '.join(f.heading.lower() for f in unknown)}"] if unknown else []
        notes.append("→ more columns" if room < -3 else "enter opens failures")
        self.border_subtitle = " · ".join(notes)
        if at:
            self.row = [c.configuration_id for c in self._order].index(at.configuration_id)

    def on_resize(self) -> None:
        self.tabulate(self._report)

    def action_sort(self) -> None:
        choices = [None, *dict.fromkeys([*self._titles[1:], self._titles[0]])]
        at = choices.index(self._sorted_by) if self._sorted_by in choices else 0
        self._sorted_by, self._reversed = choices[(at + 1) % len(choices)], False
        self.tabulate(self._report)

    def action_reverse(self) -> None:
        self._sorted_by, self._reversed = self._sorted_by or "Pass", not self._reversed
        self.tabulate(self._report)

    @on(LineTable.HeaderClicked)
    def _sort_by_header(self, event: LineTable.HeaderClicked) -> None:
        title = self._titles[event.column]
        self._sorted_by, self._reversed = title, title == self._sorted_by and not self._reversed
        self.tabulate(self._report)

    def _sorted(self, among: Sequence[Metric]) -> list[Candidate]:
        """Unknown values come last either way."""
        order = self._report.ranked()
        if self._sorted_by == "Configuration":
            return sorted(order, key=lambda c: c.configuration_id, reverse=self._reversed)
        if figure := next((f for f in among if f.heading == self._sorted_by), None):
            sign, value = -1 if figure.highest_first != self._reversed else 1, figure.of
            order.sort(key=lambda c: (value(c) is None, sign * (value(c) or 0)))
        return order

    def _column(self, index: int, cells: Sequence[Content]) -> Column:
        name = self._titles[index]
        title = "Pass rate (95%)" if name == "Pass" else name
        if name == self._sorted_by:
            title += " ▼" if (name in self._highest_first) != self._reversed else " ▲"
        width = max([len(title), *(cell.cell_length for cell in cells)])
        return Column(title, width, align="left" if index < 2 else "right")

    def _label(self, candidate: Candidate) -> Content:
        report, name = self._report, candidate.configuration_id
        style = "bold" if report.is_selected(name) else ""
        text = one_line(name, min(_WIDEST_NAME, max(14, self.size.width // 4)), style)
        simulated = simulated_ids(report.info)
        if name in simulated and len(simulated) < len(report.candidates):
            text += shown(" simulated", "$text-warning")
        return status_mark(report, candidate) + " " + text

    def _rate(self, candidate: Candidate) -> Content:
        if candidate.pass_rate is None:
            return shown(candidate.shown_rate[0], MUTED)
        rate = shown(f"{figures.rate(candidate.pass_rate):>5} ", "bold")
        return rate + shown(f"[{figures.interval(candidate.pass_interval)}]", MUTED)

    def _bar(self, candidate: Candidate, width: int) -> Content:
        if candidate.pass_rate is None:
            return Content()
        (low, high), gate = candidate.pass_interval, self._report.info.gate
        return interval_bar(
            low,
            candidate.pass_rate,
            high,
            width,
            mark_at=gate.min_pass_rate if gate and 0 < gate.min_pass_rate < 1 else None,
            colour=colour_of(candidate.gate.status),
        )
