"""Narrowing a run to the cases worth a look."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeAlias

from llmeval_tui.core.analysis.results import CaseCounts, ConfigurationResults
from llmeval_tui.core.api.runs import OpenRun
from llmeval_tui.core.model.columns import column
from llmeval_tui.core.model.trial import CaseRow, TrialRow

_Test: TypeAlias = Callable[[Sequence[CaseCounts]], bool]

STATUSES: Mapping[str, _Test] = {
    "failed": lambda tallies: any(tally.failed for tally in tallies),
    "errored": lambda tallies: any(tally.errors for tally in tallies),
    "flaky": lambda tallies: any(tally.passed and tally.failed for tally in tallies),
    "differing": lambda tallies: (
        len({t.passed / (t.passed + t.failed) for t in tallies if t.passed or t.failed}) > 1
    ),
}
"""Each is given a case's tally under every configuration."""


class Group(NamedTuple):
    """The cases with one tag or of one complexity."""

    kind: str
    name: str

    def holds(self, case: CaseRow) -> bool:
        return self.name in case.tags if self.kind == "tag" else self.name == case.complexity


@dataclass(frozen=True, slots=True)
class CaseFilter:
    text: str = ""
    status: str | None = None
    group: Group | None = None
    check: str | None = None
    """A check that failed or broke in some trial of the case."""


class CaseIndex:
    """A run's trials by case. Each part is worked out on first use, so use it in a thread."""

    def __init__(self, opened: OpenRun) -> None:
        self.opened = opened
        self._searched: tuple[str, set[str]] = ("", set())

    @cached_property
    def trials(self) -> Mapping[str, Sequence[TrialRow]]:
        trials = defaultdict(list)
        for row in self.opened.table.rows:
            trials[row.case_id].append(row)
        return dict(trials)

    @cached_property
    def _cases(self) -> list[CaseRow]:
        """A list is quick to search, which the screen does to keep its cursor on a case."""
        return list(self.opened.table.cases)

    @cached_property
    def groups(self) -> list[Group]:
        cases = self._cases
        groups = [Group("tag", tag) for tag in sorted({tag for case in cases for tag in case.tags})]
        if len(complexities := {case.complexity for case in cases}) > 1:
            groups += [Group("complexity", name) for name in sorted(complexities)]
        return groups

    @cached_property
    def checks(self) -> list[str]:
        marks = set(column(self.opened.table.rows, "checks"))
        return sorted({check.id for checks in marks for check in checks})

    @cached_property
    def _sides(self) -> list[ConfigurationResults]:
        return ConfigurationResults.each(self.opened.table)

    def matching(self, wanted: CaseFilter) -> Sequence[CaseRow]:
        cases = self._cases
        if wanted.group:
            cases = list(filter(wanted.group.holds, cases))
        if wanted.status:
            test = STATUSES[wanted.status]
            sides = [side.tallies for side in self._sides]
            cases = [c for c in cases if test([each[c.id] for each in sides if c.id in each])]
        if wanted.check:
            cases = [case for case in cases if self._missed(case.id, wanted.check)]
        if wanted.text:
            found = self._containing(wanted.text)
            cases = [case for case in cases if case.id in found]
        return cases

    def _missed(self, case_id: str, check_id: str) -> bool:
        return any(
            check.id == check_id and check.status in ("failed", "error")
            for row in self.trials.get(case_id, ())
            for check in row.checks
        )

    def _containing(self, text: str) -> set[str]:
        searched, found = self._searched
        if searched != text:
            found = self.opened.run.cases_containing(text)
            self._searched = text, found
        return found
