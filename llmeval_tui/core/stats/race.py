"""Dropping the candidates that are surely beaten, at looks that are planned beforehand."""

from collections.abc import Callable, Mapping, Sequence
from operator import sub
from typing import NamedTuple

from llmeval_tui.core.stats.differences import DifferenceEstimate, paired
from llmeval_tui.core.stats.normal import ALPHA, critical_z, two_sided_p

LOOKS = 20
_PRICE_OF_LOOKING = 0.3
"""Standard errors added to the boundary, which keep the risk of all 20 looks together under 5%."""


class Look(NamedTuple):
    after: int
    """How many of the shuffled cases it sees. A group of cases counts as one."""
    comparisons: float
    """How many comparisons made together would ask for as much evidence as this look does."""


def planned_looks(cases: int, candidates: int) -> list[Look]:
    """Wang and Tsiatis's boundary, which is highest at first, shared among all the pairs."""
    last = critical_z(ALPHA / (candidates * (candidates - 1) / 2)) + _PRICE_OF_LOOKING
    boundaries = {-(-k * cases // LOOKS): last * (k / LOOKS) ** -0.25 for k in range(1, LOOKS + 1)}
    return [Look(after, ALPHA / two_sided_p(z)) for after, z in boundaries.items()]


def beaten(
    worst: Mapping[str, Sequence[float]],
    best: Mapping[str, Sequence[float]],
    comparisons: float,
    test: Callable[[Sequence[float], float], DifferenceEstimate] = paired,
) -> dict[str, str]:
    """Each candidate that is surely beaten, with the leading one of those that beat it.

    `worst` and `best` hold each candidate's results, case by case, should all its unknown trials
    fail or pass. A rival at its worst must beat it at its best, so an error is never a loss.
    """
    totals = {name: sum(results) for name, results in worst.items()}
    leaders = sorted(totals, key=totals.__getitem__, reverse=True)
    found = {}
    for name, results in best.items():
        most = sum(results)
        for rival in leaders:
            if totals[rival] <= most:
                break
            if rival == name:
                continue
            if test(list(map(sub, worst[rival], results)), comparisons).verdict == "better":
                found[name] = rival
                break
    return found
