"""Which eligible configuration does best on the objective, and why each other one lost."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from typing import Literal, NamedTuple

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.candidates import Candidate
from llmeval_tui.core.analysis.gate import GateTest
from llmeval_tui.core.analysis.metrics import PASS_RATE, mean_score, objective_of
from llmeval_tui.core.analysis.ranking import ranks, surely_beats
from llmeval_tui.core.analysis.results import ConfigurationResults, unknown_trials
from llmeval_tui.core.analysis.score_gate import missing_scores
from llmeval_tui.core.model.run import RunInfo, objective_check
from llmeval_tui.core.model.text import counted

_DIGITS = 12
"""Means of thirds that are equal can differ beyond this."""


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
    if info.subset and info.subset.failed_in:
        note = "Nothing is selected: these cases were chosen for failing."
        return SelectionResult(tuple(candidates), None, note)
    unrated = objective_of(info) is PASS_RATE and any(c.only_measured for c in candidates)
    if info.seeks_quality and len(sides) > 1 and not unrated:
        candidates = [
            replace(candidate, rank_interval=rank.interval, could_be_best=rank.could_be_best)
            for candidate, rank in zip(candidates, ranks(objective_of(info), sides), strict=True)
        ]
    selector = _Selector(info, sides, candidates)
    placed = tuple(replace(c, standing=selector.standing(c)) for c in candidates)
    if (selection := selector.selection()) is None:
        return SelectionResult(placed, None, f"Nothing is selected: {selector.why_none()}")
    name, why = figures.name(selection.configuration_id), " ".join(selector.account())
    return SelectionResult(placed, replace(selection, grounds=f"It {why}"), f"{name} {why}")


def open_selection(
    sides: Sequence[ConfigurationResults], candidates: Sequence[Candidate], selected: str
) -> str:
    """Whom the unknown results could put ahead on quality, in a sentence. Empty if nobody."""
    winner = next(side for side in sides if side.configuration_id == selected)
    if not winner.table.info.seeks_quality:
        return ""
    check_id = objective_check(winner.table.info.objective)

    def bounds(side: ConfigurationResults) -> tuple[float, float]:
        return side.scores[check_id].mean_bounds() if check_id else side.rate_bounds

    least, _ = bounds(winner)
    rivals = [
        side
        for side, candidate in zip(sides, candidates, strict=True)
        if side is not winner
        and not side.dropout
        and candidate.gate.status != "fails"
        and bounds(side)[1] > least
    ]
    if check_id:
        unknown = missing_scores([side.scores[check_id] for side in (winner, *rivals)])
    else:
        unknown = unknown_trials(t for side in (winner, *rivals) for t in side.due.values())
    names = figures.names([side.configuration_id for side in rivals])
    return f"{unknown} could put {names} ahead of {winner.name}." if rivals and unknown else ""


class _Selector:
    def __init__(
        self, info: RunInfo, sides: Sequence[ConfigurationResults], candidates: Sequence[Candidate]
    ) -> None:
        self._info, self._candidates, self._metric = info, candidates, objective_of(info)
        self._sides = {side.configuration_id: side for side in sides}
        eligible = [candidate for candidate in candidates if candidate.eligible]
        # One that dropped out of a race stands in only if none of those left qualifies.
        self._eligible = [c for c in eligible if c.dropped_after is None] or eligible
        sign = -1 if self._metric.highest_first else 1
        ordered = sorted(
            (round(sign * value, _DIGITS), self._reuse_ms(c), c.configuration_id, c)
            for c in self._eligible
            if (value := self._value(c)) is not None
        )
        self._contenders = [candidate for *_, candidate in ordered]
        self._tied = {name for value, _, name, _ in ordered if value == ordered[0][0]}
        self._simulated = any(self._side(c).simulated for c in self._contenders)

    def selection(self) -> Selection | None:
        if not self._contenders:
            return None
        key = self._metric.key
        if self._info.objective == "priced_cost":
            listed = any(self._side(c).configuration.listed_prices for c in self._contenders)
            key += "_at_listed_prices" if listed else "_at_supplied_prices"
        return Selection(
            self._contenders[0].configuration_id,
            key,
            "simulated_fixture_suite_only" if self._simulated else "observed_suite_only",
        )

    def account(self) -> Iterator[str]:
        """Why the winner won, without its name, and then what to know before using it."""
        yield self._why_selected()
        yield from self._too_close()
        yield from islice(self._answers_worse(), 1)
        if self._info.objective == "latency":
            yield from self._timeouts()
        left = [c for c in self._candidates if c.dropped_after is None]
        if ids := [c.configuration_id for c in left if c.gate.status == "undecided"]:
            yield f"That may change once the results of {figures.names(ids)} are complete."
        elif self._info.gate:
            sides, winner = list(self._sides.values()), self._contenders[0].configuration_id
            yield from filter(None, [open_selection(sides, self._candidates, winner)])
        if self._info.subset:
            yield "That is on the sample, not on the whole suite."
        if self._simulated:
            yield "The figures are simulated."

    def standing(self, candidate: Candidate) -> str:
        if candidate not in self._eligible:
            return candidate.standing
        name, value, metric = self._side(candidate).name, self._value(candidate), self._metric
        has_gate = GateTest(self._side(candidate)).could_fail and (
            self._info.gate or not self._info.seeks_quality
        )
        its = f"{name} {'meets the gate' if has_gate else 'is not selected'}"
        its += f"{', but' if has_gate else ':'} its {metric.noun} is"
        if value is None:
            unrated = candidate.only_measured and metric is PASS_RATE
            return f"{name} has no pass rate." if unrated else f"{its} unknown."
        winner, shown = self._contenders[0], metric.show(value)
        if candidate is winner:
            return f"{name} {self._why_selected()}"
        rival, best = self._side(winner).name, metric.show(self._value(winner))
        if candidate.configuration_id in self._tied:
            slower = self._reuse_ms(winner) < self._reuse_ms(candidate)
            tiebreak = "reuse time" if slower else "the order of ids"
            return f"{name} ties with {rival} on {metric.noun} ({shown}), and loses on {tiebreak}."
        if shown != best:
            return f"{its} {shown}, against {best} for {rival}."
        side = "lower" if metric.highest_first else "higher"
        return f"{its} a hair {side} than {rival}'s: both round to {shown}."

    def why_none(self) -> str:
        noun, eligible = self._metric.noun, [c.configuration_id for c in self._eligible]
        first = self._eligible[0] if self._eligible else None
        if first and first.only_measured and self._metric is PASS_RATE:
            objective = f"score:{figures.name(next(iter(first.scores), 'CHECK_ID'))}"
            return f"no check passes or fails. For the highest mean, the objective is {objective}."
        if len(eligible) == 1:
            return f"only {figures.name(eligible[0])} qualifies, and its {noun} is unknown."
        if eligible:
            return f"the {noun} of {figures.names(eligible)} is unknown."
        if passing := next((c for c in self._candidates if c.meets_gate), None):
            return passing.standing
        if any(candidate.gate.status == "undecided" for candidate in self._candidates):
            if self._info.subset:
                return "only the whole suite can meet the gate."
            return "the results are incomplete, and no configuration has met the gate so far."
        return "no configuration meets the gate."

    def _side(self, candidate: Candidate) -> ConfigurationResults:
        return self._sides[candidate.configuration_id]

    def _value(self, candidate: Candidate) -> float | None:
        if self._info.objective == "latency" and self._side(candidate).has_untimed_answers:
            return None
        return self._metric.per_trial(candidate)

    def _reuse_ms(self, candidate: Candidate) -> float:
        """Only a fixture's breaks a tie. A live one is the time of a read from our own store."""
        written = self._info.mode == "fixture" and not self._info.seeks_quality
        time = candidate.mean_reuse_ms
        return time if written and time is not None else math.inf

    def _why_selected(self) -> str:
        metric, count = self._metric, len(self._contenders)
        shown = metric.show(self._value(self._contenders[0]))
        if count == 1 and self._info.dropouts and self._contenders[0].dropped_after is None:
            return f"is selected as the one that won the race ({metric.noun} {shown})."
        if count == 1:
            return f"is selected as the only one that qualifies ({metric.noun} {shown})."
        best = f"{'highest' if metric.highest_first else 'lowest'} {metric.noun}"
        return f"is selected: of the {count} that qualify, it has the {best} ({shown})."

    def _too_close(self) -> Iterator[str]:
        winner, *rivals = map(self._side, self._contenders)
        close = takewhile(lambda r: not surely_beats(self._metric, winner, r, len(rivals)), rivals)
        if ids := [side.configuration_id for side in close]:
            yield f"It cannot be told from {figures.names(ids)}: the gap could be noise."

    def _answers_worse(self) -> Iterator[str]:
        """Where another that qualifies is surely better, on the pass rate and then on each mean."""
        winner, rivals = self._contenders[0], len(self._eligible) - 1
        for metric in (PASS_RATE, *map(mean_score, winner.scores)):
            if (own := metric.of(winner)) is None:
                continue
            values = ((metric.of(c), c) for c in self._eligible)
            ahead = [(value, c) for value, c in values if value is not None and value > own]
            for value, other in sorted(ahead, key=lambda pair: -pair[0]):
                if surely_beats(metric, self._side(other), self._side(winner), rivals):
                    worse = "passes surely less often"
                    if metric.check_id:
                        worse = f"has a surely lower {metric.noun}"
                    yield (
                        f"It {worse} than {self._side(other).name} ({metric.show(own)} against "
                        f"{metric.show(value)}), which the objective {figures.name(metric.key)} "
                        "would prefer."
                    )

    def _timeouts(self) -> Iterator[str]:
        if count := sum(self._side(candidate).timeouts for candidate in self._contenders):
            calls = counted(count, "call")
            if self._info.timeout_s is None:
                yield f"Latency leaves out {calls} that timed out."
            else:
                yield f"Latency counts {calls} that timed out as {self._info.timeout_s:g} s each."
