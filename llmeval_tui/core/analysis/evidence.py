"""The estimate of a difference between two sides, and whether missing trials could overturn it."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Literal, TypeAlias

from llmeval_tui.core.analysis.pairing import Pairing
from llmeval_tui.core.analysis.results import (
    CaseCounts,
    observed_rate,
    share_levels,
    unknown_trials,
)
from llmeval_tui.core.stats.differences import DifferenceEstimate, Direction, paired, unpaired
from llmeval_tui.core.stats.rates import Rate

Method: TypeAlias = Literal["paired", "unpaired", "anytime"]

NO_RATE = Rate.of([], 0)
FEW_CASES = 10
"""Up to here the paired interval errs more often than it says."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Evidence:
    method: Method
    cases: int
    """Paired cases behind the estimate."""
    a: Rate
    b: Rate
    estimate: DifferenceEstimate
    possible: frozenset[Direction]
    """The verdicts that the unknown trials could lead to."""
    unknown: str
    """The unknown trials in words, or empty."""

    @property
    def settled(self) -> bool:
        """The verdict stands however the unknown trials turn out."""
        return self.possible <= {self.estimate.verdict}


def weigh(pairing: Pairing, comparisons: int) -> Evidence:
    if pairing.shared:
        return _paired(pairing, comparisons)
    return _unpaired(pairing.a.tallies.values(), pairing.b.tallies.values(), comparisons)


def _paired(pairing: Pairing, comparisons: int) -> Evidence:
    shared, scored, stop = pairing.shared.values(), pairing.scored.values(), pairing.early_stop
    estimate = paired([b.worst - a.worst for a, b in scored], comparisons)
    if stop:
        estimate = DifferenceEstimate(stop.difference, stop.interval, stop.p_value, estimate.spread)
    possible: frozenset[Direction] = frozenset()
    unknown = ""
    # The stopping rule has already counted every error against the side that it found ahead.
    if len(scored) < len(shared) and not stop:
        possible = frozenset(paired(each, comparisons).verdict for each in _completions(shared))
        unknown = unknown_trials(chain.from_iterable(shared))
    return Evidence(
        method="anytime" if stop else "paired",
        cases=stop.cases if stop else len(scored),
        a=observed_rate([a for a, _ in scored]) or NO_RATE,
        b=observed_rate([b for _, b in scored]) or NO_RATE,
        estimate=estimate,
        possible=possible,
        unknown=unknown,
    )


def _completions(pairs: Collection[tuple[CaseCounts, CaseCounts]]) -> Iterator[list[float]]:
    """Per-case differences that the unknown trials could give, from b's worst to its best.

    The two ends are not enough. Small losses that are all alike can be clearer evidence than the
    same with one large loss among them, so the cases are drawn toward each level in between.
    """
    ranges = Counter((b.worst - a.best, b.best - a.worst) for a, b in pairs)
    shares = share_levels(chain.from_iterable(pairs))
    for level in {sign * share for share in shares for sign in (-1, 1)}:
        differences: list[float] = []
        for (low, high), cases in ranges.items():
            differences += [min(max(level, low), high)] * cases
        yield differences


def _unpaired(a: Collection[CaseCounts], b: Collection[CaseCounts], comparisons: int) -> Evidence:
    (a_worst, a_seen, a_best), (b_worst, b_seen, b_best) = _rates(a), _rates(b)
    return Evidence(
        method="unpaired",
        cases=0,
        a=a_seen,
        b=b_seen,
        estimate=unpaired(a_seen, b_seen, comparisons),
        possible=frozenset(
            unpaired(*ends, comparisons).verdict for ends in [(a_best, b_worst), (a_worst, b_best)]
        ),
        unknown=unknown_trials([*a, *b]),
    )


def _rates(tallies: Collection[CaseCounts]) -> tuple[Rate, Rate, Rate]:
    """The rate at worst, over the fully scored cases, and at best."""
    trials = sum(tally.planned for tally in tallies)
    return (
        Rate.of([tally.worst for tally in tallies], trials),
        observed_rate([tally for tally in tallies if not tally.unknown]) or NO_RATE,
        Rate.of([tally.best for tally in tallies], trials),
    )
