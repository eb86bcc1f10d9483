"""The figures against values computed elsewhere, or published."""

import json
from collections import defaultdict

import pytest

from llmeval_tui.core.stats.agreement import cohen_kappa
from llmeval_tui.core.stats.differences import Spread, cases_needed, paired, unpaired
from llmeval_tui.core.stats.normal import critical_z
from llmeval_tui.core.stats.rates import Rate, pass_at_k, pass_hat_k, rate_interval, wilson


def close(value):
    return pytest.approx(value, abs=1e-5)


def shares(row, side):
    return [p / n for p, n in zip(row[f"{side}_passes"], row["repeats"], strict=True)]


def test_wilson(reference):
    for row in reference["wilson"]:
        z = critical_z(1 - row["confidence"])
        assert wilson(row["passed"], row["n"], z) == close(row["interval"])


def test_unpaired(reference):
    for row in reference["newcombe_unpaired"]:
        first, second = (Rate(p / n, n, n) for p, n in (row["first"], row["second"]))
        estimate = unpaired(second, first)
        assert estimate.difference == close(row["difference"])
        assert estimate.interval == close(row["interval"])


def test_paired(reference):
    for row in reference["paired"]:
        same = row["both"] + row["neither"]
        estimate = paired([1] * row["first_only"] + [-1] * row["second_only"] + [0] * same)
        assert estimate.difference == close(row["difference"])
        assert estimate.interval == close(row["bonett_price"])
        assert estimate.p_value == close(row["bonett_price_p"])


def test_repeats(reference):
    for row in reference["clustered"]:
        first, second = shares(row, "first"), shares(row, "second")
        estimate = paired([x - y for x, y in zip(first, second, strict=True)])
        assert estimate.difference == close(row["difference"])
        assert estimate.interval == close(row["interval"])
        assert estimate.p_value == close(row["p"])
        assert estimate.verdict == row["verdict"]
        for rates, expected in ((first, row["first_rate"]), (second, row["second_rate"])):
            trials = sum(row["repeats"])
            assert Rate.of(rates, trials).effective_trials == close(expected["n_effective"])
            assert rate_interval(rates, trials) == close(expected["interval"])


def test_cases_needed(reference):
    for row in reference["cases_needed"]:
        assert cases_needed(row["difference"], Spread(row["variance"], row["w"])) == row["cases"]


def test_kappa(reference):
    for row in reference["kappa"]:
        pairs = [
            (first, second)
            for first, counts in enumerate(row["table"])
            for second, count in enumerate(counts)
            for _ in range(count)
        ]
        assert cohen_kappa(pairs) == close(row["kappa"])


def test_tau_bench_leaderboard(data):
    rewards = defaultdict(list)
    for run in json.loads((data / "tau-bench" / "gpt-4o-airline.json").read_text()):
        rewards[run["task_id"]].append(int(run["reward"]))
    cases = [(sum(task), len(task)) for task in rewards.values()]
    assert pass_hat_k(cases) == close([0.42, 0.273333, 0.22, 0.2])
    assert pass_at_k(cases) == close([0.42, 0.566667, 0.66, 0.72])
    assert rate_interval([p / n for p, n in cases], 200) == close([0.323033, 0.523562])
