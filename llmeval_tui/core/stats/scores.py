"""The mean of values with known bounds, such as scores, whose cases may come in groups."""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

from llmeval_tui.core.stats.differences import DifferenceEstimate, Spread
from llmeval_tui.core.stats.normal import ALPHA, LARGEST_Z, Z95, critical_z, two_sided_p
from llmeval_tui.core.stats.roots import last_true

_POOLED_DIGITS = 3
"""Groups of one size whose sums agree to this many digits are pooled at their mean, so that the
search for a limit takes no longer with 100,000 cases than with 2,000."""


@dataclass(frozen=True, slots=True)
class BoundedMean:
    """Rao's score test over every distribution within the bounds.

    On passes and failures it gives Wilson's interval, and on their paired differences Tango's.
    Unlike Student's t, it allows for a rare extreme value that has not shown yet.
    """

    total: float
    cases: int
    bounds: tuple[float, float]
    pools: tuple[tuple[float, int, int], ...]
    """Groups that are alike: the sum of one's values, its size, and how many there are."""

    @classmethod
    def of(
        cls,
        values: Sequence[float],
        groups: Sequence[Hashable] | None = None,
        bounds: tuple[float, float] = (0.0, 1.0),
    ) -> "BoundedMean":
        """`values` and `groups` have an item for each case. A group of None is a case alone."""
        members: defaultdict[Hashable, list[float]] = defaultdict(list)
        alike: defaultdict[tuple[float, int], list[float]] = defaultdict(list)
        for value, group in zip(values, groups or [None] * len(values), strict=True):
            if group is None:
                alike[round(value, _POOLED_DIGITS), 1].append(value)
            else:
                members[group].append(value)
        for together in members.values():
            total = math.fsum(together)
            alike[round(total, _POOLED_DIGITS), len(together)].append(total)
        pools = tuple((math.fsum(s) / len(s), size, len(s)) for (_, size), s in alike.items())
        return cls(math.fsum(values), len(values), bounds, pools)

    @property
    def mean(self) -> float:
        return self.total / self.cases if self.cases else 0.0

    @property
    def group_size(self) -> float:
        """The size of the group that a case is in, on average."""
        return sum(size * size * count for _, size, count in self.pools) / max(1, self.cases)

    def rules_out(self, mean: float, z: float = Z95) -> bool:
        """Whether the true mean is shown not to be `mean`."""
        excess = self.total - self.cases * mean
        if not excess:
            return False
        tilt = z * z / excess
        unseen = self.bounds[0] if excess > 0 else self.bounds[1]
        if 1 + tilt * self.group_size * (unseen - mean) <= 0:
            return False
        slope = 0.0
        for total, size, count in self.pools:
            tilted = tilt * (total - size * mean)
            if tilted <= -1:
                return False
            slope += count * tilted / (1 + tilted)
        return slope > 0

    def interval(self, z: float = Z95) -> tuple[float, float]:
        """The means that are not ruled out. With no data, that is all of them."""
        low, high = self.bounds
        if not self.cases:
            return low, high
        return (
            last_true(lambda mean: self.rules_out(mean, z), low, self.mean),
            -last_true(lambda mean: self.rules_out(-mean, z), -high, -self.mean),
        )

    def p_value(self, mean: float = 0.0) -> float:
        return two_sided_p(last_true(lambda z: self.rules_out(mean, z), 0.0, LARGEST_Z))


def paired_scores(
    differences: Sequence[float], groups: Sequence[Hashable] | None = None, comparisons: float = 1
) -> DifferenceEstimate:
    """Like `paired`, for scores, for cases in groups and for unequal repeats.

    It gives no verdict until the differences add up to nearly four times the size of a group,
    since a rare collapse could still undo less than that.
    """
    if not differences:
        return DifferenceEstimate()
    sample = BoundedMean.of(differences, groups, (-1.0, 1.0))
    return DifferenceEstimate(
        sample.mean,
        sample.interval(critical_z(ALPHA / comparisons)),
        min(1.0, comparisons * sample.p_value()),
        _spread(sample),
    )


def _spread(sample: BoundedMean) -> Spread:
    """Of whole groups, shared out over their cases, so that `cases_needed` allows for them."""
    mean = sample.mean
    squares = sum(count * (total - size * mean) ** 2 for total, size, count in sample.pools)
    return Spread(squares / sample.cases, sample.group_size)
