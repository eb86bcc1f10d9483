import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmeval_tui.core.stats.agreement import cohen_kappa
from llmeval_tui.core.stats.percentiles import percentile
from llmeval_tui.core.stats.rates import cases_to_show, pass_at_k, pass_hat_k, rate_interval, wilson


def test_wilson_gives_newcombes_published_interval():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=5e-5)


def test_no_data_could_be_any_rate():
    assert wilson(0, 0) == rate_interval([], 0) == (0, 1)


@pytest.mark.parametrize("n", [1, 6, 10, 999])
def test_all_or_none_reach_the_end_exactly(n):
    assert wilson(n, n)[1] == 1
    assert wilson(0, n)[0] == 0


def test_identical_repeats_add_no_certainty():
    assert rate_interval([1] * 6 + [0] * 4, 50) == pytest.approx(wilson(6, 10))


def test_repeats_that_vary_narrow_the_interval():
    assert rate_interval([0.4, 0.6] * 5, 50) == pytest.approx(wilson(25, 50))


@given(st.lists(st.integers(0, 5), min_size=1, max_size=30))
def test_no_result_looks_surer_than_a_flawless_one(passes):
    cases = len(passes)
    low, high = rate_interval([count / 5 for count in passes], cases * 5)
    assert 0 <= low <= sum(passes) / (cases * 5) <= high <= 1
    assert low <= rate_interval([1] * cases, cases * 5)[0]
    assert high >= rate_interval([0] * cases, cases * 5)[1]


def test_failing_one_repeat_does_not_raise_the_lower_end():
    assert rate_interval([1] * 9 + [0.8], 50)[0] <= rate_interval([1] * 10, 50)[0]


@pytest.mark.parametrize("rate", [0.5, 0.9, 0.99])
def test_cases_to_show_is_the_fewest_that_do(rate):
    cases = cases_to_show(rate)
    assert wilson(cases - 1, cases - 1)[0] < rate <= wilson(cases, cases)[0]


def test_pass_k_goes_as_far_as_every_case_does():
    cases = [(2, 3), (2, 2)]
    assert pass_hat_k(cases) == pytest.approx((5 / 6, 2 / 3))
    assert pass_at_k(cases) == pytest.approx((5 / 6, 1))
    assert pass_hat_k([]) == pass_at_k([]) == ()


def test_percentiles_interpolate():
    assert [percentile([10, 20, 30, 40], share) for share in (0, 0.5, 1)] == [10, 25, 40]
    assert percentile([7], 0.95) == 7
    assert percentile([], 0.5) is None


def test_kappa_discounts_chance_and_may_be_undefined():
    assert cohen_kappa([("a", "a"), ("b", "b")]) == 1
    assert cohen_kappa([(True, True)] * 9 + [(False, True)]) == 0
    assert cohen_kappa([(True, True)] * 5) is None
    assert cohen_kappa([]) is None
