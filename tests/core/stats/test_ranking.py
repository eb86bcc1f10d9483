from operator import sub

from llmeval_tui.core.stats.differences import DifferenceEstimate, paired
from llmeval_tui.core.stats.ranking import rank


def ranks_of(passes):
    results = [list(map(int, each)) for each in passes]
    return rank(len(results), lambda i, j: paired(list(map(sub, results[j], results[i]))))


def test_worked_examples(worked):
    for given, expected in worked("ranks"):
        ranks = ranks_of(given["passes"])
        assert [list(each.interval) for each in ranks] == expected["rank_intervals"]
        assert [i for i, each in enumerate(ranks) if each.could_be_best] == expected["best_set"]


def test_close_candidates_share_their_places():
    ranks = ranks_of(["0" * 30 + "1" * 10, "1" * 40, "1" * 38 + "00"])
    assert ranks == [((3, 3), False), ((1, 2), True), ((1, 2), True)]
    assert ranks_of(["10"]) == [((1, 1), True)]


def test_of_two_the_best_is_named_only_when_their_comparison_has_a_verdict():
    assert rank(2, lambda *_: DifferenceEstimate(0.1, p_value=0.07)) == [((1, 2), True)] * 2
    assert rank(2, lambda *_: DifferenceEstimate(0.1, p_value=0.04))[0] == ((2, 2), False)


def test_more_rivals_ask_for_more_evidence_unless_it_allows_for_them_already():
    def compare(*_):
        return DifferenceEstimate(0.1, p_value=0.04)

    assert rank(4, compare) == [((1, 4), True)] * 4
    assert rank(4, compare, corrected=True)[2:] == [((2, 2), False), ((1, 1), True)]


def test_a_circle_of_wins_rules_nobody_out():
    ranks = rank(3, lambda i, j: DifferenceEstimate(0.5 if j - i == 1 else -0.5, p_value=0))
    assert ranks == [((1, 3), True)] * 3
