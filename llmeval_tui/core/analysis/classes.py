"""How well one configuration classifies: macro-F1, each class's figures, and what it confuses."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import TypeAlias, TypeVar

from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.stats.f1 import MacroF1, macro_f1
from llmeval_tui.core.stats.normal import Z95

_Cell = TypeVar("_Cell", bound=Hashable)
_Table: TypeAlias = defaultdict[tuple[str, str | None], float]
"""By expected and given label, how many cases. The repeats of a case share its weight."""


@dataclass(frozen=True, slots=True)
class ClassFigures:
    label: str
    cases: int
    """Those for which it is the right label."""
    precision: float | None
    """None if it was never the answer."""
    recall: float | None
    """None if it was never the right answer, as is `f1`."""
    f1: float | None


@dataclass(frozen=True, slots=True)
class Confusion:
    expected: str
    given: str | None
    """None if the answer is no label."""
    trials: int


class Classification:
    def __init__(self, side: ConfigurationResults, check_id: str) -> None:
        self._side, self._check_id = side, check_id
        self.expected: dict[str, str] = {}
        """By case id."""
        self.given: dict[str, tuple[str | None, ...]] = {}
        """By case id, the answers of the repeats that have a score."""
        alike: dict[tuple[str | None, ...], tuple[str | None, ...]] = {}
        for row in side.rows:
            score, scoring = row.score(check_id) or (None, None)
            if scoring and scoring.expected is not None:
                self.expected[row.case_id] = scoring.expected
                if score is not None:
                    answers = (*self.given.get(row.case_id, ()), scoring.given)
                    self.given[row.case_id] = alike.setdefault(answers, answers)
        self._table: _Table = defaultdict(float)
        for case_id, answers in self.given.items():
            for answer in answers:
                self._table[self.expected[case_id], answer] += 1 / len(answers)

    def macro_f1(self) -> MacroF1 | None:
        """Of the answers that have a score. None with fewer than two classes."""
        return self._macro_f1(self._table, Z95)

    def confusion(self) -> tuple[Confusion, ...]:
        """The cells that are not empty, the fullest first."""
        cells = Counter(
            (self.expected[case_id], answer)
            for case_id, answers in self.given.items()
            for answer in answers
        )
        return tuple(Confusion(*cell, trials) for cell, trials in cells.most_common())

    def classes(self) -> tuple[ClassFigures, ...]:
        true, answered = _margins(self._table)

        def figures(label: str) -> ClassFigures:
            right, cases, times = self._table.get((label, label), 0), true[label], answered[label]
            recall, f1 = (right / cases, 2 * right / (cases + times)) if cases else (None, None)
            return ClassFigures(label, round(cases), right / times if times else None, recall, f1)

        return tuple(map(figures, sorted(true.keys() | answered.keys())))

    def bounds(self, z: float | None) -> tuple[float, float] | None:
        """The macro-F1, or with `z` its lower limit, at worst and at best over the missing answers.

        None if it has no value however they turn out.
        """
        wrong: _Table = defaultdict(float)
        gaps = []
        for case_id, case in self._side.scores[self._check_id]:
            if case_id not in self.expected:
                return 0.0, 1.0  # It has not run, so not even its class is known.
            truth, weight = self.expected[case_id], 1 / (case.known + case.missing)
            for answer in (*self.given.get(case_id, ()), *[None] * case.missing):
                wrong[truth, answer] += weight
            gaps += [(truth, weight)] * case.missing
        right = wrong.copy()
        for truth, weight in gaps:
            right[truth, None] -= weight
            right[truth, truth] += weight
        worst, best = self._macro_f1(wrong, z or Z95), self._macro_f1(right, z or Z95)
        if worst is None or best is None:
            return None
        harm = sum(_most_harm(wrong, [weight for _, weight in gaps])) / worst.classes
        if z is None:
            return worst.value - harm, best.value
        return max(0.0, worst.interval[0] - harm), best.interval[0]

    def _macro_f1(self, table: _Table, z: float) -> MacroF1 | None:
        return macro_f1(as_independent(table, self._side.groups(self.expected)), z)


def as_independent(
    table: Mapping[_Cell, float], groups: list[Hashable] | None
) -> Mapping[_Cell, float]:
    """The table with as few cases as it is worth, if the cases of a group always go alike."""
    if not groups:
        return table
    sizes = Counter(groups)
    size = sum(1 if group is None else sizes[group] for group in groups) / len(groups)
    return {cell: cases / size for cell, cases in table.items()}


def _margins(table: _Table) -> tuple[defaultdict[str, float], defaultdict[str, float]]:
    """How often each label is the right one, and how often it is the answer."""
    true: defaultdict[str, float] = defaultdict(float)
    answered: defaultdict[str, float] = defaultdict(float)
    for (truth, answer), cases in table.items():
        true[truth] += cases
        if answer is not None:
            answered[answer] += cases
    return true, answered


def _most_harm(table: _Table, weights: list[float]) -> Iterator[float]:
    """What each missing answer could take from a class's F1 by naming that class wrongly."""
    true, answered = _margins(table)
    step = max(weights, default=0)

    def entry(right: float, size: float) -> tuple[float, float, float]:
        return 2 * right / (size + step) - 2 * right / size, right, size

    classes = [entry(table.get((name, name), 0), n + answered[name]) for name, n in true.items()]
    heapq.heapify(classes)
    for _ in weights:
        change, right, size = classes[0]
        heapq.heapreplace(classes, entry(right, size + step))
        yield -change
