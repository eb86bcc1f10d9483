import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmeval_tui.core.stats.correction import Labelled, Verdicts, corrected_rate, labels_to_narrow
from llmeval_tui.core.stats.rates import wilson

counts = st.integers(0, 30)
verdicts = st.builds(Verdicts, counts, counts)


def close(value):
    return pytest.approx(value, abs=1e-6)


def test_worked_examples(worked):
    for given_, expected in worked("judge_ppi"):
        (neither, only_person), (only_judge, both) = given_["labelled"]
        labelled = Labelled(both, only_judge, only_person, neither)
        passes = given_["unlabelled_judge_passes"]
        found = corrected_rate(labelled, Verdicts(passes, given_["unlabelled"] - passes))
        assert found.rate == close(expected["estimate"])
        assert found.interval == close(expected["interval"])


@pytest.mark.parametrize(
    ("labelled", "others"),
    [(Labelled(20, 5, 4, 1), 1000), (Labelled(24, 6), 1000), (Labelled(24, 1, 0, 5), 0)],
    ids=["a judge that guesses", "a judge that passes all", "every answer labelled"],
)
def test_where_the_judge_adds_nothing_the_labels_stand_alone(labelled, others):
    found = corrected_rate(labelled, Verdicts(others * 0.9, others * 0.1))
    assert (found.rate, found.interval) == (close(0.8), close(wilson(24, 30)))


def test_a_lenient_judge_is_corrected_down_and_still_narrows_the_interval():
    found = corrected_rate(Labelled(both=60, only_judge=10, neither=30), Verdicts(700, 300))
    low, high = wilson(60, 100)
    assert found.rate == close(0.6)
    assert found.interval[1] < 0.7
    assert found.width < 0.75 * (high - low)


def test_results_that_need_no_judge_keep_their_share_and_their_noise():
    found = corrected_rate(Labelled(both=50), Verdicts(), Verdicts(10, 40))
    assert found.rate == close(0.6)
    assert found.interval == pytest.approx(wilson(60, 100), abs=0.01)


@given(st.builds(Labelled, counts, counts, counts, counts), verdicts, verdicts)
def test_the_interval_holds_the_rate(labelled, others, certain):
    found = corrected_rate(labelled, others, certain)
    if sum(labelled):
        assert 0 <= found.interval[0] <= found.rate <= found.interval[1] <= 1
    else:
        assert found is None


def test_more_labels_narrow_it_as_promised():
    labelled, others = Labelled(30, 5, 1, 14), Verdicts(700, 300)
    doubled = corrected_rate(Labelled(60, 10, 2, 28), Verdicts(665, 285))
    assert labels_to_narrow(doubled.width + 1e-9, labelled, others) == 50
    assert labels_to_narrow(0.9, labelled, others) == 0
    assert labels_to_narrow(0.01, labelled, others) is None
    assert labels_to_narrow(0.1, Labelled(), others) is None
