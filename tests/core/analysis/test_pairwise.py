import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmeval_tui.core.analysis.pairwise import win_rate
from llmeval_tui.core.judges.pairwise import MIRRORED, Preference

WIN, LOSS, TIE = Preference("b", "b"), Preference("a", "a"), Preference("tie", "tie")
FIRST_SHOWN, LEANS_B = Preference("a", "b"), Preference("b", "tie")
ERROR = Preference("b", None, error="unreadable")


def test_both_orders_are_averaged_and_errors_stand_apart():
    result = win_rate([WIN] * 30 + [LOSS] * 4 + [FIRST_SHOWN] * 2 + [LEANS_B] * 4 + [ERROR])
    assert result.rate == pytest.approx((30 + 1 + 3) / 40)
    assert (result.wins, result.ties, result.losses) == (34, 2, 4)
    assert (result.order_changed, result.errors, result.verdict) == (6, 1, "better")
    assert result.sentence("old", "new") == (
        "The judge prefers new to old: the win rate of new is 85% (73–93%) over 40 pairs; "
        "the order changed the verdict on 6; 1 more could not be judged."
    )


def test_a_judge_that_picks_the_first_position_prefers_neither():
    result = win_rate([FIRST_SHOWN] * 200)
    assert (result.rate, result.verdict, result.order_changed) == (0.5, "inconclusive", 200)
    assert result.sentence().startswith("No clear preference between A and B")


def test_the_baseline_can_win():
    assert win_rate([LOSS] * 20).sentence().startswith("The judge prefers A to B")


@pytest.mark.parametrize("judged", [[], [WIN] * 10, [WIN, LOSS] * 3])
def test_errors_that_could_change_the_verdict_withhold_it(judged):
    result = win_rate(judged + [ERROR] * 20)
    assert (result.verdict, result.errors_decide) == ("inconclusive", True)
    assert result.sentence().startswith("No verdict")


def test_no_pairs_give_no_rate():
    result = win_rate([])
    assert (result.rate, result.interval, result.errors_decide) == (None, (0, 1), False)
    assert result.sentence() == "There are no pairs to judge."


def test_repeats_of_a_case_are_not_independent_evidence():
    repeated = win_rate([WIN] * 20, ["one", "two"] * 10)
    assert (repeated.verdict, repeated.interval) == ("inconclusive", win_rate([WIN] * 2).interval)


@given(st.lists(st.sampled_from([WIN, LOSS, TIE, FIRST_SHOWN, LEANS_B]), min_size=1))
def test_swapping_the_sides_mirrors_the_result(preferences):
    result = win_rate(preferences)
    mirror = win_rate([Preference(MIRRORED[p.original], MIRRORED[p.swapped]) for p in preferences])
    assert 0 <= result.interval[0] <= result.rate <= result.interval[1] <= 1
    assert mirror.interval == pytest.approx((1 - result.interval[1], 1 - result.interval[0]))


def test_equal_sides_are_rarely_told_apart():
    draw = random.Random(0)
    runs = [draw.choices([WIN, LOSS, TIE, FIRST_SHOWN], k=40) for _ in range(1000)]
    assert sum(win_rate(run).verdict != "inconclusive" for run in runs) <= 60
