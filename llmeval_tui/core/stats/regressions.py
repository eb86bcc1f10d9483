"""Which of many tags fell by more than luck explains."""

import math
from bisect import bisect_right
from collections.abc import Mapping
from itertools import count

from llmeval_tui.core.stats.normal import ALPHA


def sign_test(regressed: int, fixed: int) -> float:
    """The chance of so few fixes, if a case that changes is as likely to go either way."""
    changed = regressed + fixed
    whole = math.lgamma(changed + 1) - changed * math.log(2)
    chances = (whole - math.lgamma(k + 1) - math.lgamma(changed - k + 1) for k in range(fixed + 1))
    return min(1.0, math.fsum(map(math.exp, chances)))


def regressed_tags(changes: Mapping[str, tuple[int, int]]) -> dict[str, float]:
    """The tags that fell, with their p-values, from each tag's cases (regressed, fixed).

    The tags share the 5% risk by Holm's steps. One with too few changes ever to reach the level
    takes no share of it (Tarone's rule). Both sides must have the same number of repeats.
    """
    p_values = {tag: sign_test(*counts) for tag, counts in changes.items()}
    fallen: dict[str, float] = {}
    while True:
        least = sorted(0.5 ** sum(changes[tag]) for tag in p_values)
        shares = next(k for k in count(1) if bisect_right(least, ALPHA / k) <= k)
        found = [tag for tag, p_value in p_values.items() if p_value <= ALPHA / shares]
        if not found:
            return dict(sorted(fallen.items(), key=lambda item: item[1]))
        fallen |= {tag: p_values.pop(tag) for tag in found}
