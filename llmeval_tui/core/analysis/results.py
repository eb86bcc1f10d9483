"""One configuration's part of a run, counted case by case."""

from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import chain
from operator import attrgetter, countOf, itemgetter, not_

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.case_scores import CaseScores
from llmeval_tui.core.analysis.race import Schedule
from llmeval_tui.core.model.columns import column, fields, where
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.model.race import Dropout
from llmeval_tui.core.model.run import ConfigurationInfo, RunTable
from llmeval_tui.core.model.score import ScoreInfo
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.model.trial import TrialRow, nothing_graded, shared_units
from llmeval_tui.core.model.usage import total_of
from llmeval_tui.core.stats.differences import Mean
from llmeval_tui.core.stats.pass_rate import groups_of, pass_rate, rate_of
from llmeval_tui.core.stats.scores import BoundedMean

_MOST_STEPS = 10


@dataclass(frozen=True, eq=False)
class CaseCounts:
    """How the repeats of one case went. Cases that went alike share one instance."""

    passed: int
    failed: int
    errors: int
    pending: int
    eligible: int

    @cached_property
    def finished(self) -> int:
        return self.passed + self.failed + self.errors

    @cached_property
    def passed_of_finished(self) -> tuple[int, int]:
        return self.passed, self.finished

    @cached_property
    def planned(self) -> int:
        return self.finished + self.pending

    @cached_property
    def unknown(self) -> int:
        return self.errors + self.pending

    @cached_property
    def worst(self) -> float:
        """The share of repeats passed, should all the unknown ones fail."""
        return self.passed / self.planned

    @cached_property
    def best(self) -> float:
        """The share of repeats passed, should all the unknown ones pass."""
        return (self.passed + self.unknown) / self.planned


class ConfigurationResults:
    """One configuration in one run."""

    def __init__(self, table: RunTable, configuration_id: str) -> None:
        known = {configuration.id: configuration for configuration in table.info.configurations}
        if configuration_id not in known:
            raise InputError(
                f'Run {figures.name(table.info.id)} has no configuration "'
                f'{figures.name(configuration_id)}". It has {figures.names(list(known)) or "none"}.'
            )
        self.table = table
        self.configuration_id = configuration_id
        self.configuration: ConfigurationInfo = known[configuration_id]

    @classmethod
    def each(cls, table: RunTable) -> list["ConfigurationResults"]:
        """A side per configuration. They share what is the same for all."""
        sides = [cls(table, configuration.id) for configuration in table.info.configurations]
        for side in sides:
            side.units, side.scored_checks = sides[0].units, sides[0].scored_checks
        return sides

    @property
    def name(self) -> str:
        return figures.name(self.configuration_id)

    @property
    def simulated(self) -> bool:
        return self.table.info.mode == "fixture" or self.configuration.simulated

    @cached_property
    def dropout(self) -> Dropout | None:
        return self.table.info.dropouts.get(self.configuration_id)

    @cached_property
    def schedule(self) -> Schedule:
        return Schedule(self.table, self.units)

    @cached_property
    def rows(self) -> Sequence[TrialRow]:
        """Its finished trials. Those that an early stop called off are as if never asked."""
        rows = where(self.table.rows, "configuration_id", self.configuration_id.__eq__)
        if self.table.info.stop_without_race:
            return where(rows, "error_category", lambda category: category != Category.CANCELED)
        return rows

    @cached_property
    def times_ms(self) -> Sequence[float]:
        """Of the trials that were timed, in rising order."""
        times = chain(
            column(self._graded, "elapsed_ms"),
            map(self.time_ms, where(self.rows, "error_category", bool)),
        )
        return sorted([time for time in times if time is not None])

    def time_ms(self, row: TrialRow) -> float | None:
        """A timeout counts at its limit, or hanging would make a configuration look fast."""
        limit_s = self.table.info.timeout_s
        if limit_s and row.error_category == Category.DEADLINE_EXCEEDED:
            return limit_s * 1000
        return row.elapsed_ms

    @cached_property
    def has_untimed_answers(self) -> bool:
        times = fields(self.rows, "elapsed_ms", "status")
        return any(time is None and status != "error" for time, status in times)

    @property
    def timeouts(self) -> int:
        return countOf(column(self.rows, "error_category"), Category.DEADLINE_EXCEEDED)

    @cached_property
    def units(self) -> Mapping[str, Hashable]:
        """By id, the cases that count as one with others: a group's, and exact copies."""
        return shared_units(self.table.cases)

    def groups(self, case_ids: Iterable[str]) -> list[Hashable] | None:
        return groups_of(self.units, case_ids)

    def rate(self, shares: Mapping[str, float], trials: int) -> Mean:
        """The mean of each case's share of passes, by case id."""
        return rate_of(list(shares.values()), trials, self.groups(shares))

    @property
    def rate_bounds(self) -> tuple[float, float]:
        """The pass rate should all the unknown trials fail, and should they all pass."""
        due = self.due.values()
        return mean([tally.worst for tally in due]) or 0, mean([tally.best for tally in due]) or 0

    def observed_rate(self, tallies: Mapping[str, CaseCounts]) -> Mean | None:
        """The pass rate of finished trials, where an error is no pass. None if none was scored."""
        cases = list(filter(itemgetter(1), map(attrgetter("passed_of_finished"), tallies.values())))
        groups = self.groups(case_id for case_id, tally in tallies.items() if tally.finished)
        return pass_rate(cases, sum(map(attrgetter("errors"), tallies.values())), groups)

    @cached_property
    def scored_checks(self) -> Sequence[ScoreInfo]:
        return self.table.scored_checks()

    @cached_property
    def scores(self) -> Mapping[str, CaseScores]:
        """By check id."""
        if not self.scored_checks:
            return {}
        ids = list(column(self.table.cases, "id"))
        places = {case_id: place for place, case_id in enumerate(ids)}
        pending = {case_id: t.pending for case_id, t in self.tallies.items() if t.pending}
        return {c.id: CaseScores(c, ids, places, self.rows, pending) for c in self.scored_checks}

    def mean_score(self, scores: Mapping[str, float]) -> BoundedMean:
        """The mean of each case's score, by case id."""
        return BoundedMean.of(list(scores.values()), self.groups(scores))

    @cached_property
    def measuring(self) -> set[str]:
        """The ids of the checks that could not fail, whose pass rates therefore say nothing."""
        scored = column(self._graded if self.scored_checks else (), "scored")
        shared = {id(marks): marks for marks in scored}
        kinds = {(m.id, m.scoring.only_measures) for marks in shared.values() for m in marks}
        return {name for name, _ in kinds if (name, False) not in kinds}

    @cached_property
    def only_measures(self) -> bool:
        """No check of any trial could have failed."""
        graded = self._graded
        return bool(graded) and all(row.only_measures for row in graded)

    @property
    def _graded(self) -> Sequence[TrialRow]:
        """A function that raised, or was given no answer, does not show whether it could fail."""
        return where(self.rows, "error_category", not_)

    @cached_property
    def has_no_pass_rate(self) -> bool:
        """It goes by the whole run, so that one configuration's rate has the others' beside it."""
        return nothing_graded(self.table.rows)

    @cached_property
    def critical(self) -> frozenset[str]:
        return self.table.critical_ids()

    @property
    def has_own_cases(self) -> bool:
        """Once all traces are graded, a case that it has no row for is only another release's."""
        return self.table.info.repeats is None and self.table.info.status == "finished"

    @cached_property
    def tallies(self) -> Mapping[str, CaseCounts]:
        """Every planned case by id, in suite order."""
        planned = self.table.info.repeats or 1

        @cache
        def plus(tally: CaseCounts, status: str, eligible: bool) -> CaseCounts:
            return shared(
                tally.passed + (status == "passed"),
                tally.failed + (status == "failed"),
                tally.errors + (status == "error"),
                max(0, tally.pending - 1),
                tally.eligible + eligible,
            )

        shared = cache(CaseCounts)
        not_run = shared(0, 0, 0, planned, 0)
        tallies = dict.fromkeys(column(self.table.cases, "id"), not_run)
        for case_id, status, eligible in fields(self.rows, "case_id", "status", "eligible"):
            if tally := tallies.get(case_id):
                tallies[case_id] = plus(tally, status, eligible)
        if self.has_own_cases:
            return {case_id: tally for case_id, tally in tallies.items() if tally.finished}
        return tallies

    @cached_property
    def due(self) -> Mapping[str, CaseCounts]:
        """The tallies without what an early stop skipped. A critical case is never excused."""
        info = self.table.info
        if not (info.early_stop or self.dropout or (info.race and info.race.calls_saved)):
            return self.tallies
        as_run = cache(lambda tally: replace(tally, pending=0))
        return {
            case_id: tally if case_id in self.critical else as_run(tally)
            for case_id, tally in self.tallies.items()
            if tally.finished or case_id in self.critical
        }


def share_levels(tallies: Iterable[CaseCounts]) -> list[float]:
    """The shares of its repeats that a case can pass, from 0 to 1. A sample, if they are many."""
    steps = min(_MOST_STEPS, max(tally.planned for tally in tallies))
    return [step / steps for step in range(steps + 1)]


def unknown_trials(tallies: Iterable[CaseCounts]) -> str:
    """`2 errors and 5 trials not run`. Empty if every trial was scored."""
    alike = Counter(tallies).items()
    errors = sum(tally.errors * cases for tally, cases in alike)
    pending = sum(tally.pending * cases for tally, cases in alike)
    parts = {counted(errors, "error"): errors, f"{counted(pending, 'trial')} not run": pending}
    return " and ".join(words for words, count in parts.items() if count)


def mean(values: Sequence[float | None]) -> float | None:
    """The mean. None if there are no values or any is unknown."""
    summed = total_of(values)
    return None if summed is None else summed / len(values)
