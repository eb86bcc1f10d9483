"""Whether B's mean score is really higher than A's, check by check."""

import heapq
from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.case_scores import CaseScore
from llmeval_tui.core.analysis.classes import Classification, as_independent
from llmeval_tui.core.analysis.evidence import weakest
from llmeval_tui.core.analysis.pairing import Pairing
from llmeval_tui.core.analysis.results import mean
from llmeval_tui.core.model.score import on_scale
from llmeval_tui.core.stats.differences import DifferenceEstimate, Direction, unpaired
from llmeval_tui.core.stats.f1 import paired_macro_f1
from llmeval_tui.core.stats.scores import paired_scores

_FELL_MOST = 10


@dataclass(frozen=True, slots=True)
class F1Difference:
    difference: float
    interval: tuple[float, float]
    p_value: float
    verdict: Direction


@dataclass(frozen=True, slots=True, kw_only=True)
class ScoreDifference:
    """B less A on one check. Scores are from 0 to 1 here, whatever `scale` they are shown on."""

    a: float | None
    b: float | None
    difference: float | None
    interval: tuple[float, float]
    p_value: float
    verdict: Direction
    settled: bool
    """False if the missing scores could change the verdict."""
    could_be_worse: bool
    cases: int
    """Paired cases behind the difference."""
    left_out: int
    """Paired cases that lack a score on either side."""
    scale: tuple[int, int]
    fell_most: tuple[str, ...]
    """The ids of the few cases whose score fell furthest."""
    macro_f1: F1Difference | None = None

    @property
    def shown_means(self) -> tuple[str, str]:
        a, b = (None if x is None else on_scale(x, self.scale) for x in (self.a, self.b))
        return figures.score(a), figures.score(b)

    @property
    def shown_difference(self) -> str:
        return figures.score_change(self.difference and self.difference * self._span)

    @property
    def shown_interval(self) -> str:
        return " to ".join(figures.score_change(limit * self._span) for limit in self.interval)

    @property
    def _span(self) -> int:
        return self.scale[1] - self.scale[0]


def compare_scores(pairing: Pairing, comparisons: float) -> dict[str, ScoreDifference]:
    """By check id. An early stop depends on the results, so no interval would hold after one."""
    a, b = pairing.a, pairing.b
    if pairing.early_stop or (pairing.look and (a.dropout or b.dropout)):
        return {}
    found = {}
    for check_id in (check_id for check_id in b.scores if check_id in a.scores):
        gap = _ScoreGap(pairing, check_id, comparisons)
        alike = a.scores[check_id].check.scale == b.scores[check_id].check.scale
        if alike and (gap.left_out or gap.estimate.difference is not None):
            found[check_id] = gap.summary()
            if b.scores[check_id].check.labels:
                found[check_id] = _with_f1(
                    found[check_id], _f1_difference(pairing, check_id, comparisons)
                )
    return found


def shown_gap(pairing: Pairing, check_id: str, comparisons: float) -> DifferenceEstimate:
    """The least that is shown, whatever the missing scores are."""
    if check_id not in pairing.b.scores:
        return DifferenceEstimate()
    gap = _ScoreGap(pairing, check_id, comparisons)
    return weakest([gap.estimate, *gap.possible])


def paired_cases(pairing: Pairing, check_id: str) -> Iterator[tuple[str, CaseScore, CaseScore]]:
    """Each case that is the same on both sides and has the check, with its scores on A and B."""
    for case_id, before, after in pairing.a.scores[check_id].beside(pairing.b.scores[check_id]):
        if case_id in pairing.shared:
            yield case_id, before, after


def best_changes(pairing: Pairing, check_id: str) -> Iterator[tuple[str, float]]:
    """Each case's change in score, should the missing scores all go B's way."""
    for case_id, a, b in _awaited(pairing, check_id):
        if (a.known or a.missing) and (b.known or b.missing):
            yield case_id, round(b.best - a.worst, 12)


def _awaited(pairing: Pairing, check_id: str) -> Iterator[tuple[str, CaseScore, CaseScore]]:
    """A score that was skipped is not missing: that trial's failure is in the pass rate."""
    for case_id, *sides in paired_cases(pairing, check_id):
        a, b = (each._replace(missing=each.missing - each.skipped) for each in sides)
        yield case_id, a, b


class _ScoreGap:
    def __init__(self, pairing: Pairing, check_id: str, comparisons: float) -> None:
        self._pairing, self._check_id, self._comparisons = pairing, check_id, comparisons
        self.left_out = self._cases = 0
        self.possible: list[DifferenceEstimate] = []
        """The estimates should the missing scores all go against B, and all for it."""
        self._means: list[float | None] = []
        self._fell: list[str] = []
        self.estimate = self._paired() if pairing.shared else self._unpaired()

    def summary(self) -> ScoreDifference:
        estimate = self.estimate
        verdicts = {each.verdict for each in (estimate, *self.possible)}
        return ScoreDifference(
            a=self._means[0],
            b=self._means[1],
            difference=estimate.difference,
            interval=estimate.interval,
            p_value=estimate.p_value,
            verdict=estimate.verdict,
            settled=len(verdicts) == 1,
            could_be_worse="worse" in verdicts,
            cases=self._cases,
            left_out=self.left_out,
            fell_most=tuple(self._fell),
            scale=self._pairing.b.scores[self._check_id].check.scale,
        )

    def _paired(self) -> DifferenceEstimate:
        known: dict[str, float] = {}
        least: dict[str, float] = {}
        most: dict[str, float] = {}
        befores, afters = array("d"), array("d")
        for case_id, a, b in _awaited(self._pairing, self._check_id):
            if not (a.missing or b.missing) and a.known and b.known:
                known[case_id] = round(b.worst - a.worst, 12)
                befores.append(a.worst)
                afters.append(b.worst)
                continue
            self.left_out += 1
            if (a.known or a.missing) and (b.known or b.missing):
                least[case_id], most[case_id] = b.worst - a.best, b.best - a.worst
        self._means, self._cases = [mean(befores), mean(afters)], len(known)
        fell = (case_id for case_id, change in known.items() if change < 0)
        self._fell = heapq.nsmallest(_FELL_MOST, fell, key=known.__getitem__)
        self.possible = [self._estimate(known | ends) for ends in (least, most) if ends]
        return self._estimate(known)

    def _estimate(self, differences: Mapping[str, float]) -> DifferenceEstimate:
        groups = self._pairing.groups(differences)
        return paired_scores(list(differences.values()), groups, self._comparisons)

    def _unpaired(self) -> DifferenceEstimate:
        (a, a_worst, a_best), (b, b_worst, b_best) = (
            map(side.mean_score, (scores.means(), *scores.bounds()))
            for side in (self._pairing.a, self._pairing.b)
            for scores in [side.scores[self._check_id]]
        )
        self._means = [each.mean if each.cases else None for each in (a, b)]
        ends = (a_best, b_worst), (a_worst, b_best)
        self.possible = [unpaired(*pair, self._comparisons) for pair in ends]
        return unpaired(a, b, self._comparisons)


def _with_f1(score: ScoreDifference, f1: F1Difference | None) -> ScoreDifference:
    """Where answers are missing, a fall among the rest is only a reason for doubt."""
    if not score.left_out:
        return replace(score, macro_f1=f1)
    return replace(score, could_be_worse=True) if f1 and f1.verdict == "worse" else score


def _f1_difference(pairing: Pairing, check_id: str, comparisons: float) -> F1Difference | None:
    before, b = Classification(pairing.a, check_id).given, Classification(pairing.b, check_id)
    shared = [case_id for case_id in b.given if case_id in pairing.shared and case_id in before]
    table: defaultdict[tuple[str, str | None, str | None], float] = defaultdict(float)
    for case_id in shared:
        answers = list(product(before[case_id], b.given[case_id]))
        for first, second in answers:
            table[b.expected[case_id], first, second] += 1 / len(answers)
    found = paired_macro_f1(as_independent(table, pairing.groups(shared)), comparisons)
    if found.difference is None:
        return None
    return F1Difference(found.difference, found.interval, found.p_value, found.verdict)
