"""The estimate of a difference between two sides, and whether missing trials could overturn it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Literal, TypeAlias

from llmeval_tui.core.analysis.pairing import Pairing
from llmeval_tui.core.analysis.results import (
    CaseCounts,
    ConfigurationResults,
    share_levels,
    unknown_trials,
)
from llmeval_tui.core.stats.differences import DifferenceEstimate, Mean, unpaired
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
    a: Mean
    b: Mean
    estimate: DifferenceEstimate
    possible: tuple[DifferenceEstimate, ...]
    """The estimates that the unknown trials could lead to."""
    unknown: str
    """The unknown trials in words, or empty."""

    @property
    def settled(self) -> bool:
        """The verdict stands however the unknown trials turn out."""
        return all(each.verdict == self.estimate.verdict for each in self.possible)

    @property
    def could_be_worse(self) -> bool:
        return any(each.verdict == "worse" for each in (self.estimate, *self.possible))

    @property
    def weakest(self) -> DifferenceEstimate:
        """The least that is shown, however the unknown trials turn out."""
        return weakest([self.estimate, *self.possible])


def weakest(estimates: list[DifferenceEstimate]) -> DifferenceEstimate:
    """The one that shows least, or nothing if they disagree on which side is ahead."""
    gaps = [estimate.difference or 0 for estimate in estimates]
    if min(gaps) <= 0 <= max(gaps):
        return DifferenceEstimate()
    return max(estimates, key=lambda estimate: estimate.p_value)


def weigh(pairing: Pairing, comparisons: float) -> Evidence:
    if pairing.shared:
        return _paired(pairing, comparisons)
    return _unpaired(pairing.a, pairing.b, comparisons)


def _paired(pairing: Pairing, comparisons: float) -> Evidence:
    shared, scored, stop = pairing.shared, pairing.scored, pairing.early_stop
    early = stop is not None
    if look := pairing.look:
        # Only a planned look allows for the stop, and its level already allows for every pair.
        comparisons, early = look.comparisons, look.after < len(pairing.b.table.cases)
        shared = {case_id: pair for case_id, pair in shared.items() if case_id in pairing.raced}
        scored = {case_id: pair for case_id, pair in scored.items() if case_id in pairing.raced}
    differences = {case_id: b.worst - a.worst for case_id, (a, b) in scored.items()}
    estimate = pairing.estimate(differences, comparisons)
    if stop:
        estimate = DifferenceEstimate(stop.difference, stop.interval, stop.p_value, estimate.spread)
    possible: tuple[DifferenceEstimate, ...] = ()
    unknown = ""
    # The stopping rule has already counted every error against the side that it found ahead.
    if len(scored) < len(shared) and not stop:
        possible = tuple(pairing.estimate(each, comparisons) for each in _completions(shared))
        unknown = unknown_trials(chain.from_iterable(shared.values()))
    return Evidence(
        method="anytime" if early else "paired",
        cases=stop.cases if stop else len(scored),
        a=pairing.a.observed_rate({case_id: a for case_id, (a, _) in scored.items()}) or NO_RATE,
        b=pairing.b.observed_rate({case_id: b for case_id, (_, b) in scored.items()}) or NO_RATE,
        estimate=estimate,
        possible=possible,
        unknown=unknown,
    )


def _completions(pairs: Mapping[str, tuple[CaseCounts, CaseCounts]]) -> Iterator[dict[str, float]]:
    """Per-case differences that the unknown trials could give, from b's worst to its best.

    The two ends are not enough. Small losses that are all alike can be clearer evidence than the
    same with one large loss among them, so the cases are drawn toward each level in between.
    """
    ranges = {
        pair: (pair[1].worst - pair[0].best, pair[1].best - pair[0].worst)
        for pair in set(pairs.values())
    }
    shares = share_levels(chain.from_iterable(ranges))
    for level in {sign * share for share in shares for sign in (-1, 1)}:
        nearest = {pair: min(max(level, low), high) for pair, (low, high) in ranges.items()}
        yield {case_id: nearest[pair] for case_id, pair in pairs.items()}


def _unpaired(a: ConfigurationResults, b: ConfigurationResults, comparisons: float) -> Evidence:
    (a_worst, a_seen, a_best), (b_worst, b_seen, b_best) = _rates(a), _rates(b)
    return Evidence(
        method="unpaired",
        cases=0,
        a=a_seen,
        b=b_seen,
        estimate=unpaired(a_seen, b_seen, comparisons),
        possible=(unpaired(a_best, b_worst, comparisons), unpaired(a_worst, b_best, comparisons)),
        unknown=unknown_trials([*a.tallies.values(), *b.tallies.values()]),
    )


def _rates(side: ConfigurationResults) -> tuple[Mean, Mean, Mean]:
    """The rate at worst, over the fully scored cases, and at best."""
    tallies = side.tallies.items()
    trials = sum(tally.planned for _, tally in tallies)
    return (
        side.rate({case_id: tally.worst for case_id, tally in tallies}, trials),
        side.observed_rate({case_id: t for case_id, t in tallies if not t.unknown}) or NO_RATE,
        side.rate({case_id: tally.best for case_id, tally in tallies}, trials),
    )
