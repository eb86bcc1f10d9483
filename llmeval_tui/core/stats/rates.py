"""One configuration's pass rate: its interval, and how it holds up over repeats."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from llmeval_tui.core.stats.normal import Z95


def wilson(passes: float, n: float, z: float = Z95) -> tuple[float, float]:
    """The Wilson score interval, at 95% by default. With no data it is (0, 1)."""
    if n <= 0:
        return 0.0, 1.0
    centre = (passes + z * z / 2) / (n + z * z)
    half = z * math.sqrt(max(0.0, passes * (n - passes) / n) + z * z / 4) / (n + z * z)
    return (
        0.0 if passes <= 0 else max(0.0, centre - half),
        1.0 if passes >= n else min(1.0, centre + half),
    )


class Rate(NamedTuple):
    """A mean of per-case pass rates, with the weight of evidence behind it."""

    mean: float
    cases: int
    effective_trials: float
    """How many independent trials the repeats are worth: from `cases` up to all of them."""

    @classmethod
    def of(cls, case_rates: Sequence[float], trials: int) -> "Rate":
        cases = len(case_rates)
        mean = math.fsum(case_rates) / cases if cases else 0.0
        if cases <= 1 or trials <= cases or mean in (0, 1):
            return cls(mean, cases, cases)
        variance = math.fsum((rate - mean) ** 2 for rate in case_rates) / (cases - 1)
        worth = mean * (1 - mean) * cases / variance if variance else trials
        return cls(mean, cases, min(max(worth, cases), trials))

    def interval(self, z: float = Z95) -> tuple[float, float]:
        low, high = wilson(self.mean * self.effective_trials, self.effective_trials, z)
        # A flawless result shows no spread and so earns no credit for its repeats. Without this
        # bound, failing one repeat would raise the lower end above that of failing none.
        return (
            min(low, wilson(self.cases, self.cases, z)[0]),
            max(high, wilson(0, self.cases, z)[1]),
        )


def rate_interval(case_rates: Sequence[float], trials: int) -> tuple[float, float]:
    """The 95% interval of a pass rate, with the case as the unit.

    `case_rates` holds each case's share of repeats passed, and `trials` counts all the repeats.
    """
    return Rate.of(case_rates, trials).interval()


def cases_to_show(rate: float, z: float = Z95) -> int:
    """How many cases, all passing, lift the interval's lower end to `rate`, which is below 1."""
    return math.ceil(rate * z**2 / (1 - rate))


def pass_hat_k(cases: Iterable[tuple[int, int]]) -> tuple[float, ...]:
    """The chance that k repeats of a case all pass, from each case's (passes, trials).

    k runs from 1 to the fewest trials that any case has. Many cases are quicker as a `Counter`.
    """
    alike = Counter(cases)
    totals = [0.0] * min((trials for _, trials in alike), default=0)
    for (passes, trials), count in alike.items():
        chance = 1.0
        for drawn in range(min(passes, len(totals))):
            chance *= (passes - drawn) / (trials - drawn)
            totals[drawn] += count * chance
    return tuple(total / alike.total() for total in totals)


def pass_at_k(cases: Iterable[tuple[int, int]]) -> tuple[float, ...]:
    """The chance that at least one of k repeats passes, for the same k as `pass_hat_k`."""
    failures = {(trials - passes, trials): n for (passes, trials), n in Counter(cases).items()}
    return tuple(1 - chance for chance in pass_hat_k(Counter(failures)))
