"""A short run of the simulation whose full figures are in docs/statistics.md."""

import pytest

from benchmarks.simulate_statistics import SCENARIOS, TABLES, simulate, simulate_race


def test_false_verdicts_are_near_5_percent():
    null = simulate(SCENARIOS[0], cases=60, repeats=2, gain=0, runs=1000, seed=1)
    assert 3 < null["paired"] < 6.5


def test_a_race_rarely_drops_an_equal_and_saves_calls_on_a_clear_gap():
    assert simulate_race((0.7, 0.7), cases=60, runs=200, seed=1)["a best one dropped"] < 8
    assert simulate_race((0.5, 0.9), cases=60, runs=20, seed=1)["calls saved"] > 40


@pytest.mark.parametrize(
    "name", ["ranks", "tags", "groups", "repeats", "scores", "classes", "judges"]
)
def test_each_method_errs_rarely(name):
    row = next(TABLES[name](100, 1))
    wrong = [row[key] for key in row if key.startswith(("false verdicts", "a best", "a sound"))]
    wrong += [100 - row[key] for key in row if key.endswith(("covered", "when corrected"))]
    assert 0 <= max(wrong) <= 12


def test_pairing_finds_gains_that_the_overlap_rule_misses():
    real = simulate(SCENARIOS[0], cases=100, repeats=1, gain=0.1, runs=300, seed=1)
    assert real["paired"] > 3 * real["overlap"] > 0
