"""The difference between two pass rates, and how many cases it takes to see one."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from operator import mul
from statistics import NormalDist
from typing import Literal, NamedTuple, Protocol, TypeAlias

from llmeval_tui.core.stats.normal import ALPHA, LARGEST_Z, critical_z, two_sided_p
from llmeval_tui.core.stats.roots import last_true

Direction: TypeAlias = Literal["better", "worse", "inconclusive"]

_POWER_Z = NormalDist().inv_cdf(0.8)
_MOST_CASES = 10**9


class Spread(NamedTuple):
    """How much the per-case differences vary. The defaults stand in where there is no data."""

    variance: float = 0.25
    step: float = 1.0
    """The typical size of a difference that is not zero: 1 without repeats."""


@dataclass(frozen=True, slots=True)
class DifferenceEstimate:
    """The second rate less the first. The p-value is below 0.05 when the interval excludes 0."""

    difference: float | None = None
    interval: tuple[float, float] = (-1.0, 1.0)
    p_value: float = 1.0
    spread: Spread | None = None

    @property
    def verdict(self) -> Direction:
        low, high = self.interval
        return "better" if low > 0 else "worse" if high < 0 else "inconclusive"


def paired(differences: Sequence[float], comparisons: float = 1) -> DifferenceEstimate:
    """Bonett and Price's interval on per-case differences, each from -1 to 1.

    It adds two imagined cases, one for each side. They are scaled to the typical difference, so
    that they do not swamp the small ones that repeats give. The interval and the p-value are both
    corrected (Bonferroni) for the number of `comparisons` made together.
    """
    if not differences:
        return DifferenceEstimate()
    total = math.fsum(differences)
    squares = math.fsum(map(mul, differences, differences))
    step = (squares + 1) / (math.fsum(map(abs, differences)) + 1)
    padded = len(differences) + 2
    centre = total / padded
    variance = (squares + 2 * step**2) / padded - centre**2
    error = math.sqrt(variance / padded)
    half = critical_z(ALPHA / comparisons) * error
    return DifferenceEstimate(
        total / len(differences),
        (max(-1.0, centre - half), min(1.0, centre + half)),
        min(1.0, comparisons * two_sided_p(centre / error)),
        Spread(variance, step),
    )


class Mean(Protocol):
    """A mean over cases, with an interval at any level."""

    @property
    def mean(self) -> float: ...
    @property
    def cases(self) -> int: ...
    def interval(self, z: float = ...) -> tuple[float, float]: ...


def unpaired(first: Mean, second: Mean, comparisons: float = 1) -> DifferenceEstimate:
    """Newcombe's hybrid score interval, for rates measured on different cases."""
    if not first.cases or not second.cases:
        return DifferenceEstimate()
    difference = second.mean - first.mean

    def interval(z: float) -> tuple[float, float]:
        first_low, first_high = first.interval(z)
        second_low, second_high = second.interval(z)
        return (
            max(-1.0, difference - math.hypot(second.mean - second_low, first_high - first.mean)),
            min(1.0, difference + math.hypot(second_high - second.mean, first.mean - first_low)),
        )

    def excludes_zero(z: float) -> bool:
        low, high = interval(z)
        return low > 0 or high < 0

    # Reading the p-value off the interval itself keeps the two from disagreeing.
    p_value = two_sided_p(last_true(excludes_zero, 0.0, LARGEST_Z))
    return DifferenceEstimate(
        difference, interval(critical_z(ALPHA / comparisons)), min(1.0, comparisons * p_value)
    )


def overlap_verdict(first: tuple[float, float], second: tuple[float, float]) -> Direction:
    """The conservative rule: the second is better or worse only if the intervals lie apart."""
    if second[0] > first[1]:
        return "better"
    return "worse" if second[1] < first[0] else "inconclusive"


def cases_needed(difference: float, spread: Spread, comparisons: float = 1) -> int:
    """The fewest paired cases that reveal a true `difference` four times in five."""
    z = critical_z(ALPHA / comparisons)
    # Sides that have rarely differed so far understate the spread: a real difference of this
    # size brings at least this much with it.
    variance = max(spread.variance, difference * (spread.step - difference))

    def enough(cases: int) -> bool:
        noise = cases * variance
        margin = z * math.sqrt(noise + 2 * spread.step**2) + _POWER_Z * math.sqrt(noise)
        return cases * difference >= margin

    return bisect_left(range(_MOST_CASES), True, key=enough)
