"""A judge's pass rate, corrected by a person's labels on a random sample of the same answers."""

import math
from bisect import bisect_left
from typing import NamedTuple

from llmeval_tui.core.stats.normal import Z95
from llmeval_tui.core.stats.rates import wilson

_PADDING = 0.5
"""Imagined labels of each of the four kinds, since a few real ones may show no disagreement."""


class Labelled(NamedTuple):
    """How many answers of the sample the judge and the person passed."""

    both: float = 0
    only_judge: float = 0
    only_person: float = 0
    neither: float = 0


class Verdicts(NamedTuple):
    passes: float = 0
    failures: float = 0


class CorrectedRate(NamedTuple):
    rate: float
    interval: tuple[float, float]

    @property
    def width(self) -> float:
        return self.interval[1] - self.interval[0]


_NONE = Verdicts()


def corrected_rate(
    labelled: Labelled, others: Verdicts, certain: Verdicts = _NONE
) -> CorrectedRate | None:
    """The pass rate that the person would give. None with no labels.

    `others` are the judge's verdicts on the answers that the sample could have drawn and did not.
    `certain` are results that do not rest on the judge, and so need no correction.
    """
    if not sum(labelled):
        return None
    judged, (low, high) = _prediction_powered(labelled, others)
    total = sum(labelled) + sum(others) + sum(certain)
    share, sure = 1 - sum(certain) / total, certain.passes / total
    rate = min(1.0, share * judged + sure)
    # How many results are certain is itself a matter of which cases the suite happens to have.
    mix = Z95 * math.sqrt(max(0.0, share * judged**2 + sure - rate**2) / total)
    down, up = (math.hypot(share * (limit - judged), mix) for limit in (low, high))
    return CorrectedRate(rate, (max(0.0, rate - down), min(1.0, rate + up)))


def labels_to_narrow(
    width: float, labelled: Labelled, others: Verdicts, certain: Verdicts = _NONE
) -> int | None:
    """About how many more labels bring the interval down to `width`, if they go as these did.

    None if there is no label to go by, or if labelling every answer would not be enough.
    """
    labels, left = sum(labelled), int(sum(others))
    if not labels:
        return None

    def enough(more: int) -> bool:
        grown = Labelled(*(count * (1 + more / labels) for count in labelled))
        shrunk = Verdicts(*(count * (1 - more / max(1, left)) for count in others))
        corrected = corrected_rate(grown, shrunk, certain)
        return corrected is not None and corrected.width <= width

    more = bisect_left(range(left + 1), True, key=enough)
    return more if more <= left else None


def _prediction_powered(labelled: Labelled, others: Verdicts) -> CorrectedRate:
    """PPI++: the judge's other verdicts weigh as much as the labels show them to be worth."""
    labels, unlabelled = sum(labelled), sum(others)
    judge, person, covariance = _moments(labelled)
    weight = rest = rest_variance = 0.0
    if unlabelled >= 1:
        answers = labels + unlabelled
        rest, overall = others.passes / unlabelled, (others.passes + judge * labels) / answers
        rest_variance = rest * (1 - rest) / unlabelled
        if (spread := overall * (1 - overall) * answers / (answers - 1)) > 0:
            weight = min(1.0, max(0.0, covariance / (answers / unlabelled * spread)))
    rate = min(1.0, max(0.0, person + weight * (rest - judge)))

    judge, person, covariance = _moments(Labelled(*(count + _PADDING for count in labelled)))
    residual = person * (1 - person) - 2 * weight * covariance + weight**2 * judge * (1 - judge)
    worth = person * (1 - person) / (residual / labels + weight**2 * rest_variance)
    return CorrectedRate(rate, wilson(rate * worth, worth))


def _moments(labelled: Labelled) -> tuple[float, float, float]:
    """The judge's pass rate, the person's, and the covariance of their verdicts."""
    labels = sum(labelled)
    judge = (labelled.both + labelled.only_judge) / labels
    person = (labelled.both + labelled.only_person) / labels
    return judge, person, labelled.both / labels - judge * person
