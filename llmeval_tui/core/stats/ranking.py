"""Where each of several candidates could truly rank."""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

from llmeval_tui.core.stats.differences import DifferenceEstimate
from llmeval_tui.core.stats.normal import ALPHA


class Rank(NamedTuple):
    interval: tuple[int, int]
    """The best and the worst place that is plausible, at 95% for this candidate. 1 is first."""
    could_be_best: bool


def rank(
    count: int, compare: Callable[[int, int], DifferenceEstimate], *, corrected: bool = False
) -> list[Rank]:
    """`compare(i, j)` gives candidate j less candidate i.

    Its p-values are corrected here for the number of rivals, unless they are `corrected` already.
    """
    rivals = 1 if corrected else count - 1
    above, below, beaten = [0] * count, [0] * count, set[int]()
    for first, second in combinations(range(count), 2):
        estimate = compare(first, second)
        if not estimate.difference:
            continue
        loser, winner = (first, second) if estimate.difference > 0 else (second, first)
        if estimate.p_value < ALPHA / rivals:
            above[loser] += 1
            below[winner] += 1
        # One-sided, as only a loss rules out being best. With a single rival that would name a
        # best of two equals one time in ten, so two are held to the level of their comparison.
        if estimate.p_value / 2 < ALPHA / max(2, rivals):
            beaten.add(loser)
    if len(beaten) == count:
        # Pairs that share different cases can beat each other in a circle, which shows nothing.
        return [Rank((1, count), True)] * count
    return [Rank((1 + above[i], count - below[i]), i not in beaten) for i in range(count)]
