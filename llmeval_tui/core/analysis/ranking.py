"""Which gaps between a run's configurations are more than noise, on the run's objective."""

from collections import defaultdict
from collections.abc import Sequence

from llmeval_tui.core.analysis.evidence import weigh
from llmeval_tui.core.analysis.metrics import PASS_RATE, Metric
from llmeval_tui.core.analysis.pairing import Pairing
from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.analysis.score_comparison import shown_gap
from llmeval_tui.core.stats.differences import DifferenceEstimate, paired
from llmeval_tui.core.stats.ranking import Rank, rank


def ranks(metric: Metric, sides: Sequence[ConfigurationResults]) -> list[Rank]:
    raced = metric is PASS_RATE and sides[0].table.info.race is not None
    return rank(len(sides), lambda i, j: _gap(metric, sides[i], sides[j], 1), corrected=raced)


def surely_beats(
    metric: Metric, winner: ConfigurationResults, loser: ConfigurationResults, rivals: int
) -> bool:
    """At the level that `could_be_best` has, where the winner is the best of 1 + `rivals`."""
    verdict = _gap(metric, loser, winner, max(1, rivals / 2)).verdict
    return verdict == ("better" if metric.highest_first else "worse")


def _gap(
    metric: Metric, a: ConfigurationResults, b: ConfigurationResults, comparisons: float
) -> DifferenceEstimate:
    """B less A, as far as it is shown however the unknown trials turn out."""
    if metric.check_id:
        return shown_gap(Pairing(a, b), metric.check_id, comparisons)
    if metric.of_trial is None:
        return weigh(Pairing(a, b), comparisons).weakest
    before, after = _means_by_case(metric, a), _means_by_case(metric, b)
    gaps: defaultdict[object, float] = defaultdict(float)
    for case_id in before.keys() & after.keys():
        gaps[b.units.get(case_id, case_id)] += after[case_id] - before[case_id]
    # Times and costs have no bounds of their own, so the largest gap stands in for one.
    largest = max(map(abs, gaps.values()), default=0) or 1
    return paired([gap / largest for gap in gaps.values()], comparisons)


def _means_by_case(metric: Metric, side: ConfigurationResults) -> dict[str, float]:
    assert metric.of_trial
    values = defaultdict(list)
    for row in side.rows:
        if (value := metric.of_trial(side, row)) is not None:
            values[row.case_id].append(value)
    return {case_id: sum(each) / len(each) for case_id, each in values.items()}
