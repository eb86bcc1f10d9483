import random
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmeval_tui.core.stats.differences import cases_needed, unpaired
from llmeval_tui.core.stats.rates import wilson
from llmeval_tui.core.stats.scores import BoundedMean, paired_scores

grouped = st.lists(st.tuples(st.floats(-1, 1), st.sampled_from([None, None, "a", "b", 0])))


def close(value):
    return pytest.approx(value, abs=1e-6)


def test_worked_means(worked):
    for given_, expected in worked("mean"):
        sample = BoundedMean.of(list(map(fmean, given_["scores_by_case"])), given_["groups"])
        assert sample.mean == close(expected["mean"])
        assert sample.interval() == close(expected["interval"])


def test_worked_differences(worked):
    for given_, expected in worked("paired_mean"):
        differences = [b - a for a, b in zip(given_["a"], given_["b"], strict=True)]
        estimate = paired_scores(differences, given_["groups"])
        assert estimate.difference == close(expected["mean"])
        assert estimate.interval == close(expected["interval"])
        assert estimate.p_value == close(expected["p_value"])


@given(st.integers(0, 40), st.integers(0, 40))
def test_passes_and_failures_give_wilsons_interval(passes, failures):
    interval = BoundedMean.of([1] * passes + [0] * failures).interval()
    assert interval == close(wilson(passes, passes + failures))


def test_paired_passes_give_tangos_interval_and_mcnemars_p():
    estimate = paired_scores([1] + [-1] * 7 + [0] * 13)
    assert estimate.interval == pytest.approx((-0.517, -0.026), abs=5e-4)
    assert estimate.p_value == close(0.0338949)


def test_copies_of_every_case_add_no_evidence():
    values = [0.9, 0.2, 1, 0.75, 0.5, 1]
    copied = BoundedMean.of(values * 20, list(range(6)) * 20)
    assert copied.interval() == close(BoundedMean.of(values).interval())
    alone, copied = paired_scores(values), paired_scores(values * 20, list(range(6)) * 20)
    assert copied.p_value == close(alone.p_value)
    assert cases_needed(0.1, copied.spread) > 15 * cases_needed(0.1, alone.spread)


def test_small_steady_gains_wait_until_a_rare_collapse_is_ruled_out():
    assert paired_scores([0.02] * 150).verdict == "inconclusive"
    assert paired_scores([0.02] * 250).verdict == "better"


@given(grouped, st.integers(1, 9))
def test_verdict_interval_and_p_agree(cases, comparisons):
    values, groups = [value for value, _ in cases], [group for _, group in cases]
    estimate = paired_scores(values, groups, comparisons)
    low, high = estimate.interval
    assert -1 <= low <= (estimate.difference or 0) <= high <= 1
    assert (estimate.p_value < 0.05) == (estimate.verdict != "inconclusive")


def test_pooling_many_scores_leaves_the_interval_as_it_was():
    rng = random.Random(1)
    values = [rng.betavariate(9, 1) for _ in range(5000)]
    pooled = BoundedMean.of(values)
    whole = BoundedMean(pooled.total, 5000, (0, 1), tuple((value, 1, 1) for value in values))
    assert len(pooled.pools) <= 1001
    assert pooled.interval() == close(whole.interval())


def test_means_of_different_cases_compare_unpaired():
    assert unpaired(BoundedMean.of([0.3] * 50), BoundedMean.of([0.8] * 50)).verdict == "better"
