"""Every case against every configuration, with a preview of the trial under the cursor."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Select

from llmeval_tui.core.api.runs import OpenRun
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.model.trial import CaseRow, TrialKey, TrialRow
from llmeval_tui.tui.keys import bind
from llmeval_tui.tui.results.case_filter import STATUSES, CaseFilter, CaseIndex, Group
from llmeval_tui.tui.results.filter_bar import FilterBar
from llmeval_tui.tui.results.view import View
from llmeval_tui.tui.text import fitted, mark, one_line, tell
from llmeval_tui.tui.widgets.line_table import Column, LineTable
from llmeval_tui.tui.widgets.trial_screen import TrialScreen
from llmeval_tui.tui.widgets.trial_view import TrialView
from llmeval_tui.tui.wording import case_input, case_name, faults

_MOST_MARKS = 8
_LEAST_INPUT = 14
_WORST_FIRST = ("failed", "error", "passed")


@dataclass(frozen=True, slots=True)
class _Found:
    index: CaseIndex
    cases: Sequence[CaseRow]
    keys: Sequence[TrialKey]
    """Of those cases' trials, so that the next one is the same case under another configuration."""
    groups: Sequence[Group]
    checks: Sequence[str]
    case_width: int


def _find(index: CaseIndex, wanted: CaseFilter) -> _Found:
    cases = index.matching(wanted)
    keys = [row.key for case in cases for row in index.trials.get(case.id, ())]
    width = max((len(case.id) + 2 * case.critical for case in cases), default=0)
    return _Found(index, cases, keys, index.groups, index.checks, min(28, max(8, width)))


class CasesView(View):
    NAME = "cases"
    BINDINGS: ClassVar[list[BindingType]] = [
        bind(
            "results.status",
            "f",
            "next_status",
            "Status",
            "Show only failed, errored, flaky or differing cases, in turn",
        ),
        bind(
            "results.tag",
            "t",
            "choose('group')",
            "Filter by tag",
            "Show only the cases with one tag or complexity",
            show=False,
        ),
        bind(
            "results.check",
            "x",
            "choose('check')",
            "Filter by check",
            "Show only the cases that failed one check",
            show=False,
        ),
        bind("results.clear", "escape", "clear", "Clear", "Show every case again"),
    ]

    def __init__(self, opened: OpenRun) -> None:
        super().__init__(opened)
        self._filters = FilterBar()
        self._grid = LineTable(frozen=1, by_cell=True, id="grid").add_class("pane")
        self._grid.border_title = "Cases"
        self._preview = TrialView(classes="pane")
        self._index = CaseIndex(opened)
        self._found: _Found | None = None
        self._names = [configuration.id for configuration in opened.info.configurations]

    def compose(self) -> ComposeResult:
        yield self._filters
        yield Container(self._grid, self._preview, classes="with-preview")

    def main_widget(self) -> Widget:
        return self._grid

    def highlighted(self) -> TrialKey | None:
        """Of a cell's repeats, the first that went worst."""
        if not (case := self._case()) or not self._names:
            return None
        name = self._names[self._grid.column - 1]
        rows = self._trials(case, name)
        worst = min(rows, key=lambda row: _WORST_FIRST.index(row.status), default=None)
        return worst.key if worst else TrialKey(case.id, name)

    def draw(self) -> None:
        if self._index.opened is not self.opened:
            self._index = CaseIndex(self.opened)
        wanted = self._filters.wanted
        if wanted.text:
            self._grid.border_subtitle = "searching…"
        self.latest.ask(wanted, partial(_find, self._index, wanted), self._fill)
        self.refresh_bindings()

    def narrow_to(self, wanted: CaseFilter) -> None:
        self._filters.want(wanted)
        self.draw()

    def search(self) -> None:
        self._filters.text.focus()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "clear":
            return self._filters.wanted != CaseFilter() and not self._filters.has_focus_within
        return True

    def action_clear(self) -> None:
        self.narrow_to(CaseFilter())

    def action_next_status(self) -> None:
        wanted, statuses = self._filters.wanted, [None, *STATUSES, None]
        self.narrow_to(replace(wanted, status=statuses[statuses.index(wanted.status) + 1]))

    def action_choose(self, what: str) -> None:
        select: Select[Group] | Select[str] = (
            self._filters.group if what == "group" else self._filters.check
        )
        if self._found and not (self._found.groups if what == "group" else self._found.checks):
            tell(self, f"This run has no {'tags' if what == 'group' else 'checks'} to filter by.")
        else:
            select.focus()
            select.action_show_overlay()

    @on(FilterBar.Changed)
    def _filter(self, event: FilterBar.Changed) -> None:
        self.draw()
        if event.settled and self._filters.has_focus_within:
            self._grid.focus()

    @on(LineTable.Highlighted)
    def _preview_trial(self) -> None:
        if key := self.highlighted():
            self._preview.open(self.opened.run, key)
        else:
            self._preview.say("No case to show.")

    @on(LineTable.Selected)
    def _open(self) -> None:
        key, keys = self.highlighted(), self._found.keys if self._found else ()
        if key in keys:
            self.app.push_screen(TrialScreen(self.opened.run, keys, keys.index(key)))
        else:
            tell(self, "This trial has no result yet.")

    def _fill(self, found: _Found) -> None:
        at, self._found = self._case(), found
        self._filters.offer(found.groups, found.checks)
        case = Column("Case", found.case_width + _LEAST_INPUT, grows=True)
        columns = [Column(name, min(20, max(12, len(name)))) for name in self._names]
        self._grid.show([case, *columns], len(found.cases), self._cells)
        if at != self._case():
            self._grid.row = found.cases.index(at) if at in found.cases else 0
        total = counted(len(found.index.opened.table.cases), "case")
        if self._filters.wanted == CaseFilter():
            self._grid.border_subtitle = total
        else:
            self._grid.border_subtitle = f"{len(found.cases):,} of {total} · esc shows all"
        self._preview_trial()

    def _case(self) -> CaseRow | None:
        return self._found.cases[self._grid.row] if self._found and self._grid.count else None

    def _trials(self, case: CaseRow, configuration_id: str) -> list[TrialRow]:
        rows = self._found.index.trials.get(case.id, ()) if self._found else ()
        return [row for row in rows if row.configuration_id == configuration_id]

    def _cells(self, index: int) -> list[Content]:
        assert self._found
        case, repeats = self._found.cases[index], self.opened.info.repeats
        width = self._found.case_width
        name = fitted(case_name(case.id, case.critical), width).pad_right(2)
        name += case_input(self.opened.run, case.id)
        return [name, *(_cell(self._trials(case, side), repeats) for side in self._names)]


def _cell(rows: Sequence[TrialRow], repeats: int | None) -> Content:
    if not rows:
        return mark("pending", "not run" if repeats else "no trace")
    statuses = [row.status for row in rows] + ["pending"] * ((repeats or 0) - len(rows))
    if len(statuses) == 1:
        [row] = rows
        label = "" if row.status == "passed" else ", ".join(faults(row)) or row.status
        return mark(row.status, one_line(label).plain)
    counts = Counter(statuses)
    if len(statuses) <= _MOST_MARKS:
        marks = Content().join(map(mark, statuses))
    else:
        marks = Content(" ").join(mark(status, f"{count:,}") for status, count in counts.items())
    return marks + " " + mark("flaky", "flaky") if counts["passed"] and counts["failed"] else marks
