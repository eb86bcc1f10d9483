"""Whether one configuration meets the gate, however its unknown trials turn out."""

from collections.abc import Callable, Mapping, Sequence
from functools import cache, cached_property, partial
from operator import attrgetter

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.decision import Decision, all_of, any_of
from llmeval_tui.core.analysis.results import (
    CaseCounts,
    ConfigurationResults,
    share_levels,
    unknown_trials,
)
from llmeval_tui.core.analysis.score_gate import score_decisions
from llmeval_tui.core.model.columns import column
from llmeval_tui.core.model.run import Gate, RunInfo
from llmeval_tui.core.model.subset import Subset
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.stats.differences import Mean
from llmeval_tui.core.stats.normal import ALPHA, critical_z
from llmeval_tui.core.stats.pass_rate import rate_of
from llmeval_tui.core.stats.rates import cases_to_show

_ROUNDING = 1e-12
"""A mean of thirds can fall a hair short of the rate that it equals."""

_WORST = attrgetter("worst")
_BEST = attrgetter("best")


def _nearest(level: float, tally: CaseCounts) -> float:
    return min(max(level, tally.worst), tally.best)


def gate_of_run(info: RunInfo, gates: Sequence[Decision]) -> Decision:
    """From each configuration's."""
    return all_of(gates) if info.gate_in_force.require == "all" else any_of(gates)


class GateTest:
    """A gate applied to one side: the one given, or else the one in force for its run."""

    def __init__(self, side: ConfigurationResults, gate: Gate | None = None) -> None:
        self._side = side
        self._gate = gate or side.table.info.gate_in_force
        # Where one configuration is enough, each of them is another chance to pass by luck.
        self._tries = len(side.table.info.configurations) if self._gate.require == "any" else 1
        self._z = critical_z(ALPHA / self._tries)
        # The trials that a race skipped are unknown. Only a stop without one excuses them, and
        # not for a confident gate, as stopping on striking results biases an interval.
        excused = side.table.info.stop_without_race and not self._gate.confident
        self._tallies: Mapping[str, CaseCounts] = side.due if excused else side.tallies

    @cached_property
    def _trials(self) -> int:
        return sum(map(attrgetter("planned"), self._tallies.values()))

    def decide(self) -> Decision:
        decision, subset = self._on_cases_run(), self._side.table.info.subset
        if not subset or decision.status == "undecided":
            return decision
        if decision.status == "fails" and self._fails_whatever_the_rest(subset):
            return decision
        if not (self.could_fail or subset.critical_left_out):
            return decision
        rest = counted(subset.of - subset.cases, "case")
        rate, cases = figures.rate(self._rate(_WORST).mean), counted(len(self._tallies), "case")
        did = "was measured on" if self._side.has_no_pass_rate else f"passed {rate} of"
        return Decision(
            "undecided", f"{self._side.name} {did} {cases}, and the gate needs the other {rest}."
        )

    def _fails_whatever_the_rest(self, subset: Subset) -> bool:
        if any(self._tallies[case_id].failed for case_id in self._side.critical):
            return True
        lost = sum(1 - tally.best for tally in self._tallies.values())
        return 1 - lost / max(1, subset.of) < self._gate.min_pass_rate - _ROUNDING

    def _on_cases_run(self) -> Decision:
        on_passes = self._on_passes()
        if not self._gate.has_score_bars:
            return on_passes
        on_scores = list(score_decisions(self._side, self._gate, self._z))
        idle = on_passes.status == "holds" and self._side.has_no_pass_rate
        return all_of([on_passes, *on_scores] if self._bars_failures and not idle else on_scores)

    def _on_passes(self) -> Decision:
        name, tallies = self._side.name, self._tallies.values()
        if not tallies:
            return Decision("undecided", f"{name} has no cases to evaluate.")
        unknown = unknown_trials(tallies)
        if not any(tally.passed or tally.failed for tally in tallies):
            return Decision("undecided", f"{name} has no scored trial, with {unknown}.")
        if self._met(_WORST):
            if self._side.has_no_pass_rate:
                return Decision("holds", f"{name} was only measured.")
            return Decision("holds", f"{name} {self._success(bool(unknown))}.")
        if not unknown or not self._could_be_met():
            return Decision("fails", f"{name} {self._failure(bool(unknown))}.")
        return Decision("undecided", f"Whether {name} meets the gate depends on {unknown}.")

    @property
    def could_fail(self) -> bool:
        return self._gate.has_score_bars or (self._bars_failures and not self._side.only_measures)

    @property
    def _bars_failures(self) -> bool:
        return bool(self._gate.min_pass_rate or self._side.critical)

    def met_by_eligible_results(self) -> bool:
        fresh = any(column(self._side.rows, "fresh"))
        return fresh and self._met(lambda tally: tally.eligible / tally.planned)

    def _could_be_met(self) -> bool:
        if self._met(_BEST):
            return True
        # Cases that go alike narrow the interval, which can lift its lower end above the best's.
        levels = share_levels(self._tallies.values()) if self._gate.confident else []
        return any(self._met(partial(_nearest, level)) for level in levels)

    def _met(self, share: Callable[[CaseCounts], float]) -> bool:
        if any(share(self._tallies[case_id]) < 1 for case_id in self._side.critical):
            return False
        rate = self._rate(share)
        tested = rate.interval(self._z)[0] if self._gate.confident else rate.mean
        return tested >= self._gate.min_pass_rate - _ROUNDING

    def _rate(self, share: Callable[[CaseCounts], float]) -> Mean:
        shares = list(map(cache(share), self._tallies.values()))
        return rate_of(shares, self._trials, self._side.groups(self._tallies))

    def _success(self, unknown: bool) -> str:
        rate = self._rate(_WORST)
        if rate.mean == 1 and not self._gate.confident:
            return f"passed {rate.cases:,} of {counted(rate.cases, 'case')}"
        measure = self._measure(rate, "at least " if unknown else "")
        if not self._gate.min_pass_rate:
            return f"{measure}, and every critical one" if self._side.critical else measure
        return f"{measure}, which meets the gate of {figures.exact_rate(self._gate.min_pass_rate)}"

    def _failure(self, unknown: bool) -> str:
        failed = [case_id for case_id, tally in self._tallies.items() if tally.failed]
        if critical := [case_id for case_id in failed if case_id in self._side.critical]:
            return f"failed {counted(len(critical), 'critical case')} ({figures.names(critical)})"
        needed = self._gate.min_pass_rate
        if needed == 1 and failed:
            return (
                f"failed {len(failed):,} of {counted(len(self._side.due), 'case')} "
                f"({figures.names(failed)}), and every case must pass"
            )
        if needed == 1:
            return "cannot meet a confident gate of 100%, as no sample proves that: lower the rate"
        rate = self._rate(_BEST)
        measure = self._measure(rate, "at most " if unknown else "")
        shortfall = f"{measure}, below the gate of {figures.exact_rate(needed)}"
        units = self._side.units
        distinct = len({units.get(case_id, case_id) for case_id in self._tallies})
        if self._gate.confident and distinct < (fewest := cases_to_show(needed, self._z)):
            shortfall += f", which takes at least {counted(fewest, 'case')} to show"
            if distinct < rate.cases:
                shortfall += f", and copies and groups leave {distinct:,}"
        return shortfall

    def _measure(self, rate: Mean, qualifier: str) -> str:
        needed = self._gate.min_pass_rate
        shown = figures.rate_beside(rate.mean, needed)
        measure = f"passed {qualifier}{shown} of {counted(rate.cases, 'case')}"
        if not self._gate.confident:
            return measure
        low = figures.rate_beside(rate.interval(self._z)[0], needed)
        widened = f", widened as {self._tries} configurations were tried" if self._tries > 1 else ""
        return f"{measure} ({low} at the low end of its interval{widened})"
