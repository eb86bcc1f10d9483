"""The tree of a suite. Only the rows in view are drawn, so any number of cases stays quick."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple, TypeAlias

from textual import on
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message

from llmeval_tui.core.api.trying import Pair
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.suite.schema import Configuration
from llmeval_tui.core.suite.suite import Case, Suite
from llmeval_tui.tui.background import Latest
from llmeval_tui.tui.keys import bind
from llmeval_tui.tui.text import MUTED, mark, one_line, shown
from llmeval_tui.tui.widgets.line_table import Column, LineTable

_ROW_ID = re.compile(r"row-[0-9a-f]{12}(-\d+)?")
"""Made from a row's content, so it tells a reader less than the input does."""


class CheckOf(NamedTuple):
    case: Case
    place: int


Section: TypeAlias = Literal["files", "configurations", "cases"]
Item: TypeAlias = Section | Path | Configuration | Case | CheckOf


class Outline(LineTable):
    """It also holds the pair at hand: the case last visited, and the chosen configuration."""

    BINDINGS: ClassVar[list[BindingType]] = [
        bind(
            "suite.select",
            "enter,space",
            "select",
            "Open or choose",
            "Show a case's checks, choose a configuration, or edit a check",
            show=False,
        ),
        Binding("right", "unfold(True)", "Unfold", show=False, id="suite.unfold"),
        Binding("left", "unfold(False)", "Fold", show=False, id="suite.fold"),
    ]

    @dataclass
    class Moved(Message):
        """The item under the cursor has changed, or the pair has."""

    def __init__(self) -> None:
        super().__init__()
        self.pair: Pair | None = None
        self.filter = ""
        self.files: Sequence[Path] = ()
        """The prompts and included files, from the suite's folder."""
        self._rows: list[Item] = []
        self._heading = ""
        self._cases: Sequence[Case] = ()
        """Those that the filter leaves."""
        self._search = Latest(self)
        self._folded: set[Section] = set()
        self._unfolded_cases: set[str] = set()

    @property
    def item(self) -> Item | None:
        return self._rows[self.row] if self._rows else None

    def show_suite(self, suite: Suite) -> None:
        """The pair and the cursor stay where they are, as far as the new suite allows."""
        if self.pair and self.pair.suite is suite:
            return
        case_id = self.pair.case.id if self.pair else None
        configuration_id = self.pair.configuration.id if self.pair else None
        configurations = suite.configurations
        self.pair = Pair(
            suite,
            next((case for case in suite.cases if case.id == case_id), suite.cases[0]),
            next((c for c in configurations if c.id == configuration_id), configurations[0]),
        )
        self._list_cases(to_first=False)

    def narrow(self, text: str) -> None:
        """To the cases that have `text` in their id, tags or input."""
        self.filter = text
        self._list_cases(to_first=True)

    def visit(self, case_id: str) -> None:
        if self.pair and (cases := [c for c in self.pair.suite.cases if c.id == case_id]):
            self.pair = Pair(self.pair.suite, cases[0], self.pair.configuration)
            with self.prevent(self.Highlighted):
                self._go_to(cases)
            self.post_message(self.Moved())

    def next_configuration(self) -> None:
        if self.pair:
            every = self.pair.suite.configurations
            self._choose(every[(every.index(self.pair.configuration) + 1) % len(every)])

    def action_unfold(self, unfolded: bool) -> None:
        match self.item:
            case str(section):
                (self._folded.discard if unfolded else self._folded.add)(section)
                self._rebuild()
            case Case() as case if unfolded != (case.id in self._unfolded_cases):
                self._unfolded_cases ^= {case.id}
                checks, below = _checks_of(case), self.row + 1
                if unfolded:
                    self._rows[below:below] = checks
                else:
                    del self._rows[below : below + len(checks)]
                self._show_rows()
            case CheckOf(_, place) if not unfolded:
                self.row -= place + 1
                self.action_unfold(False)

    @on(LineTable.Selected)
    def _selected(self, event: LineTable.Selected) -> None:
        match self.item:
            case Configuration() as configuration:
                self._choose(configuration)
            case str(section):
                self.action_unfold(section in self._folded)
            case Case() as case:
                self.action_unfold(case.id not in self._unfolded_cases)
            case _:
                return
        event.stop()

    def watch_row(self, before: int, row: int) -> None:
        super().watch_row(before, row)
        self._follow_cursor()

    def _follow_cursor(self) -> None:
        match self.item:
            case (Case() as case) | CheckOf(case) if self.pair:
                self.pair = Pair(self.pair.suite, case, self.pair.configuration)
        self.post_message(self.Moved())

    def _choose(self, configuration: Configuration) -> None:
        if self.pair:
            self.pair = Pair(self.pair.suite, self.pair.case, configuration)
            self.refresh()
            self.post_message(self.Moved())

    def _go_to(self, wanted: Sequence[Item]) -> None:
        """To the first of these that is listed."""
        for item in wanted:
            kind, name = type(item), name_of(item)
            for index, row in enumerate(self._rows):
                if type(row) is kind and name_of(row) == name:
                    self.row = index
                    return

    def _list_cases(self, *, to_first: bool) -> None:
        def take(cases: Sequence[Case]) -> None:
            self._cases = cases
            self._rebuild()
            if to_first:
                self._go_to(cases[:1])

        every, text = self.pair.suite.cases if self.pair else (), self.filter.casefold()
        self._search.drop()
        if text:
            self._search.ask((id(every), text), partial(_matching, every, text), take)
        else:
            take(every)

    def _rebuild(self) -> None:
        if self.pair is None:
            return
        pair, item = self.pair, self.item
        suite = pair.suite
        self._rows = list(self._items(suite))
        trials = len(suite.cases) * len(suite.configurations) * suite.settings.run.repeats
        self._heading = f"{counted(trials, 'trial')} in a run"
        with self.prevent(self.Highlighted):
            self._show_rows()
            self._go_to([item or pair.case, pair.case])
        self.border_title = one_line(suite.id)
        self.border_subtitle = one_line(f"/{self.filter}", 20) if self.filter else None
        self._follow_cursor()

    def _show_rows(self) -> None:
        self.show([Column(self._heading, 10, grows=True)], len(self._rows), self._cells_at)

    def _items(self, suite: Suite) -> Iterator[Item]:
        if self.files:
            yield "files"
            yield from () if "files" in self._folded else self.files
        yield "configurations"
        if "configurations" not in self._folded:
            yield from suite.configurations
        yield "cases"
        for case in () if "cases" in self._folded else self._cases:
            yield case
            if case.id in self._unfolded_cases:
                yield from _checks_of(case)

    def _cells_at(self, index: int) -> list[Content]:
        return [self._label(self._rows[index], self.pair)] if self.pair else []

    def _label(self, item: Item, pair: Pair) -> Content:
        match item:
            case Path():
                return _muted("    ") + one_line(item.as_posix())
            case Configuration():
                chosen = item.id == pair.configuration.id
                sign = shown("  ● ", "$text-primary") if chosen else _muted("  ○ ")
                return sign + one_line(item.id)
            case Case():
                lead = mark("critical") + " " if item.critical else Content("  ")
                name = item.input if item.input and _ROW_ID.fullmatch(item.id) else item.id
                return lead + _arrow(item.id in self._unfolded_cases) + one_line(name)
            case CheckOf(case, place):
                branch = "└" if place == len(case.checks) - 1 else "├"
                return _muted(f"    {branch} ") + one_line(case.checks[place].id)
        total = f"{len(self.files if item == 'files' else getattr(pair.suite, item)):,}"
        if item == "cases" and self.filter:
            total = f"{len(self._cases):,} of {total}"
        return _arrow(item not in self._folded) + shown(item.title(), "bold") + _muted(f" {total}")


def _checks_of(case: Case) -> list[CheckOf]:
    return [CheckOf(case, place) for place in range(len(case.checks))]


def _matching(cases: Sequence[Case], text: str) -> Sequence[Case]:
    return [case for case in cases if text in f"{case.id} {case.tags} {case.input}".casefold()]


def name_of(item: Item) -> object:
    """What an item is known by from one version of the suite to the next."""
    if isinstance(item, CheckOf):
        return item.case.id, item.place
    return item if isinstance(item, str | Path) else item.id


def _arrow(unfolded: bool) -> Content:
    return _muted("▾ " if unfolded else "▸ ")


def _muted(text: str) -> Content:
    return shown(text, MUTED)
