"""Which eligible configuration does best on the objective, and why each other one lost."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.candidates import Candidate
from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.model.run import Objective, RunInfo


@dataclass(frozen=True, slots=True)
class Selection:
    configuration_id: str
    metric: str
    scope: Literal["observed_suite_only", "simulated_fixture_suite_only"]


class SelectionResult(NamedTuple):
    candidates: tuple[Candidate, ...]
    """Each with its final standing."""
    selection: Selection | None
    note: str


class _Measure(NamedTuple):
    """Per trial, so that a configuration with trials missing does not look cheaper for it."""

    metric: str
    noun: str
    value: Callable[[Candidate], float | None]
    show: Callable[[float | None], str]


def _latency(candidate: Candidate) -> float | None:
    timed = candidate.first_run_samples >= candidate.scored
    return candidate.mean_first_run_ms if timed else None


def _tokens(candidate: Candidate) -> float | None:
    tokens = candidate.generated_tokens
    return None if tokens is None else tokens / candidate.finished


_MEASURES: dict[Objective, _Measure] = {
    "latency": _Measure("mean_first_run_ms", "mean latency", _latency, figures.milliseconds),
    "generated_tokens": _Measure(
        "generated_tokens", "token count per trial", _tokens, figures.tokens
    ),
    "priced_cost": _Measure(
        "estimated_usd_at_supplied_prices",
        "cost per trial",
        lambda candidate: candidate.usd_per_trial,
        figures.dollars,
    ),
}


def select(
    info: RunInfo, sides: Sequence[ConfigurationResults], candidates: Sequence[Candidate]
) -> SelectionResult:
    measure = _MEASURES[info.objective]
    ranked = sorted(
        (value, _reuse_ms(candidate), candidate.configuration_id, candidate)
        for candidate in candidates
        if candidate.eligible and (value := measure.value(candidate)) is not None
    )
    contenders = [candidate for *_, candidate in ranked]
    placed = tuple(
        replace(candidate, standing=_standing(candidate, contenders, measure))
        for candidate in candidates
    )
    if not contenders:
        return SelectionResult(
            placed, None, f"Nothing is selected: {_why_none(candidates, measure)}."
        )

    winner = contenders[0]
    competing = {candidate.configuration_id for candidate in contenders}
    rivals = [side for side in sides if side.configuration_id in competing]
    listed = info.objective == "priced_cost" and any(s.configuration.listed_prices for s in rivals)
    simulated = any(side.simulated for side in rivals)
    selection = Selection(
        winner.configuration_id,
        "estimated_usd_at_listed_prices" if listed else measure.metric,
        "simulated_fixture_suite_only" if simulated else "observed_suite_only",
    )
    note = [_standing(winner, contenders, measure)]
    if open_ids := [c.configuration_id for c in candidates if c.gate.status == "undecided"]:
        note.append(f"That may change once the results of {figures.names(open_ids)} are complete.")
    if simulated:
        note.append("The figures are simulated.")
    return SelectionResult(placed, selection, " ".join(note))


def _reuse_ms(candidate: Candidate) -> float:
    return math.inf if candidate.mean_reuse_ms is None else candidate.mean_reuse_ms


def _standing(candidate: Candidate, contenders: Sequence[Candidate], measure: _Measure) -> str:
    if not candidate.eligible:
        return candidate.standing
    name, value = figures.name(candidate.configuration_id), measure.value(candidate)
    if value is None:
        return f"{name} meets the gate, but its {measure.noun} is unknown."
    winner, shown = contenders[0], measure.show(value)
    if candidate is winner:
        if len(contenders) == 1:
            return f"{name} is selected as the only one that qualifies ({measure.noun} {shown})."
        return (
            f"{name} is selected: of the {len(contenders)} that qualify, "
            f"it has the lowest {measure.noun} ({shown})."
        )
    rival, lowest = figures.name(winner.configuration_id), measure.value(winner)
    if value == lowest:
        tiebreak = "reuse time" if _reuse_ms(winner) < _reuse_ms(candidate) else "the order of ids"
        return f"{name} ties with {rival} on {measure.noun} ({shown}), and loses on {tiebreak}."
    against = (
        "just above that" if shown == measure.show(lowest) else f"against {measure.show(lowest)}"
    )
    return f"{name} meets the gate, but its {measure.noun} is {shown}, {against} for {rival}."


def _why_none(candidates: Sequence[Candidate], measure: _Measure) -> str:
    if eligible := [c.configuration_id for c in candidates if c.eligible]:
        if len(eligible) == 1:
            name = figures.name(eligible[0])
            return f"only {name} qualifies, and its {measure.noun} is unknown"
        return f"the {measure.noun} of {figures.names(eligible)} is unknown"
    if passing := next((c for c in candidates if c.meets_gate), None):
        return passing.standing.removesuffix(".")
    if any(candidate.gate.status == "undecided" for candidate in candidates):
        return "the results are incomplete, and no configuration has met the gate so far"
    return "no configuration meets the gate"
