"""Which eligible configuration does best on the objective, and why each other one lost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.candidates import Candidate
from llmeval_tui.core.analysis.metrics import OBJECTIVES, Metric
from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.model.run import RunInfo


@dataclass(frozen=True, slots=True)
class Selection:
    configuration_id: str
    metric: str
    scope: Literal["observed_suite_only", "simulated_fixture_suite_only"]
    grounds: str = ""
    """The report's `selection_note`, calling it "It", to follow a sentence that names it."""


class SelectionResult(NamedTuple):
    candidates: tuple[Candidate, ...]
    """Each with its final standing."""
    selection: Selection | None
    note: str


def select(
    info: RunInfo, sides: Sequence[ConfigurationResults], candidates: Sequence[Candidate]
) -> SelectionResult:
    measure = OBJECTIVES[info.objective]
    ranked = sorted(
        (value, _reuse_ms(candidate), candidate.configuration_id, candidate)
        for candidate in candidates
        if candidate.eligible and (value := _value(measure, candidate)) is not None
    )
    contenders = [candidate for *_, candidate in ranked]
    placed = tuple(
        replace(candidate, standing=_standing(candidate, contenders, measure))
        for candidate in candidates
    )
    if not contenders:
        return SelectionResult(placed, None, f"Nothing is selected: {_why_none(placed, measure)}")

    winner = contenders[0]
    competing = {candidate.configuration_id for candidate in contenders}
    rivals = [side for side in sides if side.configuration_id in competing]
    simulated = any(side.simulated for side in rivals)
    note = [_why_selected(contenders, measure)]
    if open_ids := [c.configuration_id for c in candidates if c.gate.status == "undecided"]:
        note.append(f"That may change once the results of {figures.names(open_ids)} are complete.")
    if simulated:
        note.append("The figures are simulated.")
    metric, why = measure.key, " ".join(note)
    if info.objective == "priced_cost":
        listed = any(side.configuration.listed_prices for side in rivals)
        metric += "_at_listed_prices" if listed else "_at_supplied_prices"
    selection = Selection(
        winner.configuration_id,
        metric,
        "simulated_fixture_suite_only" if simulated else "observed_suite_only",
        f"It {why}",
    )
    return SelectionResult(placed, selection, f"{figures.name(winner.configuration_id)} {why}")


def _value(measure: Metric, candidate: Candidate) -> float | None:
    untimed = measure.objective == "latency" and candidate.first_run_samples < candidate.scored
    return None if untimed else measure.per_trial(candidate)


def _why_selected(contenders: Sequence[Candidate], measure: Metric) -> str:
    count, noun, shown = len(contenders), measure.noun, measure.show(_value(measure, contenders[0]))
    if count == 1:
        return f"is selected as the only one that qualifies ({noun} {shown})."
    return f"is selected: of the {count} that qualify, it has the lowest {noun} ({shown})."


def _reuse_ms(candidate: Candidate) -> float:
    return math.inf if candidate.mean_reuse_ms is None else candidate.mean_reuse_ms


def _standing(candidate: Candidate, contenders: Sequence[Candidate], measure: Metric) -> str:
    if not candidate.eligible:
        return candidate.standing
    name, value = figures.name(candidate.configuration_id), _value(measure, candidate)
    if value is None:
        return f"{name} meets the gate, but its {measure.noun} is unknown."
    winner, shown = contenders[0], measure.show(value)
    if candidate is winner:
        return f"{name} {_why_selected(contenders, measure)}"
    rival, lowest = figures.name(winner.configuration_id), _value(measure, winner)
    if value == lowest:
        tiebreak = "reuse time" if _reuse_ms(winner) < _reuse_ms(candidate) else "the order of ids"
        return f"{name} ties with {rival} on {measure.noun} ({shown}), and loses on {tiebreak}."
    against = (
        "just above that" if shown == measure.show(lowest) else f"against {measure.show(lowest)}"
    )
    return f"{name} meets the gate, but its {measure.noun} is {shown}, {against} for {rival}."


def _why_none(candidates: Sequence[Candidate], measure: Metric) -> str:
    if eligible := [c.configuration_id for c in candidates if c.eligible]:
        if len(eligible) == 1:
            name = figures.name(eligible[0])
            return f"only {name} qualifies, and its {measure.noun} is unknown."
        return f"the {measure.noun} of {figures.names(eligible)} is unknown."
    if passing := next((c for c in candidates if c.meets_gate), None):
        return passing.standing
    if any(candidate.gate.status == "undecided" for candidate in candidates):
        return "the results are incomplete, and no configuration has met the gate so far."
    return "no configuration meets the gate."
