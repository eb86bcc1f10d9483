import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmeval_tui.core.stats.f1 import macro_f1, paired_macro_f1

answers = st.sampled_from("xyz?")
triples = st.lists(st.tuples(st.sampled_from("xyz"), answers, answers), max_size=60)


def close(value):
    return pytest.approx(value, abs=1e-6)


def test_worked_intervals(worked):
    for given_, expected in worked("macro_f1"):
        found = macro_f1(zip(given_["truth"], given_["answers"], strict=True))
        assert found.value == close(expected["macro_f1"])
        assert found.interval == close(expected["interval"])


def test_worked_differences(worked):
    for given_, expected in worked("paired_macro_f1"):
        found = paired_macro_f1(zip(given_["truth"], given_["a"], given_["b"], strict=True))
        assert found.difference == close(expected["difference"])
        assert found.interval == close(expected["interval"])
        assert found.p_value == close(expected["p_value"])


def test_an_answer_that_is_no_class_is_a_miss_and_adds_no_class():
    found = macro_f1(zip("xxxxyy", "xxy?yy", strict=True))
    assert (found.value, found.classes, found.rarest) == (close((4 / 6 + 4 / 5) / 2), 2, 2)


def test_one_class_has_no_macro_f1():
    assert macro_f1([]) is macro_f1([("x", "x"), ("x", "y")]) is None
    assert paired_macro_f1([("x", "x", "y")]).difference is None


def test_a_flawless_result_on_thousands_of_classes_still_has_a_range():
    found = macro_f1((name, name) for name in range(5000))
    assert found.value == found.interval[1] == 1 > found.interval[0]


@given(triples, st.integers(1, 9))
def test_verdict_interval_and_p_agree_either_way_round(cases, comparisons):
    estimate = paired_macro_f1(cases, comparisons)
    low, high = estimate.interval
    assert (estimate.p_value < 0.05) == (estimate.verdict != "inconclusive")
    swapped = paired_macro_f1([(truth, b, a) for truth, a, b in cases], comparisons)
    assert swapped.interval == close((-high, -low))
