"""How often the product's verdicts are wrong, on made-up suites whose truth is known.

    python benchmarks/simulate_statistics.py [--runs 4000] [--seed 1]

Prints Markdown tables. A trial passes when a standard normal value falls below a threshold set
by the true pass rate. That value is a sum of three parts: the case's difficulty, shared by both
configurations; how the case suits one configuration, shared by its repeats; and noise.
"""

import argparse
import math
import random
from collections import Counter
from statistics import NormalDist
from typing import NamedTuple

from llmeval_tui.core.stats.differences import overlap_verdict, paired
from llmeval_tui.core.stats.rates import rate_interval
from llmeval_tui.core.stats.sequential import SequentialTest

GAIN = 0.1
NORMAL = NormalDist()


class Scenario(NamedTuple):
    name: str
    rate: float
    between_repeats: float
    between_configurations: float


SCENARIOS = (
    Scenario("noisy", 0.7, 0.6, 0.5),
    Scenario("steady", 0.7, 0.95, 0.75),
    Scenario("ceiling", 0.88, 0.8, 0.7),
    Scenario("coin flips", 0.5, 0, 0),
)


def draw_side(
    rng: random.Random, scenario: Scenario, difficulties: list[float], repeats: int, rate: float
) -> list[float]:
    """Each case's share of repeats passed."""
    threshold = NORMAL.inv_cdf(rate)
    fit = math.sqrt(scenario.between_repeats - scenario.between_configurations)
    noise = math.sqrt(1 - scenario.between_repeats)
    chances = [NORMAL.cdf((threshold - d - rng.gauss(0, fit)) / noise) for d in difficulties]
    return [sum([rng.random() < chance for _ in range(repeats)]) / repeats for chance in chances]


def simulate(
    scenario: Scenario, cases: int, repeats: int, gain: float, runs: int, seed: int
) -> dict[str, float]:
    """The percentage of runs in which each thing happened."""
    rng = random.Random(f"{seed} {scenario.name} {cases} {repeats} {gain}")
    spread = math.sqrt(scenario.between_configurations)
    # With no true gain, a verdict in either direction is a false one.
    found = {"better"} if gain else {"better", "worse"}
    totals: Counter[str] = Counter()
    for _ in range(runs):
        difficulties = [rng.gauss(0, spread) for _ in range(cases)]
        a = draw_side(rng, scenario, difficulties, repeats, scenario.rate)
        b = draw_side(rng, scenario, difficulties, repeats, scenario.rate + gain)
        differences = [second - first for first, second in zip(a, b, strict=True)]
        estimate = paired(differences)
        a_interval, b_interval = (rate_interval(side, cases * repeats) for side in (a, b))
        test = SequentialTest()
        for difference in differences:
            test.add(difference)
        stopped = "better" if test.mean > 0 else "worse"
        totals["paired"] += estimate.verdict in found
        totals["overlap"] += overlap_verdict(a_interval, b_interval) in found
        totals["stopping"] += (stopped if test.fired else estimate.verdict) in found
        totals["saved"] += cases - test.cases
        totals["covered"] += estimate.interval[0] <= gain <= estimate.interval[1]
        totals["rate covered"] += a_interval[0] <= scenario.rate <= a_interval[1]
    percent = {name: 100 * count / runs for name, count in totals.items()}
    return percent | {"saved": percent["saved"] / cases}


def print_header(*columns: str) -> None:
    print("| " + " | ".join(columns) + " |\n|" + "---|" * len(columns))


def print_row(labels: tuple[object, ...], percentages: list[float]) -> None:
    cells = [*map(str, labels), *(f"{value:.1f}" for value in percentages)]
    print("| " + " | ".join(cells) + " |", flush=True)


def print_verdicts(runs: int, seed: int) -> None:
    print_header(
        "scenario",
        "cases",
        "repeats",
        "false verdicts",
        "with early stopping",
        "power",
        "power of the overlap rule",
        "difference covered",
        "rate covered",
    )
    for scenario in SCENARIOS:
        for repeats in (1, 5):
            for cases in (10, 30, 100, 300):
                null = simulate(scenario, cases, repeats, 0, runs, seed)
                real = simulate(scenario, cases, repeats, GAIN, runs, seed)
                false = [null["paired"], null["stopping"]]
                power = [real["paired"], real["overlap"]]
                coverage = [real["covered"], real["rate covered"]]
                print_row((scenario.name, cases, repeats), false + power + coverage)


def print_savings(runs: int, seed: int) -> None:
    print_header("cases planned", "calls saved, no gain", "+10 points", "+20 points")
    for cases in (100, 300):
        cells = [simulate(SCENARIOS[0], cases, 1, gain, runs, seed) for gain in (0, 0.1, 0.2)]
        print_row((cases,), [cell["saved"] for cell in cells])


def main() -> None:
    parser = argparse.ArgumentParser(description="Simulate the error rates of the verdicts.")
    parser.add_argument("--runs", type=int, default=4000, help="simulated runs for each figure")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be 1 or more")
    print_verdicts(arguments.runs, arguments.seed)
    print()
    print_savings(arguments.runs, arguments.seed)


if __name__ == "__main__":
    main()
