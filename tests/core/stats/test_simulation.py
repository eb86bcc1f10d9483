"""A short run of the simulation whose full figures are in docs/statistics.md."""

from benchmarks.simulate_statistics import SCENARIOS, simulate


def test_false_verdicts_are_near_5_percent_even_with_early_stopping():
    null = simulate(SCENARIOS[0], cases=60, repeats=2, gain=0, runs=1000, seed=1)
    assert 3 < null["paired"] <= null["stopping"] < 6.5


def test_pairing_finds_gains_that_the_overlap_rule_misses():
    real = simulate(SCENARIOS[0], cases=100, repeats=1, gain=0.1, runs=300, seed=1)
    assert real["paired"] > 3 * real["overlap"] > 0
