"""Running a race: which trials are still worth asking, as their results come in."""

import asyncio
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from llmeval_tui.core.analysis.evidence import weigh
from llmeval_tui.core.analysis.gate import GateTest, gate_of_run
from llmeval_tui.core.analysis.pairing import Pairing
from llmeval_tui.core.analysis.race import Schedule
from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.model.events import Progress
from llmeval_tui.core.model.race import Dropout, Race
from llmeval_tui.core.model.run import EarlyStop, RunInfo, RunTable
from llmeval_tui.core.model.trial import CaseRow, TrialKey, TrialRow, shared_units
from llmeval_tui.core.stats.differences import DifferenceEstimate, paired
from llmeval_tui.core.stats.pass_rate import groups_of
from llmeval_tui.core.stats.race import beaten
from llmeval_tui.core.stats.scores import paired_scores

_GATE_CHECKS = 100
"""How often a gate is tested in the course of one configuration's trials, at most."""


class Referee:
    """Weighs the cases in the order planned, whatever the order in which they finish.

    A configuration is out once it is surely beaten. What is left runs on until its gate is settled,
    and one that is out runs again only if the run's gate then still depends on it.
    """

    def __init__(self, info: RunInfo, cases: Sequence[CaseRow], stopped: Collection[str]) -> None:
        """`stopped` is kept up to date with those that cannot go on, which no look waits for."""
        self._info = replace(info, race=Race(), early_stop=None)
        self._cases, self._stopped, self._repeats = cases, stopped, info.repeats or 1
        self._units = shared_units(cases)
        self.schedule = Schedule(RunTable(info, cases, ()), self._units)
        ends = [look.after for look in self.schedule.looks]
        self._first_look = {c: bisect_right(ends, n) for n, c in enumerate(self.schedule.case_ids)}
        self._trials_before = Counter(list(self._first_look.values()) * self._repeats)
        self._landed_before: Counter[tuple[str, int]] = Counter()
        self._rows: dict[str, list[TrialRow]] = {each.id: [] for each in info.configurations}
        self._marks: Counter[tuple[str, str, str]] = Counter()
        self._landed: set[TrialKey] = set()
        self._looks_taken = 0
        self._may_drop: bool | None = None
        self._moved = asyncio.Event()
        self._untested = 0
        self.dropouts: dict[str, Dropout] = {}
        self.running = set(self._rows)
        """Those whose further trials are needed."""

    def wants(self, key: TrialKey, *, regardless: bool) -> bool:
        """`regardless` is for a trial that the gate waits on, however clear the race is."""
        return key not in self._landed and (regardless or key.configuration_id in self.running)

    async def wait_for_look(self, case_id: str) -> None:
        """Holds back a case beyond the next look, but only while that look may drop someone."""
        while self._is_racing and self._first_look[case_id] > self._looks_taken:
            if self._may_drop is None:
                self._may_drop = bool(self._beaten(hopeful=True))
            if not self._may_drop:
                return
            await self._moved.wait()

    def add(self, row: TrialRow) -> None:
        name = row.configuration_id
        self._landed.add(row.key)
        self._rows[name].append(row)
        self._marks[name, row.case_id, row.status] += 1
        self._landed_before[name, self._first_look[row.case_id]] += 1
        self._untested += 1
        if self._is_racing:
            self.take_looks()
        elif self._untested * _GATE_CHECKS >= self._size * max(1, len(self.running)):
            self.test_gates()

    def take_looks(self) -> None:
        """Those whose trials have all landed."""
        while self._is_racing and self._look_is_due():
            after = self.schedule.looks[self._looks_taken].after
            for name, rival in self._beaten(hopeful=False).items():
                self.dropouts[name] = Dropout(name, after, rival)
            self.running -= self.dropouts.keys()
            self._looks_taken, self._may_drop = self._looks_taken + 1, None
            self._moved.set()
            self._moved = asyncio.Event()
            self.test_gates()

    def test_gates(self) -> None:
        """Once the race is over, only an open gate keeps a configuration running."""
        if self._is_racing:
            return
        self._untested = 0
        gates = {side.configuration_id: GateTest(side).decide() for side in self._sides()}
        unfinished = {name for name, rows in self._rows.items() if len(rows) < self._size}
        unsettled = {name for name in unfinished if gates[name].status == "undecided"}
        if len(left := self._left) > 1:
            self.running = unfinished.intersection(left)
        else:
            self.running = unsettled.intersection(left)
        if not self.running and gate_of_run(self._info, [*gates.values()]).status == "undecided":
            self.running = unsettled

    def shown_in(self, progress: Progress) -> Progress:
        """With who dropped out, and a total that leaves out what is no longer needed."""
        each = progress.configurations
        return replace(
            progress,
            total=sum(c.total if c.id in self.running else c.done for c in each),
            configurations=tuple(replace(c, dropout=self.dropouts.get(c.id)) for c in each),
        )

    def race(self, calls_saved: int = 0) -> Race:
        return Race(dropouts=tuple(self.dropouts.values()), calls_saved=calls_saved)

    def early_stop(self, calls_saved: int) -> EarlyStop | None:
        """The figures that the reports of a race between two have always had."""
        if len(self._rows) != 2 or not (calls_saved and self.dropouts):
            return None
        evidence = weigh(Pairing(*self._sides()), 1)
        gap = evidence.estimate
        return EarlyStop(
            cases=evidence.cases,
            difference=gap.difference or 0,
            interval=gap.interval,
            p_value=gap.p_value,
            calls_saved=calls_saved,
        )

    @property
    def _size(self) -> int:
        return len(self._cases) * self._repeats

    @property
    def _left(self) -> list[str]:
        return [name for name in self._rows if name not in self.dropouts]

    @property
    def _is_racing(self) -> bool:
        several = len(self._rows) - len(self.dropouts) > 1
        return several and self._looks_taken < len(self.schedule.looks)

    def _look_is_due(self) -> bool:
        look, going = self._looks_taken, [n for n in self._left if n not in self._stopped]
        landed = (self._landed_before[name, look] for name in going)
        return bool(going) and all(count == self._trials_before[look] for count in landed)

    def _beaten(self, *, hopeful: bool) -> dict[str, str]:
        """At the next look. `hopeful` lets every unknown trial go the way that favours a drop."""
        look = self.schedule.looks[self._looks_taken]
        case_ids = self.schedule.case_ids[: look.after]
        worst = self._shares("passed", case_ids)
        best = {n: [1 - s for s in each] for n, each in self._shares("failed", case_ids).items()}
        groups = groups_of(self._units, case_ids)
        test = partial(_grouped, groups) if groups else paired
        if hopeful:
            worst, best = best, worst
        return beaten(worst, best, look.comparisons, test)

    def _shares(self, status: str, case_ids: Sequence[str]) -> Mapping[str, list[float]]:
        return {
            name: [self._marks[name, case_id, status] / self._repeats for case_id in case_ids]
            for name in self._left
        }

    def _sides(self) -> list[ConfigurationResults]:
        rows = [row for rows in self._rows.values() for row in rows]
        info = replace(self._info, race=self.race())
        return ConfigurationResults.each(RunTable(info, self._cases, rows))


def _grouped(
    groups: Sequence[Hashable], differences: Sequence[float], comparisons: float
) -> DifferenceEstimate:
    return paired_scores(differences, groups, comparisons)
