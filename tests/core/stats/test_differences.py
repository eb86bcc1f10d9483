import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmeval_tui.core.stats.differences import (
    Spread,
    cases_needed,
    overlap_verdict,
    paired,
    unpaired,
)
from llmeval_tui.core.stats.rates import Rate

differences = st.lists(st.sampled_from([-1, -1 / 3, 0, 0.2, 2 / 3, 1, 1]), max_size=80)
rates = st.lists(st.sampled_from([0, 1 / 3, 1]), max_size=40).map(lambda r: Rate.of(r, 3 * len(r)))


def test_paired_gives_fagerlands_published_interval():
    estimate = paired([1] + [-1] * 7 + [0] * 13)
    assert estimate.interval == pytest.approx((-0.508, -0.013), abs=5e-4)
    assert estimate.verdict == "worse"


@given(differences, st.integers(1, 9))
def test_paired_verdict_interval_and_p_agree(values, comparisons):
    estimate = paired(values, comparisons)
    low, high = estimate.interval
    assert -1 <= low < high <= 1
    assert (estimate.p_value < 0.05) == (estimate.verdict != "inconclusive")
    assert paired([-value for value in values], comparisons).interval == (-high, -low)


@given(rates, rates, st.integers(1, 9))
def test_unpaired_verdict_interval_and_p_agree(first, second, comparisons):
    estimate = unpaired(first, second, comparisons)
    assert -1 <= estimate.interval[0] < estimate.interval[1] <= 1
    assert (estimate.p_value < 0.05) == (estimate.verdict != "inconclusive")


def test_more_comparisons_ask_for_more_evidence():
    values = [1] * 7 + [-1] + [0] * 13
    assert paired(values).verdict == "better"
    assert paired(values, 3).verdict == "inconclusive"
    assert cases_needed(0.1, Spread(), 3) > cases_needed(0.1, Spread())


def test_sides_that_never_differed_do_not_promise_a_tiny_suite():
    assert cases_needed(0.1, paired([0] * 1000).spread) == cases_needed(0.1, Spread(0.09, 1))


def test_the_overlap_rule_needs_a_gap():
    assert overlap_verdict((0.1, 0.4), (0.5, 0.9)) == "better"
    assert overlap_verdict((0.5, 0.9), (0.1, 0.4)) == "worse"
    assert overlap_verdict((0.1, 0.5), (0.5, 0.9)) == "inconclusive"
