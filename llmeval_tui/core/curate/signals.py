"""What makes a graded trace worth a case."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

from llmeval_tui.core.model.step import Step
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.model.trial import Trial
from llmeval_tui.core.model.verdict import CheckResult
from llmeval_tui.core.stats.percentiles import percentile

_RULE, _FAILURE, _TOOL_ERROR, _ODDITY = 4, 3, 2, 1
"""Weights. What is known to be wrong comes before what is only unusual."""

_FEWEST_FOR_NORMS = 20
_RARE_SHARE = 0.01
_LEAST_SPREAD = 2
"""Where nearly every trace has one length, a step more or less is still ordinary."""


class Signal(NamedTuple):
    kind: str
    """A check's id, or a name such as `tool-error`. Samples are spread over kinds."""
    variety: str
    """Such as the tool at fault. Within a kind, samples are spread over these."""
    weight: float
    reason: str
    """May name tools, but quotes nothing."""


class Norms:
    """What is usual among a set of traces. Of a small set, nothing is called unusual."""

    def __init__(self, trials: Iterable[Trial]) -> None:
        lengths = []
        self._pairs: Counter[tuple[str, str]] = Counter()
        for trial in trials:
            if (steps := _whole_trajectory(trial)) is not None:
                lengths.append(len(steps))
                self._pairs.update(_pairs_in(steps))
        lengths.sort()
        self._count = len(lengths)
        self._quartiles = [percentile(lengths, share) or 0 for share in (0.25, 0.5, 0.75)]

    def oddities(self, trial: Trial) -> Iterator[Signal]:
        steps = _whole_trajectory(trial)
        if steps is None or self._count < _FEWEST_FOR_NORMS:
            return
        low, median, high = self._quartiles
        fence = 1.5 * max(high - low, _LEAST_SPREAD)
        if not low - fence <= len(steps) <= high + fence:
            reason = f"{counted(len(steps), 'step')}, where the median is {median:g}"
            yield Signal("step-count", "many" if len(steps) > high else "few", _ODDITY, reason)
        rarest = min(_pairs_in(steps), key=self._pairs.__getitem__, default=None)
        if rarest and self._pairs[rarest] <= max(1, self._count * _RARE_SHARE):
            order = " then ".join(rarest)
            reason = f"{order}, as in only {self._pairs[rarest]:,} of {self._count:,} traces"
            yield Signal("rare-sequence", order, _ODDITY, reason)


def signals_of(trial: Trial, norms: Norms) -> list[Signal]:
    """The weightiest first."""
    found = [*_faults(trial), *norms.oddities(trial)]
    return sorted(found, key=lambda signal: -signal.weight)


def _faults(trial: Trial) -> Iterator[Signal]:
    steps = trial.outcome.steps or ()
    for check in trial.checks:
        if check.verdict.status == "failed":
            yield _failed_check(check, steps)
    if failure := trial.outcome.failure:
        reason = f"the run ended without a complete answer ({failure.category})"
        yield Signal("no-answer", failure.category, _FAILURE, reason)
    for number, step in enumerate(steps, start=1):
        if step.tool and step.error is not None:
            reason = f"step {number}: {step.tool} failed"
            yield Signal("tool-error", step.tool, _TOOL_ERROR, reason)
            break


def _failed_check(check: CheckResult, steps: tuple[Step, ...]) -> Signal:
    verdict = check.verdict
    if check.kind == "judge":
        return Signal(check.id, "", _FAILURE + 1 - (verdict.observed or 0), verdict.reason)
    if check.kind == "outcome":
        last_tool = next((step.tool for step in reversed(steps) if step.tool), "")
        return Signal(check.id, last_tool, _FAILURE, verdict.reason)
    number = next((found.step for found in verdict.violations if found.step), None)
    tool = steps[number - 1].tool if number else None
    return Signal(check.id, tool or "", _RULE, verdict.reason)


def _whole_trajectory(trial: Trial) -> tuple[Step, ...] | None:
    return None if trial.outcome.steps_incomplete else trial.outcome.steps


def _pairs_in(steps: tuple[Step, ...]) -> list[tuple[str, str]]:
    """Each pair of tools that are called one after the other, once. Parallel calls are no pair."""
    calls = [(step.tool, step.turn) for step in steps if step.tool]
    pairs = ((a, b) for (a, turn), (b, later) in pairwise(calls) if turn is None or turn != later)
    return list(dict.fromkeys(pairs))
