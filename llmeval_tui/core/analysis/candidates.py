"""The figures of one configuration."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from itertools import compress
from operator import countOf, not_
from typing import Any

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.decision import Decision, unless_unread
from llmeval_tui.core.analysis.gate import GateTest
from llmeval_tui.core.analysis.judge_error import correct
from llmeval_tui.core.analysis.metrics import METRICS
from llmeval_tui.core.analysis.results import ConfigurationResults, mean
from llmeval_tui.core.analysis.scores import ScoreSummary, summarise_scores
from llmeval_tui.core.model.columns import column, where
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.stats.rates import pass_at_k, pass_hat_k


@dataclass(frozen=True, slots=True, kw_only=True)
class Candidate:
    """None means unknown. `scored`, `errors` and `pending` count trials, and add up to the plan."""

    configuration_id: str
    cases_passed: int
    """Cases whose repeats are all eligible."""
    cases_total: int
    scored: int
    errors: int
    pending: int
    pass_rate: float | None
    """Of the finished trials, with every case weighing the same. An error is not a pass."""
    pass_interval: tuple[float, float]
    pass_hat_k: tuple[float, ...]
    pass_at_k: tuple[float, ...]
    flaky: tuple[str, ...]
    """Cases that both passed and failed."""
    gate: Decision
    meets_gate: bool
    eligible: bool
    generated_tokens: int | None
    estimated_usd: float | None
    judge_usd: float | None
    first_run_samples: int
    reuse_samples: int
    mean_first_run_ms: float | None
    mean_reuse_ms: float | None
    p50_ms: float | None
    p95_ms: float | None
    mean_steps: float | None
    standing: str
    """One sentence on why it was selected or lost."""
    rank_interval: tuple[int, int] | None = None
    """Its best and worst plausible place, from 1, if the objective is a pass rate or a score."""
    could_be_best: bool | None = None
    dropped_after: int | None = None
    """The cases after which it dropped out of a race."""
    corrected_pass_rate: float | None = None
    """As a person would grade it, by their labels on a random sample of the judged answers."""
    corrected_interval: tuple[float, float] | None = None
    only_measured: bool = False
    """Nothing in the run was passed or failed, so it has no pass rate."""
    scores: Mapping[str, ScoreSummary] = field(default_factory=dict, hash=False)
    """By check id."""
    metrics: Mapping[str, float | None] = field(default_factory=dict, hash=False)
    """The figures that have no field above, by their names in JSON."""

    @property
    def finished(self) -> int:
        return self.scored + self.errors

    @property
    def shown_rate(self) -> tuple[str, str]:
        """The pass rate and its interval, as two cells."""
        if self.only_measured:
            return figures.NO_PASS_RATE, ""
        return figures.rate(self.pass_rate), figures.interval(self.pass_interval)

    @property
    def usd_per_trial(self) -> float | None:
        return None if self.estimated_usd is None else self.estimated_usd / self.finished


_FIELDS = {each.name for each in fields(Candidate)}


def assess(side: ConfigurationResults) -> Candidate:
    """A side's figures. Its standing covers the gate alone, until the selection is made."""
    rows, tallies = side.rows, side.due.values()
    alike = Counter(tallies).items()
    rate = None if side.has_no_pass_rate else side.observed_rate(side.due)
    repeats: Counter[tuple[int, int]] = Counter()
    for tally, cases in alike:
        if rate and tally.finished:
            repeats[tally.passed_of_finished] += cases
    flaky = {tally for tally, _ in alike if tally.passed and tally.failed}
    reuses = [time for time in column(rows, "reuse_ms") if time is not None]
    measured: dict[str, Any] = {m.key: m.measure(side) for m in METRICS if m.measure}
    in_fields = {key: measured.pop(key) for key in measured.keys() & _FIELDS}
    test = GateTest(side)
    gate = unless_unread(test.decide(), side.table.info.unread)
    if gate.status == "holds" and side.table.info.repeats is None and not side.has_own_cases:
        # Nothing says how many traces a case has, so those that wait are not among the pending.
        gate = Decision("undecided", f"Not every trace is graded yet. So far: {gate.sentence}")
    meets_gate = gate.status == "holds"
    eligible = meets_gate and (side.table.info.seeks_quality or test.met_by_eligible_results())
    standing = _why_ineligible(side) if meets_gate and not eligible else gate.sentence
    corrected = correct(side, side.table.info.labels)
    return Candidate(
        configuration_id=side.configuration_id,
        cases_passed=sum(cases for t, cases in alike if t.eligible == t.planned),
        cases_total=len(tallies),
        scored=sum((t.passed + t.failed) * cases for t, cases in alike),
        errors=sum(t.errors * cases for t, cases in alike),
        pending=sum(t.pending * cases for t, cases in alike),
        pass_rate=rate.mean if rate else None,
        pass_interval=rate.interval() if rate else (0.0, 1.0),
        pass_hat_k=pass_hat_k(repeats),
        pass_at_k=pass_at_k(repeats),
        flaky=tuple(compress(side.due, map(flaky.__contains__, tallies))) if flaky else (),
        gate=gate,
        meets_gate=meets_gate,
        eligible=eligible,
        first_run_samples=len(side.times_ms),
        reuse_samples=len(reuses),
        mean_reuse_ms=mean(reuses),
        **in_fields,
        metrics=measured,
        only_measured=side.has_no_pass_rate,
        scores=summarise_scores(side),
        standing=f"{side.name} {side.dropout.account}." if side.dropout else standing,
        dropped_after=side.dropout.cases if side.dropout else None,
        corrected_pass_rate=corrected.rate if corrected else None,
        corrected_interval=corrected.interval if corrected else None,
    )


def _why_ineligible(side: ConfigurationResults) -> str:
    if reused := countOf(column(side.rows, "fresh"), False):
        cause = (
            f"it reused {counted(reused, 'answer')} from earlier runs, and only fresh ones count"
        )
    else:
        trials = countOf(column(where(side.rows, "eligible", not_), "status"), "passed")
        cause = f"in {counted(trials, 'trial')} the stored answer came back late or not intact"
    return f"{side.name} meets the gate but is not eligible, because {cause}."
