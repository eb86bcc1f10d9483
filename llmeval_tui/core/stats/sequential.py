"""A test that may be looked at after every case, so that a run can stop once the answer is in."""

import math
from collections import Counter

from llmeval_tui.core.stats.roots import last_true

_STAKES = (0.1, 0.2, 0.4, 0.6, 0.8)
_LOG_THRESHOLD = math.log(200)
"""By Ville's inequality, luck takes each of the two bets this far once in 200 runs at most."""


class SequentialTest:
    """Bets on each side being the better one, and fires when either bet has grown 200-fold.

    Feed it cases in an order shuffled beforehand, never in the order in which they finish. Its
    level is 1%: the interval excludes 0, and the p-value is at most 0.01, exactly when it has
    fired. From then on its figures stay as they are.
    """

    def __init__(self) -> None:
        self.fired = False
        self.cases = 0
        self._seen: Counter[float] = Counter()
        self._log_wealth = {side: [0.0] * len(_STAKES) for side in (1, -1)}

    def add(self, difference: float) -> None:
        """Take one case: the second side's share of repeats passed, less the first's."""
        if self.fired:
            return
        self.cases += 1
        self._seen[difference] += 1
        if difference:
            for side, wealth in self._log_wealth.items():
                for index, stake in enumerate(_STAKES):
                    wealth[index] += math.log1p(stake * side * difference)
            self.fired = self._log_evidence() >= _LOG_THRESHOLD

    @property
    def mean(self) -> float:
        """The mean difference so far. After firing it tends to overstate the true one."""
        total = math.fsum(difference * count for difference, count in self._seen.items())
        return total / self.cases if self.cases else 0.0

    @property
    def p_value(self) -> float:
        return math.exp(min(0.0, math.log(2) - self._log_evidence()))

    def interval(self) -> tuple[float, float]:
        """The true differences that neither bet has ruled out."""
        return self._limit(1), -self._limit(-1)

    def _log_evidence(self) -> float:
        return max(map(_log_mean, self._log_wealth.values()))

    def _limit(self, side: int) -> float:
        def ruled_out(truth: float) -> bool:
            gains = [((side * d - truth) / (1 + abs(truth)), n) for d, n in self._seen.items()]
            wealth = [sum(n * math.log1p(stake * gain) for gain, n in gains) for stake in _STAKES]
            return _log_mean(wealth) >= _LOG_THRESHOLD

        return last_true(ruled_out, -1.0, 1.0)


def _log_mean(logs: list[float]) -> float:
    """The log of the mean of values given as logs, which would overflow or vanish as they are."""
    top = max(logs)
    return top + math.log(sum(math.exp(log - top) for log in logs) / len(logs))
