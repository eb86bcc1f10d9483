"""Matching two sides like with like, and keeping account of what does not match."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from llmeval_tui.core.analysis.results import CaseCounts, ConfigurationResults
from llmeval_tui.core.model.columns import fields, where
from llmeval_tui.core.model.run import EarlyStop
from llmeval_tui.core.model.trial import CaseRow, shared_units
from llmeval_tui.core.stats.differences import DifferenceEstimate, paired
from llmeval_tui.core.stats.pass_rate import groups_of
from llmeval_tui.core.stats.race import Look
from llmeval_tui.core.stats.scores import paired_scores


def pair_configurations(baseline: Sequence[str], current: Sequence[str]) -> list[tuple[str, str]]:
    """(baseline id, current id) for each id on both sides, or for the only one on each."""
    if len(baseline) == len(current) == 1:
        return [(baseline[0], current[0])]
    return [(name, name) for name in current if name in baseline]


def _by_id(a: Iterable[CaseRow], b: Iterable[CaseRow]) -> list[tuple[CaseRow, CaseRow]]:
    before = {case.id: case for case in a}
    return [(before[case.id], case) for case in b if case.id in before]


@dataclass(frozen=True)
class Pairing:
    """The cases of a baseline `a` and a candidate `b`. Ids are in suite order."""

    a: ConfigurationResults
    b: ConfigurationResults

    @cached_property
    def names(self) -> tuple[str, str]:
        """What sentences call the two sides."""
        a, b = self.a, self.b
        if a.name != b.name:
            return a.name, b.name
        return f"the baseline's {a.name}", b.name

    @cached_property
    def early_stop(self) -> EarlyStop | None:
        """The stop, with its figures as b less a, if it was these two sides that caused it."""
        info = self.b.table.info
        stop, first = info.stop_without_race, self.a.configuration_id
        if stop is None or self.a.table.info.id != info.id or first == self.b.configuration_id:
            return None
        if first == info.configurations[0].id:
            return stop
        low, high = stop.interval
        return replace(stop, difference=-stop.difference, interval=(-high, -low))

    @cached_property
    def look(self) -> Look | None:
        """Where both ran in one race, the last look that saw them both."""
        a, b = self.a, self.b
        same_run = a.table.info.id == b.table.info.id and a.configuration_id != b.configuration_id
        if not (same_run and b.table.info.race and b.table.cases):
            return None
        ends = [side.dropout.cases for side in (a, b) if side.dropout]
        return b.schedule.look_after(min(ends, default=None))

    @cached_property
    def raced(self) -> frozenset[str]:
        """The cases that the `look` saw."""
        return frozenset(self.b.schedule.case_ids[: self.look.after] if self.look else ())

    @cached_property
    def critical(self) -> frozenset[str]:
        return self.a.critical | self.b.critical

    @cached_property
    def only_in_a(self) -> tuple[str, ...]:
        return tuple(case_id for case_id in self.a.tallies if case_id not in self.b.tallies)

    @cached_property
    def only_in_b(self) -> tuple[str, ...]:
        return tuple(case_id for case_id in self.b.tallies if case_id not in self.a.tallies)

    @cached_property
    def changed(self) -> tuple[str, ...]:
        return tuple(now.id for before, now in self._edited if not now.is_same_case(before))

    @cached_property
    def on_both_sides(self) -> list[tuple[CaseRow, CaseRow]]:
        return _by_id(self.a.table.cases, self.b.table.cases)

    @cached_property
    def _edited(self) -> list[tuple[CaseRow, CaseRow]]:
        """The cases on both sides whose digests differ."""
        a, b = self.a.table.cases, self.b.table.cases
        was = dict(fields(a, "id", "sha256"))
        ids = {name for name, now in fields(b, "id", "sha256") if was.get(name, now) != now}
        return _by_id(where(a, "id", ids.__contains__), where(b, "id", ids.__contains__))

    @cached_property
    def reworded(self) -> frozenset[str]:
        """The paired cases for which the prompt under `defaults` differs."""
        return frozenset(now.id for _, now in self._edited) - {*self.changed}

    @cached_property
    def shared(self) -> dict[str, tuple[CaseCounts, CaseCounts]]:
        """The cases that are the same on both sides, less those that their early stop skipped."""
        before, changed = self.a.tallies, set(self.changed)
        shared = {
            case_id: (before[case_id], tally)
            for case_id, tally in self.b.tallies.items()
            if case_id in before and case_id not in changed
        }
        if not (self.early_stop or self.look):
            return shared
        return {
            case_id: (a, b)
            for case_id, (a, b) in shared.items()
            if not (a.pending or b.pending) or case_id in self.critical or case_id in self.raced
        }

    @cached_property
    def scored(self) -> dict[str, tuple[CaseCounts, CaseCounts]]:
        """The shared cases whose every repeat passed or failed on both sides."""
        return {
            case_id: pair
            for case_id, pair in self.shared.items()
            if not (pair[0].unknown or pair[1].unknown)
        }

    @cached_property
    def equal_repeats(self) -> bool:
        return all(a.planned == b.planned for a, b in self.shared.values())

    @cached_property
    def units(self) -> Mapping[str, Hashable]:
        """Groups are the candidate's, since a baseline may be older than they are.

        Copies must be so on both sides: a prompt that loses its variable makes all cases alike.
        """
        if self.a.table.cases is self.b.table.cases or not (self.a.units or self.b.units):
            return self.b.units
        return shared_units(
            [
                b._replace(group=b.group or a.group, content=a.content + b.content)
                for a, b in self.on_both_sides
            ]
        )

    def groups(self, case_ids: Iterable[str]) -> list[Hashable] | None:
        return groups_of(self.units, case_ids)

    def estimate(self, differences: Mapping[str, float], comparisons: float) -> DifferenceEstimate:
        """From each case's share of passes on b less that on a, by the method that fits them."""
        values, groups = list(differences.values()), self.groups(differences)
        if groups or not self.equal_repeats:
            return paired_scores(values, groups, comparisons)
        return paired(values, comparisons)

    def groups_hide_a_fall(self, differences: Mapping[str, float]) -> bool:
        """The cases fell, but are in too few groups for the test to say so.

        Either no fall at all could be shown, or the groups' own means agree on this one.
        """
        values, groups = list(differences.values()), self.groups(differences)
        if not groups or paired_scores(values).verdict != "worse":
            return False
        by_unit = defaultdict(list)
        for case_id, difference in differences.items():
            by_unit[self.units.get(case_id, case_id)].append(difference)
        means = paired([sum(each) / len(each) for each in by_unit.values()])
        collapse = paired_scores([-1.0] * len(values), groups)
        return means.verdict == "worse" or collapse.verdict != "worse"

    @cached_property
    def regressed(self) -> tuple[str, ...]:
        """Cases that b passes less often than a, however unknown repeats turn out."""
        return tuple(case_id for case_id, (a, b) in self.shared.items() if b.best < a.worst)

    @cached_property
    def critical_regressions(self) -> tuple[str, ...]:
        return tuple(case_id for case_id in self.regressed if case_id in self.critical)

    @cached_property
    def fixed(self) -> tuple[str, ...]:
        return tuple(case_id for case_id, (a, b) in self.shared.items() if b.worst > a.best)

    @cached_property
    def new_critical(self) -> dict[str, CaseCounts]:
        """The critical cases of b that are new or changed, so that a cannot excuse a failure."""
        ids = (*self.changed, *self.only_in_b)
        return {case_id: self.b.tallies[case_id] for case_id in ids if case_id in self.b.critical}

    @cached_property
    def new_critical_failures(self) -> tuple[str, ...]:
        return tuple(case_id for case_id, tally in self.new_critical.items() if tally.failed)
