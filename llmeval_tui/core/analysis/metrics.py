"""A candidate's figures. One entry feeds JSON, every table, the plots and the objective."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Literal

from llmeval_tui.core.analysis.figures import (
    dollars,
    interval,
    milliseconds,
    name,
    rate,
    score,
    tokens,
)
from llmeval_tui.core.analysis.results import ConfigurationResults, mean
from llmeval_tui.core.model.columns import column, where
from llmeval_tui.core.model.run import RunInfo, objective_check
from llmeval_tui.core.model.score import graders, on_scale
from llmeval_tui.core.model.trial import TrialRow
from llmeval_tui.core.model.usage import total_of
from llmeval_tui.core.stats.percentiles import percentile

if TYPE_CHECKING:
    from llmeval_tui.core.analysis.candidates import Candidate


@dataclass(frozen=True, slots=True)
class Metric:
    """None means unknown."""

    key: str
    """Its name in JSON, and in `Candidate.metrics` unless it has a field of its own."""
    heading: str
    show: Callable[[float | None], str] = tokens
    measure: Callable[[ConfigurationResults], float | None] | None = None
    _: KW_ONLY
    read: Callable[["Candidate"], float | None] | None = None
    """In place of `measure`, for a column that shows what a candidate already holds."""
    text: Callable[["Candidate"], str] | None = None
    """In place of `show`, for a cell that says more than the value."""
    only_in: Literal["app", "reports"] | None = None
    usual: tuple[float | None, ...] = ()
    """Values that are not worth a column, if no candidate has another."""
    warns: bool = False
    highest_first: bool = False
    summed: bool = False
    """A total, which the objective and the plot take per trial."""
    noun: str = ""
    """What sentences and axes call it, per trial."""
    objective: str = ""
    """Its name as a suite's `objective`."""
    of_trial: Callable[[ConfigurationResults, TrialRow], float | None] | None = None
    """For an objective that is a cost, to tell a real gap from noise."""
    axis: str = ""
    """Its name as an axis against the pass rate."""
    check_id: str | None = None
    """The check whose mean score it is."""

    def of(self, candidate: "Candidate") -> float | None:
        if self.read:
            return self.read(candidate)
        return getattr(candidate, self.key, candidate.metrics.get(self.key))

    def cell(self, candidate: "Candidate") -> str:
        return self.text(candidate) if self.text else self.show(self.of(candidate))

    def per_trial(self, candidate: "Candidate") -> float | None:
        """So that a configuration with trials missing does not look cheaper for it."""
        value = self.of(candidate)
        return value / candidate.finished if value and self.summed else value


PASS_RATE = Metric(
    "pass_rate", "Pass", rate, highest_first=True, noun="pass rate", objective="pass_rate"
)
"""It leads every table, with its interval."""

METRICS = (
    Metric(
        "corrected_pass_rate",
        "Corrected",
        rate,
        text=lambda c: (
            f"{rate(c.corrected_pass_rate)} ({interval(c.corrected_interval)})"
            if c.corrected_interval
            else ""
        ),
        usual=(None,),
        highest_first=True,
    ),
    Metric(
        "rank_interval",
        "Rank",
        read=lambda c: c.rank_interval and sum(c.rank_interval) / 2,
        text=lambda c: "–".join(map(str, dict.fromkeys(c.rank_interval or ()))),
        usual=(None,),
    ),
    Metric(
        "could_be_best",
        "Best?",
        lambda yes: "could be" if yes else "no",
        usual=(None,),
        highest_first=True,
    ),
    Metric(
        "dropped_after",
        "Dropped",
        lambda cases: f"after {cases:,}" if cases else "",
        usual=(None,),
        highest_first=True,
    ),
    Metric("cases_total", "Cases", only_in="reports"),
    Metric("errors", "Errors", usual=(0,), warns=True),
    Metric(
        "retried_errors",
        "Retried",
        measure=lambda side: sum(side.table.info.retried.get(side.configuration_id, {}).values()),
        usual=(0,),
        warns=True,
    ),
    Metric("pending", "Not run", usual=(0,), only_in="reports"),
    Metric("pending", "Pending", usual=(0,), only_in="app"),
    Metric("flaky", "Flaky", read=lambda c: len(c.flaky), usual=(0,), warns=True),
    Metric(
        "mean_first_run_ms",
        "Mean time",
        milliseconds,
        lambda side: mean(side.times_ms),
        only_in="reports",
        noun="mean latency",
        objective="latency",
        of_trial=ConfigurationResults.time_ms,
        axis="latency",
    ),
    Metric("p50_ms", "p50", milliseconds, lambda s: percentile(s.times_ms, 0.5), only_in="app"),
    Metric("p95_ms", "p95", milliseconds, lambda side: percentile(side.times_ms, 0.95)),
    Metric(
        "estimated_usd",
        "Cost",
        dollars,
        lambda side: total_of(column(side.rows, "cost_usd")),
        summed=True,
        noun="cost per trial",
        objective="priced_cost",
        of_trial=lambda _, row: row.cost_usd,
        axis="cost",
    ),
    Metric(
        "generated_tokens",
        "Tokens",
        tokens,
        lambda side: total_of(column(side.rows, "tokens")),
        summed=True,
        noun="token count per trial",
        objective="generated_tokens",
        of_trial=lambda _, row: row.tokens,
    ),
    Metric(
        "mean_steps",
        "Steps",
        lambda steps: f"{steps:.1f}",
        lambda side: mean([steps for steps in column(side.rows, "steps") if steps is not None]),
        only_in="app",
        usual=(1, None),
    ),
    Metric(
        "judge_usd",
        "Judge cost",
        dollars,
        lambda side: total_of(column(where(side.rows, "judged", bool), "judge_usd")),
    ),
    Metric(
        "user_usd",
        "User cost",
        dollars,
        lambda side: total_of(column(side.rows, "user_usd")) or None,
        usual=(None,),
    ),
)
AXES = dict(sorted((metric.axis, metric) for metric in METRICS if metric.axis))


def mean_score(check_id: str) -> Metric:
    """On the check's scale."""

    def read(candidate: "Candidate") -> float | None:
        found = candidate.scores.get(check_id)
        return on_scale(found.mean, found.scale) if found and found.mean is not None else None

    def text(candidate: "Candidate") -> str:
        found = candidate.scores.get(check_id)
        if found is None or found.mean is None:
            return score(None)
        missing = f", {found.missing:,} missing" if found.missing else ""
        return f"{found.shown_mean} ({found.shown_interval}{missing})"

    return Metric(
        f"score:{check_id}",
        f"Mean {name(check_id)}",
        score,
        read=read,
        text=text,
        highest_first=True,
        noun=f"mean on {name(check_id)}",
        check_id=check_id,
    )


def _macro_f1(check_id: str) -> Metric:
    return Metric(
        f"macro_f1:{check_id}",
        f"Macro-F1 {name(check_id)}",
        read=lambda c: c.scores[check_id].macro_f1 if check_id in c.scores else None,
        text=lambda c: c.scores[check_id].shown_macro_f1 if check_id in c.scores else "",
        highest_first=True,
    )


def objective_of(info: RunInfo) -> Metric:
    if check_id := objective_check(info.objective):
        return mean_score(check_id)
    return next(metric for metric in (PASS_RATE, *METRICS) if metric.objective == info.objective)


def columns(
    info: RunInfo, candidates: Sequence["Candidate"], where: Literal["app", "reports"]
) -> Iterator[Metric]:
    """Those that apply to a run, after the pass rate. Some may be unknown for all."""
    k = min((len(c.pass_hat_k) for c in candidates if c.pass_hat_k), default=0)
    # Reports have a table of their own for the other scores.
    scored = [name for c in candidates for name in c.scores if where == "app"]
    for check_id in dict.fromkeys(filter(None, [objective_check(info.objective), *scored])):
        yield mean_score(check_id)
        if where == "app" and any(map((f1 := _macro_f1(check_id)).cell, candidates)):
            yield f1
    for metric in METRICS:
        if metric.key == "flaky" and where == "app" and k > 1:
            yield Metric(
                "pass_hat_k",
                f"pass^{k}",
                rate,
                read=lambda c: c.pass_hat_k[k - 1] if c.pass_hat_k else None,
                highest_first=True,
            )
        telling = any(metric.of(candidate) not in metric.usual for candidate in candidates)
        if metric.key == "judge_usd":
            judges, embeds = bool(info.judges), any(c.embeds for c in info.scored_checks)
            telling &= judges or embeds or any(map(metric.of, candidates))
            metric = replace(metric, heading=f"{graders(judges=judges, embedders=embeds)} cost")
        if telling and metric.only_in in (None, where):
            yield metric
