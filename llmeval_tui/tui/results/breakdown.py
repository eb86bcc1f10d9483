"""Pass rates by tag, complexity and check."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from textual import on
from textual.app import ComposeResult
from textual.content import Content
from textual.message import Message
from textual.widget import Widget

from llmeval_tui.core.analysis import breakdown, figures
from llmeval_tui.core.analysis.breakdown import GroupRate
from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.api.runs import OpenRun
from llmeval_tui.tui.results.case_filter import CaseFilter, Group
from llmeval_tui.tui.results.view import View
from llmeval_tui.tui.text import MUTED, mark, one_line, shown
from llmeval_tui.tui.widgets.intervals import interval_bar
from llmeval_tui.tui.widgets.line_table import Column, LineTable

_RATES: Mapping[str, Callable[[ConfigurationResults], list[GroupRate]]] = {
    "tag": breakdown.rates_by_tag,
    "complexity": breakdown.rates_by_complexity,
    "check": breakdown.rates_by_check,
}
_FIGURES_WIDTH = 21


class _Line(NamedTuple):
    kind: str
    name: str
    rates: Mapping[str, GroupRate]
    """By configuration."""


class BreakdownView(View):
    NAME = "breakdown"

    @dataclass
    class Chosen(Message):
        wanted: CaseFilter

    def __init__(self, opened: OpenRun) -> None:
        super().__init__(opened)
        self._table = LineTable(frozen=2).add_class("pane")
        simulated = " · simulated" if opened.info.simulated else ""
        self._table.border_title = f"Pass rates, with 95% intervals{simulated}"
        self._table.border_subtitle = "enter shows the cases"
        self._lines: Sequence[_Line] = ()

    def compose(self) -> ComposeResult:
        yield self._table

    def main_widget(self) -> Widget:
        return self._table

    def draw(self) -> None:
        self.latest.ask(None, partial(_lines, self.opened), self._fill)

    def on_resize(self) -> None:
        self._fill(self._lines)

    @on(LineTable.Selected)
    def _choose(self, event: LineTable.Selected) -> None:
        kind, name, _ = self._lines[event.row]
        wanted = CaseFilter(check=name) if kind == "check" else CaseFilter(group=Group(kind, name))
        self.post_message(self.Chosen(wanted))

    def _fill(self, lines: Sequence[_Line]) -> None:
        at = self._lines[self._table.row][:2] if self._lines else None
        self._lines = lines
        names = [configuration.id for configuration in self.opened.info.configurations]
        kind_width = max([2, *(len(line.kind) for line in lines)])
        name_width = min(self.size.width // 4, max([4, *(len(line.name) for line in lines)]))
        room = self.size.width - 7 - kind_width - name_width
        bar = min(30, room // max(1, len(names)) - _FIGURES_WIDTH - 4)
        bar = bar if bar >= 8 else 0
        columns = [Column("By", kind_width), Column("Name", name_width)]
        columns += [Column(name, _FIGURES_WIDTH + (bar and bar + 2)) for name in names]

        def cells(index: int) -> list[Content]:
            kind, name, rates = lines[index]
            sides = (_cell(rates.get(side), bar) for side in names)
            return [shown(kind, MUTED), one_line(name), *sides]

        if any(candidate.only_measured for candidate in self.opened.report.candidates):
            self._table.border_title = "No pass rates: the checks only measure"
        self._table.show(columns, len(lines), cells)
        self._table.row = next((n for n, line in enumerate(lines) if line[:2] == at), 0)


def _lines(opened: OpenRun) -> list[_Line]:
    sides, lines = ConfigurationResults.each(opened.table), []
    for kind, rates_of in _RATES.items():
        groups: dict[str, dict[str, GroupRate]] = {}
        for side in sides:
            for rate in rates_of(side):
                groups.setdefault(rate.name, {})[side.configuration_id] = rate
        if kind != "complexity" or len(groups) > 1:
            lines += [_Line(kind, name, rates) for name, rates in groups.items()]
    return lines


def _cell(rate: GroupRate | None, bar_width: int) -> Content:
    if rate is None or rate.pass_rate is None:
        return shown("not scored", MUTED)
    low, high = rate.pass_interval
    parts = [interval_bar(low, rate.pass_rate, high, bar_width)] if bar_width else []
    parts.append(shown(f"{figures.rate(rate.pass_rate):>5}", "bold"))
    parts.append(shown(f"[{figures.interval(rate.pass_interval)}]".ljust(9), MUTED))
    counts = {"failed": rate.failed, "not_evaluated": rate.unscored}
    parts += [mark(status, f"{count:,}") for status, count in counts.items() if count]
    return Content(" ").join(parts)
