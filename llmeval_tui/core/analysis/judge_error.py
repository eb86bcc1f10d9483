"""The pass rate that a person would give, from their labels on a sample of the judged answers."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass

from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.model.labels import TrialLabel
from llmeval_tui.core.model.trial import TrialRow
from llmeval_tui.core.stats.correction import Labelled, Verdicts, corrected_rate, labels_to_narrow


@dataclass(frozen=True, slots=True)
class Correction:
    rate: float
    interval: tuple[float, float]
    labels: int
    """Trials of the sample behind it."""
    counts: tuple[Labelled, Verdicts, Verdicts]

    def labels_to_narrow(self, share: float) -> int | None:
        """About how many more take this `share` off the interval. None if all the rest will not."""
        low, high = self.interval
        more = labels_to_narrow((high - low) * (1 - share), *self.counts)
        return None if more is None else round(more * self.labels / sum(self.counts[0]))


def rests_on_a_judge(row: TrialRow) -> bool:
    """Whether the trial would have gone the other way, had its judges said otherwise."""
    said = {mark.status for mark in row.checks if mark.kind == "judge"} - {"not_evaluated"}
    # With `always`, a judge is asked even of an answer that a code check has settled.
    settled = any(mark.status != "passed" for mark in row.checks if mark.kind != "judge")
    return bool(said) and not settled and (row.status == "passed" or said != {"passed"})


def correct(side: ConfigurationResults, labels: Iterable[TrialLabel]) -> Correction | None:
    """None unless the sample has one of this side's answers.

    A label from outside the sample settles its own trial, and says nothing of any other.
    """
    own = {each.key: each for each in labels if each.configuration_id == side.configuration_id}
    if not any(label.sampled for label in own.values()):
        return None
    sample, rest, certain = _Weights(), _Weights(), _Weights()
    for row in side.rows:
        label, passed = own.get(row.key), row.status == "passed"
        unit = side.units.get(row.case_id, row.case_id)
        # Every case weighs the same, as it does in the pass rate.
        weight = 1 / side.tallies[row.case_id].finished
        if not rests_on_a_judge(row):
            certain.add(passed, unit, weight)
        elif label is None:
            rest.add(passed, unit, weight)
        elif label.sampled:
            sample.add((passed, label.passes), unit, weight)
        else:
            certain.add(label.passes, unit, weight)
    if not sample.trials:
        return None
    judged = _worth(sample.by_unit, rest.by_unit)
    labelled = min(judged, _worth(sample.by_unit))
    pairs = (True, True), (True, False), (False, True), (False, False)
    counts = (
        Labelled(*sample.shared_out(labelled, pairs)),
        Verdicts(*rest.shared_out(judged - labelled)),
        Verdicts(*certain.shared_out(judged * certain.total / (sample.total + rest.total))),
    )
    found = corrected_rate(*counts)
    return found and Correction(found.rate, found.interval, sample.trials, counts)


class _Weights:
    """Trials, summed by how they went and by the unit of evidence that they belong to."""

    def __init__(self) -> None:
        self.trials = 0
        self.total = 0.0
        self.by_unit: defaultdict[Hashable, float] = defaultdict(float)
        self._by_result: defaultdict[Hashable, float] = defaultdict(float)

    def add(self, result: Hashable, unit: Hashable, weight: float) -> None:
        self.trials += 1
        self.total += weight
        self.by_unit[unit] += weight
        self._by_result[result] += weight

    def shared_out(self, count: float, results: Iterable[Hashable] = (True, False)) -> list[float]:
        return [count * self._by_result[result] / (self.total or 1) for result in results]


def _worth(*parts: Mapping[Hashable, float]) -> float:
    """How many independent answers these are worth, if those of one unit all go alike (Kish)."""
    weights = [sum(part.get(unit, 0) for part in parts) for unit in set().union(*parts)]
    return sum(weights) ** 2 / sum(weight * weight for weight in weights)
