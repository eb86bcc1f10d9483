import pytest

from llmeval_tui.core.stats.differences import paired
from llmeval_tui.core.stats.normal import critical_z
from llmeval_tui.core.stats.race import beaten, planned_looks


def test_worked_races(worked):
    for given, expected in worked("race"):
        if not given["strict"]:
            continue
        live = {str(i): list(map(int, passes)) for i, passes in enumerate(given["passes"])}
        dropped = dict.fromkeys(live)
        for look in planned_looks(len(live["0"]), len(live)):
            seen = {name: live[name][: look.after] for name in live if not dropped[name]}
            dropped |= dict.fromkeys(beaten(seen, seen, look.comparisons), look.after)
        assert list(dropped.values()) == expected["dropped_after_case"]


def test_worked_stops(worked):
    for given, expected in worked("stop"):
        if given["rule"] != "plain":
            continue
        differences = ["-0+".index(mark) - 1 for mark in given["differences"]]
        for look in planned_looks(len(differences), 2):
            estimate = paired(differences[: look.after], look.comparisons)
            if estimate.verdict != "inconclusive":
                break
        assert (look.after, estimate.verdict) == (expected["cases"], expected["outcome"])
        assert estimate.interval == pytest.approx(expected["interval"], abs=1e-6)


def test_the_boundary_falls_to_2_26_at_the_last_of_twenty_looks():
    looks = planned_looks(110, 2)
    assert [look.after for look in looks[:3]] == [6, 11, 17]
    boundaries = [critical_z(0.05 / look.comparisons) for look in looks]
    assert boundaries[::19] == pytest.approx([4.779, 2.26], abs=1e-3)
    assert [look.after for look in planned_looks(3, 2)] == [1, 2, 3]
    assert planned_looks(3, 2)[-1].comparisons == looks[-1].comparisons


def test_a_thousand_candidates_still_have_a_boundary():
    assert paired([1] * 500, planned_looks(10_000, 1000)[0].comparisons).verdict == "better"


def test_unknown_results_are_no_losses_and_no_wins():
    worst = {"errors": [0] * 40, "fails": [0] * 40, "good": [1] * 35 + [0] * 5, "best": [1] * 40}
    best = worst | {"errors": [1] * 40}
    assert beaten(worst, best, 10) == {"fails": "best"}
    del worst["good"], worst["best"], best["good"], best["best"]
    assert beaten(worst, best, 10) == {}
