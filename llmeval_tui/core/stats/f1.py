"""Macro-F1, which weighs every class alike, with intervals by the delta method."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from typing import NamedTuple, TypeAlias

from llmeval_tui.core.stats.differences import DifferenceEstimate
from llmeval_tui.core.stats.normal import ALPHA, Z95, critical_z, two_sided_p
from llmeval_tui.core.stats.rates import wilson

FEW_CASES = 10
"""With fewer true cases than this in a class, the interval misses more often than it should."""

_Table: TypeAlias = Mapping[tuple[Hashable, Hashable], int]


class MacroF1(NamedTuple):
    value: float
    interval: tuple[float, float]
    classes: int
    rarest: int
    """How many true cases the smallest class has."""


class _Classes:
    """Each class's F1, from counts of (truth, answer). The classes are those with true cases.

    With `padding`, each class gains that many imagined right cases, and as many wrong ones spread
    evenly over the other classes.
    """

    def __init__(self, table: _Table, padding: float = 0.0) -> None:
        true: Counter[Hashable] = Counter()
        answered: Counter[Hashable] = Counter()
        for (truth, answer), count in table.items():
            true[truth] += count
            answered[answer] += count
        self.true = true
        sizes = {name: count + answered[name] + 4 * padding for name, count in true.items()}
        f1 = {name: 2 * (table.get((name, name), 0) + padding) / sizes[name] for name in true}
        self.macro = math.fsum(f1.values()) / len(true)
        self.gain = {name: 2 / size / len(true) for name, size in sizes.items()}
        self.loss = {name: f1[name] / size / len(true) for name, size in sizes.items()}

    def influence(self, truth: Hashable, answer: Hashable) -> float:
        """How much one more such case would move the macro-F1."""
        gain = self.gain[truth] if truth == answer else 0.0
        return gain - self.loss[truth] - self.loss.get(answer, 0.0)

    def wrong_squares(self, offsets: Mapping[Hashable, float]) -> float:
        """The sum over classes of the mean (influence of a wrong answer - its offset)².

        Sums of the losses stand in for a loop over every pair of classes, which may be thousands.
        """
        others = len(self.loss) - 1
        total = math.fsum(self.loss.values())
        squares = math.fsum(loss * loss for loss in self.loss.values())
        result = 0.0
        for name, loss in self.loss.items():
            own = loss + offsets.get(name, 0.0)
            result += own * own + (2 * own * (total - loss) + squares - loss * loss) / others
        return result


def macro_f1(cases: Iterable[tuple[Hashable, Hashable]], z: float = Z95) -> MacroF1 | None:
    """From each case's (truth, answer). None with fewer than two true classes.

    An answer that is no true class is a miss.
    """
    table = Counter(cases)
    if len({truth for truth, _ in table}) < 2:
        return None
    value, padded = _Classes(table).macro, _Classes(table, 0.5)
    variance = sum(count * padded.influence(*cell) ** 2 for cell, count in table.items())
    right = sum(padded.influence(name, name) ** 2 for name in padded.true)
    variance += (right + padded.wrong_squares({})) / 2
    worth = padded.macro * (1 - padded.macro) / variance
    low, high = wilson(value * worth, worth, z)
    half = z * math.sqrt(variance)
    interval = max(0.0, min(low, value - half)), min(1.0, max(high, value + half))
    return MacroF1(value, interval, len(padded.true), min(padded.true.values()))


def paired_macro_f1(
    cases: Iterable[tuple[Hashable, Hashable, Hashable]], comparisons: float = 1
) -> DifferenceEstimate:
    """The second's macro-F1 less the first's, from each case's (truth, first's, second's)."""
    table = Counter(cases)
    if len({truth for truth, _, _ in table}) < 2:
        return DifferenceEstimate()
    firsts: Counter[tuple[Hashable, Hashable]] = Counter()
    seconds: Counter[tuple[Hashable, Hashable]] = Counter()
    for (truth, first, second), count in table.items():
        firsts[truth, first] += count
        seconds[truth, second] += count
    difference = _Classes(seconds).macro - _Classes(firsts).macro
    a, b = _Classes(firsts, 0.5), _Classes(seconds, 0.5)
    variance = sum(
        count * (b.influence(truth, second) - a.influence(truth, first)) ** 2
        for (truth, first, second), count in table.items()
    )
    # Each class's imagined cases: half that only the first gets right, and half the second.
    for right, wrong in ((a, b), (b, a)):
        variance += wrong.wrong_squares({c: right.influence(c, c) for c in right.true}) / 2
    error = math.sqrt(variance)
    half = critical_z(ALPHA / comparisons) * error
    return DifferenceEstimate(
        difference,
        (max(-1.0, difference - half), min(1.0, difference + half)),
        min(1.0, comparisons * two_sided_p(difference / error)),
    )
