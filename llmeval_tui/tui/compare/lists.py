"""The lists under the verdict: cases, regressions in groups, and differences by check and tag."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeAlias

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.widgets import Static

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.breakdown import (
    GroupDifference,
    differences_by_check,
    differences_by_tag,
)
from llmeval_tui.core.api.comparing import ComparedSide, ListedCase, LoadedComparison
from llmeval_tui.tui.background import Latest
from llmeval_tui.tui.compare.axes import reach_of
from llmeval_tui.tui.text import MUTED, colour_of, mark, one_line, shown
from llmeval_tui.tui.widgets.intervals import interval_bar
from llmeval_tui.tui.widgets.line_table import Column, LineTable
from llmeval_tui.tui.wording import case_input, case_name, faults

_Groups: TypeAlias = list[tuple[str, GroupDifference]]

_STATUSES = {
    "regressed": "failed",
    "fixed": "passed",
    "fell": "failed",
    "rose": "passed",
    "errored": "error",
    "pending": "pending",
}
DIRECTIONS = {
    "better": ("passed", "better"),
    "worse": ("failed", "worse"),
    "inconclusive": ("flaky", "unsure"),
}
_BAR = 13


def case_label(case: ListedCase) -> Content:
    return mark(_STATUSES.get(case.change, "not_evaluated"), case.change)


class ListPane(Vertical):
    """A table, or a note in its place while it has no rows."""

    def __init__(self, id: str) -> None:
        super().__init__(id=id, classes="pane")
        self.table = LineTable()
        self._note = Static(classes="note")

    def compose(self) -> ComposeResult:
        yield self._note
        yield self.table

    def note(self, text: str) -> None:
        """Shown only over an empty table, which stays so that it can keep the focus."""
        self._note.update(shown(text))
        self.set_class(not self.table.count, "-empty")


class CaseList(ListPane):
    cases: Sequence[ListedCase] = ()

    @property
    def case(self) -> ListedCase | None:
        return self.cases[self.table.row] if self.cases else None

    def show(self, loaded: LoadedComparison, cases: Sequence[ListedCase], if_none: str) -> None:
        """The cursor stays on its case as others arrive."""
        current, self.cases = self.case if self.table.row else None, cases
        result_width = 1 if loaded.a.info.repeats == loaded.b.info.repeats == 1 else 7
        columns = [
            Column("Change", 11),
            Column("Case", min(24, max((len(c.id) + 2 * c.critical for c in cases), default=4))),
            Column("Input", 10, grows=True),
            Column("A", result_width),
            Column("B", result_width),
            Column("What failed", 14, grows=True),
        ]
        self.table.show(columns, len(cases), lambda row: _case_cells(loaded, cases[row]))
        if current in cases:
            self.table.row = cases.index(current)
        self.note(if_none)


def _case_cells(loaded: LoadedComparison, case: ListedCase) -> list[Content]:
    sides = loaded.a, loaded.b
    a, b = ({f for row in side.rows.get(case.id, ()) for f in faults(row)} for side in sides)
    checks = one_line(", ".join([*sorted(a ^ b), *sorted(a & b)]), style=MUTED)
    name = case_name(case.id, case.critical)
    asked = case_input(loaded.b.run, case.id) or case_input(loaded.a.run, case.id)
    return [case_label(case), name, asked, *(_result(s, case.id) for s in sides), checks]


def _result(contender: ComparedSide, case_id: str) -> Content:
    tally = contender.side.tallies.get(case_id)
    if tally is None:
        return Content()
    if tally.unknown:
        status = "error" if tally.errors else "pending"
    else:
        status = (
            "flaky" if tally.passed and tally.failed else "failed" if tally.failed else "passed"
        )
    return mark(status, f"{tally.passed}/{tally.planned}" if tally.planned > 1 else "")


class RegressionList(ListPane):
    """Regressions in groups: by where the steps part, and by what failed."""

    def __init__(self, id: str, filled: Callable[[], None]) -> None:
        super().__init__(id)
        self._latest, self._filled = Latest(self), filled
        self._sides: object = None
        self.groups: Sequence[tuple[str, Sequence[ListedCase]]] = ()

    def show(self, loaded: LoadedComparison) -> None:
        def read() -> list[tuple[str, Sequence[ListedCase]]]:
            cases = {case.id: case for case in loaded.differing}
            lines = loaded.regressions().lines()
            return [(sentence, [cases[each] for each in ids]) for sentence, ids in lines]

        sides = [(c.info.id, c.side.configuration_id) for c in (loaded.a, loaded.b)]
        if sides != self._sides:
            self._sides = sides
            self._fill(())
        self._latest.ask(sides, read, self._fill)

    def _fill(self, groups: Sequence[tuple[str, Sequence[ListedCase]]]) -> None:
        self.groups = groups
        columns = [Column("Regressed cases", 20, grows=True)]
        self.table.show(columns, len(groups), lambda row: [one_line(groups[row][0])])
        self._filled()


class GroupList(ListPane):
    def __init__(self, id: str) -> None:
        super().__init__(id)
        self._latest = Latest(self, lambda error: self._clear(str(error)))
        self._sides: object = None

    def show(self, loaded: LoadedComparison) -> None:
        sides = [(c.info.id, c.side.configuration_id) for c in (loaded.a, loaded.b)]
        if sides != self._sides:
            self._sides = sides
            self._clear("Working…")
        self._latest.ask(sides, partial(_groups, loaded), partial(self._fill, loaded))

    def _clear(self, note: str) -> None:
        self.table.show((), 0, lambda _: ())
        self.note(note)

    def _fill(self, loaded: LoadedComparison, groups: _Groups) -> None:
        columns = [
            Column("Check or #tag", 13, grows=True),
            Column("Cases", 6, align="right"),
            Column("A", 5, align="right"),
            Column("B", 5, align="right"),
            Column("worse 0 better", _BAR + 1),
            Column("B is", 9),
        ]
        whole = loaded.comparison.method == "paired" and not (
            loaded.comparison.errored or loaded.comparison.pending
        )
        reach = reach_of(0, *(end for _, group in groups for end in group.estimate.interval))
        self.table.show(columns, len(groups), lambda row: _group_cells(*groups[row], reach, whole))
        self.note("No case is scored on both sides.")


def _groups(loaded: LoadedComparison) -> _Groups:
    """The largest loss first."""
    a, b = loaded.a.side, loaded.b.side
    groups = [(group.name, group) for group in differences_by_check(a, b)]
    groups += [(f"#{group.name}", group) for group in differences_by_tag(a, b)]
    return sorted(groups, key=lambda g: (g[1].a == g[1].b, g[1].b - g[1].a))


def _group_cells(name: str, group: GroupDifference, reach: float, whole: bool) -> list[Content]:
    """A group's interval allows for neither missing trials nor an early stop."""
    estimate = group.estimate
    status, word = DIRECTIONS[estimate.verdict] if whole else ("not_evaluated", "partial")
    low, high = estimate.interval
    bar = interval_bar(
        low,
        estimate.difference,
        high,
        _BAR,
        axis=(-reach, reach),
        mark_at=0,
        colour=colour_of(status),
    )
    rates = shown(figures.rate(group.a)), shown(figures.rate(group.b))
    return [one_line(name), shown(f"{group.cases:,}"), *rates, bar, mark(status, word)]
