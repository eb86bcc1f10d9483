"""How often the product's verdicts are wrong, on made-up suites whose truth is known.

    python benchmarks/simulate_statistics.py [--runs 4000] [--seed 1] [TABLE ...]

Prints Markdown tables. A trial passes when a standard normal value falls below a threshold set
by the true pass rate. That value is a sum of three parts: the case's difficulty, shared by all
configurations; how the case suits one configuration, shared by its repeats; and noise.
"""

import argparse
import asyncio
import math
import random
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from operator import sub
from pathlib import Path
from statistics import NormalDist, fmean
from typing import NamedTuple, TypeAlias

from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.model.run import ConfigurationInfo, RunInfo
from llmeval_tui.core.model.trial import CaseRow, TrialKey, TrialRow
from llmeval_tui.core.providers.base import Completion, Request
from llmeval_tui.core.providers.keys import Keys
from llmeval_tui.core.run.executing.race import Referee
from llmeval_tui.core.run.job import Job
from llmeval_tui.core.run.launch import new_run
from llmeval_tui.core.run.overrides import Overrides
from llmeval_tui.core.stats.correction import Labelled, Verdicts, corrected_rate
from llmeval_tui.core.stats.differences import DifferenceEstimate, overlap_verdict, paired
from llmeval_tui.core.stats.f1 import macro_f1, paired_macro_f1
from llmeval_tui.core.stats.pass_rate import rate_of
from llmeval_tui.core.stats.ranking import rank
from llmeval_tui.core.stats.rates import rate_interval, wilson
from llmeval_tui.core.stats.regressions import regressed_tags
from llmeval_tui.core.stats.scores import BoundedMean, paired_scores
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.suite.load import suite_from_data

Figures: TypeAlias = Mapping[str, float]
"""What happened in one simulated run, each from 0 to 1, by its column's heading."""
Row: TypeAlias = dict[str, object]
Sides: TypeAlias = Sequence[Sequence[float]]
"""For each configuration, each case's share of repeats passed."""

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
NOISY = SCENARIOS[0]
SPREAD = tuple(0.45 + 0.4 * place / 7 for place in range(8))


def average(one_run: Callable[[random.Random], Figures], runs: int, seed: str) -> dict[str, float]:
    """Each figure as a percentage over the runs."""
    rng, totals = random.Random(seed), dict[str, float]()
    for _ in range(runs):
        for name, value in one_run(rng).items():
            totals[name] = totals.get(name, 0) + value
    return {name: 100 * total / runs for name, total in totals.items()}


def covers(interval: tuple[float, float], truth: float) -> bool:
    return interval[0] <= truth <= interval[1]


def has_verdict(estimate: DifferenceEstimate) -> bool:
    return estimate.verdict != "inconclusive"


def draw_side(
    rng: random.Random, scenario: Scenario, difficulties: list[float], repeats: int, rate: float
) -> list[float]:
    """Each case's share of repeats passed."""
    threshold = NORMAL.inv_cdf(rate)
    fit = math.sqrt(scenario.between_repeats - scenario.between_configurations)
    noise = math.sqrt(1 - scenario.between_repeats)
    chances = [NORMAL.cdf((threshold - d - rng.gauss(0, fit)) / noise) for d in difficulties]
    return [sum([rng.random() < chance for _ in range(repeats)]) / repeats for chance in chances]


def draw_sides(
    rng: random.Random,
    rates: Sequence[float],
    cases: int,
    repeats: int = 1,
    scenario: Scenario = NOISY,
) -> Sides:
    spread = math.sqrt(scenario.between_configurations)
    difficulties = [rng.gauss(0, spread) for _ in range(cases)]
    return [draw_side(rng, scenario, difficulties, repeats, rate) for rate in rates]


def gaps(a: Sequence[float], b: Sequence[float]) -> list[float]:
    return list(map(sub, b, a))


def simulate(
    scenario: Scenario, cases: int, repeats: int, gain: float, runs: int, seed: int
) -> dict[str, float]:
    """Two pass rates compared. With no true gain, a verdict in either direction is a false one."""
    found = {"better"} if gain else {"better", "worse"}

    def one_run(rng: random.Random) -> Figures:
        a, b = draw_sides(rng, (scenario.rate, scenario.rate + gain), cases, repeats, scenario)
        estimate = paired(gaps(a, b))
        a_interval, b_interval = (rate_interval(side, cases * repeats) for side in (a, b))
        return {
            "paired": estimate.verdict in found,
            "overlap": overlap_verdict(a_interval, b_interval) in found,
            "covered": covers(estimate.interval, gain),
            "rate covered": covers(a_interval, scenario.rate),
        }

    return average(one_run, runs, f"{seed} {scenario.name} {cases} {repeats} {gain}")


def verdicts(runs: int, seed: int) -> Iterator[Row]:
    for scenario in SCENARIOS:
        for repeats in (1, 5):
            for cases in (10, 30, 100, 300):
                null, real = (simulate(scenario, cases, repeats, g, runs, seed) for g in (0, GAIN))
                yield {
                    "scenario": scenario.name,
                    "cases": cases,
                    "repeats": repeats,
                    "false verdicts": null["paired"],
                    "power": real["paired"],
                    "power of the overlap rule": real["overlap"],
                    "difference covered": real["covered"],
                    "rate covered": real["rate covered"],
                }


def refereed(sides: Sides) -> tuple[list[int], float]:
    """Who dropped out, and the share of calls saved, by the engine's referee without an engine."""
    names = [str(index) for index in range(len(sides))]
    configurations = tuple(ConfigurationInfo(id=name, provider="scripted") for name in names)
    info = RunInfo(
        id="", created_at=0, suite_id="", objective="pass_rate", configurations=configurations
    )
    referee = Referee(info, [CaseRow(str(n), "") for n in range(len(sides[0]))], ())
    calls = 0
    for case in referee.schedule.order:
        for name, side in zip(names, sides, strict=True):
            if referee.wants(key := TrialKey(str(case), name, 0), regardless=False):
                referee.add(TrialRow(*key, "passed" if side[case] else "failed"))
                calls += 1
    return list(map(int, referee.dropouts)), 1 - calls / (len(sides) * len(sides[0]))


def simulate_race(rates: Sequence[float], cases: int, runs: int, seed: int) -> dict[str, float]:
    def one_run(rng: random.Random) -> Figures:
        dropped, saved = refereed(draw_sides(rng, rates, cases))
        wrong = any(rates[index] == max(rates) for index in dropped)
        return {
            "a best one dropped": wrong,
            "the best left alone": not wrong and len(dropped) == len(rates) - 1,
            "calls saved": saved,
        }

    return average(one_run, runs, f"{seed} race {rates} {cases}")


def races(runs: int, seed: int) -> Iterator[Row]:
    """Equal sides, which measure false verdicts, get the most runs."""
    for cases in (100, 300):
        for gain, share in (0, 1), (0.1, 4), (0.2, 4):
            found = simulate_race((0.7, 0.7 + gain), cases, max(1, runs // share), seed)
            yield {"true rates": f"70, {70 + gain * 100:.0f}", "cases": cases, **found}
    for name, rates, cases in ("eight at 70", (0.7,) * 8, 300), ("45 to 85", SPREAD, 600):
        found = simulate_race(rates, cases, max(1, runs // 4), seed)
        yield {"true rates": name, "cases": cases, **found}


class Model:
    """Answers as drawn, after a wait that varies, so that calls overlap and land out of order."""

    def __init__(self, side: Sequence[float], rng: random.Random) -> None:
        self._side, self._rng = side, rng
        self.calls = 0

    async def complete(self, request: Request) -> Completion:
        self.calls += 1
        await asyncio.sleep(self._rng.expovariate(1000))
        [turn] = request.turns
        assert isinstance(turn, Message)
        return Completion(text="right" if self._side[int(turn.content)] else "wrong")


def saved_by_the_engine(sides: Sides, rng: random.Random) -> float:
    """Counted at the models, with the default concurrency and a real store."""
    models = {f"m{index}": Model(side, rng) for index, side in enumerate(sides)}
    data = {
        "id": "race",
        "objective": "pass_rate",
        "configurations": [{"id": m, "spec": {"provider": "openai", "model": m}} for m in models],
        "defaults": {"checks": [{"kind": "equals", "text": "right"}]},
        "cases": [{"id": f"c{n}", "input": str(n)} for n in range(len(sides[0]))],
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        job = Job(
            suite=suite_from_data(data, folder),
            options=RunOptions(stop_early=True),
            keys=Keys(folder),
            overrides=Overrides(dict(models), {}),
        )
        asyncio.run(new_run(Store(folder / "runs.db"), job).go())
    return 1 - sum(model.calls for model in models.values()) / (len(sides) * len(sides[0]))


def engine(runs: int, seed: int) -> Iterator[Row]:
    def one_run(rates: Sequence[float], cases: int, rng: random.Random) -> Figures:
        sides = draw_sides(rng, rates, cases)
        return {
            "saved by the engine": saved_by_the_engine(sides, random.Random(seed)),
            "by the rule alone": refereed(sides)[1],
        }

    for name, rates, cases, share in (
        ("70, 80", (0.7, 0.8), 300, 100),
        ("45 to 85", SPREAD, 600, 800),
    ):
        count = max(1, runs // share)
        found = average(partial(one_run, rates, cases), count, f"{seed} race {rates} {cases}")
        yield {"true rates": name, "cases": cases, "runs": count, **found}


def ranks(runs: int, seed: int) -> Iterator[Row]:
    """The last candidate is a best one, and the one in the middle stands for any."""

    def one_run(rates: Sequence[float], cases: int, rng: random.Random) -> Figures:
        sides, middle = draw_sides(rng, rates, cases), len(rates) // 2
        found = rank(len(sides), lambda i, j: paired(gaps(sides[i], sides[j])))
        ahead = sum(rate > rates[middle] for rate in rates)
        places = (1 + ahead, sum(rate >= rates[middle] for rate in rates))
        return {
            "a best one ruled out": not found[-1].could_be_best,
            "rank covered": all(covers(found[middle].interval, place) for place in places),
            "could be best": fmean(each.could_be_best for each in found),
        }

    for name, rates in ("70, 70", (0.7,) * 2), ("eight at 70", (0.7,) * 8), ("45 to 85", SPREAD):
        for cases in (100, 300):
            found = average(partial(one_run, rates, cases), runs, f"{seed} {name} {cases}")
            yield {"true rates": name, "cases": cases, **found}


def tags(runs: int, seed: int) -> Iterator[Row]:
    """Every tag is at 85%, and then the first falls to 45%."""

    def one_run(count: int, cases: int, rng: random.Random) -> Figures:
        def changes(after: float) -> tuple[int, int]:
            signs = Counter(gaps(*draw_sides(rng, (0.85, after), cases)))
            return signs[-1], signs[1]

        sound = {str(tag): changes(0.85) for tag in range(count)}
        return {
            "a sound tag named": bool(regressed_tags(sound)),
            "the fallen tag named": "0" in regressed_tags(sound | {"0": changes(0.45)}),
        }

    for count, cases in (3, 100), (10, 30), (30, 10):
        found = average(partial(one_run, count, cases), runs, f"{seed} tags {count}")
        yield {"tags": count, "cases in each": cases, **found}


def groups(runs: int, seed: int) -> Iterator[Row]:
    """Groups of 1 to 15 cases, each group with a rate of its own on each side. The mean is 80%."""

    def one_run(count: int, rng: random.Random) -> Figures:
        members = [group for group in range(count) for _ in range((1, 2, 3, 4, 15)[group % 5])]
        a_rates, b_rates = ([rng.betavariate(2, 0.5) for _ in range(count)] for _ in "ab")
        a, b = ([float(rng.random() < r[group]) for group in members] for r in (a_rates, b_rates))
        return {
            "false verdicts": has_verdict(paired_scores(gaps(a, b), members)),
            "if groups are ignored": has_verdict(paired(gaps(a, b))),
            "rate covered": covers(rate_of(a, len(a), members).interval(), 0.8),
            "if they are ignored": covers(rate_interval(a, len(a)), 0.8),
        }

    for count in (10, 30, 100):
        yield {"groups": count, **average(partial(one_run, count), runs, f"{seed} groups {count}")}


def repeats(runs: int, seed: int) -> Iterator[Row]:
    """One repeat against ten, with no true difference."""

    def one_run(rate: float, cases: int, rng: random.Random) -> Figures:
        difficulties = [rng.gauss(0, math.sqrt(NOISY.between_configurations)) for _ in range(cases)]
        a, b = (draw_side(rng, NOISY, difficulties, count, rate) for count in (1, 10))
        return {"false verdicts": has_verdict(paired_scores(gaps(a, b)))}

    for rate, cases in (0.7, 100), (0.95, 30), (0.95, 100):
        found = average(partial(one_run, rate, cases), runs, f"{seed} repeats {rate} {cases}")
        yield {"true rate": round(rate * 100), "cases": cases, **found}


SCORES: dict[str, tuple[Callable[[random.Random], float], float]] = {
    "uniform": (lambda rng: rng.random(), 0.5),
    "skewed, Beta(9, 1)": (lambda rng: rng.betavariate(9, 1), 0.9),
    "four grades": (lambda rng: rng.choices((0, 0.5, 0.75, 1), (3, 5, 12, 80))[0], 0.915),
    "0.95, with 2% zeros": (lambda rng: 0.95 * (rng.random() >= 0.02), 0.931),
}
"""How a score is drawn, and its true mean."""


def scores(runs: int, seed: int) -> Iterator[Row]:
    def one_run(shape: str, cases: int, rng: random.Random) -> Figures:
        draw, mean = SCORES[shape]
        a, b = ([draw(rng) for _ in range(cases)] for _ in "ab")
        lower = [score * (1 - GAIN / mean) for score in b]
        # An interval is the means that are not ruled out, and asking about one is far quicker.
        same, fallen = (BoundedMean.of(gaps(a, side), bounds=(-1, 1)) for side in (b, lower))
        return {
            "mean covered": not BoundedMean.of(a).rules_out(mean),
            "false verdicts": same.rules_out(0),
            "a loss of 0.1 found": fallen.mean < 0 and fallen.rules_out(0),
        }

    for shape in SCORES:
        for cases in (30, 100):
            found = average(partial(one_run, shape, cases), runs, f"{seed} {shape} {cases}")
            yield {"scores": shape, "cases": cases, **found}


def classes(runs: int, seed: int) -> Iterator[Row]:
    """Four equal classes. An answer is right, or else any of the four, so macro-F1 is 0.85."""

    def one_run(cases: int, rng: random.Random) -> Figures:
        truths = [rng.randrange(4) for _ in range(cases)]
        a, b = ([t if rng.random() < 0.8 else rng.randrange(4) for t in truths] for _ in "ab")
        found = macro_f1(zip(truths, a, strict=True))
        return {
            "macro-F1 covered": found is not None and covers(found.interval, 0.85),
            "false verdicts": has_verdict(paired_macro_f1(zip(truths, a, b, strict=True))),
        }

    for cases in (30, 100, 300):
        yield {"cases": cases, **average(partial(one_run, cases), runs, f"{seed} f1 {cases}")}


def judges(runs: int, seed: int) -> Iterator[Row]:
    """1,000 judged answers, of which a person labels a random sample."""

    def one_run(
        rate: float, misses: float, alarms: float, labels: int, rng: random.Random
    ) -> Figures:
        good, bad = rate, 1 - rate
        chances = good * (1 - alarms), bad * misses, good * alarms, bad * (1 - misses)
        kinds = rng.choices(range(4), chances, k=1000)
        labelled = Labelled(*map(kinds[:labels].count, range(4)))
        passes = sum(kind < 2 for kind in kinds[labels:])
        found = corrected_rate(labelled, Verdicts(passes, 1000 - labels - passes))
        assert found
        alone = wilson(passes + labelled.both + labelled.only_judge, 1000)
        return {
            "covered by the judge alone": covers(alone, rate),
            "when corrected": covers(found.interval, rate),
            "width": found.width,
        }

    for setting in (0.7, 0.3, 0.05), (0.9, 0.4, 0.01), (0.5, 0.1, 0.3):
        for labels in (30, 100):
            found = average(partial(one_run, *setting, labels), runs, f"{seed} {setting} {labels}")
            rate, misses, alarms = (round(100 * share) for share in setting)
            named = {"true rate": rate, "misses": misses, "false alarms": alarms}
            yield {**named, "labels": labels, **found}


TABLES: dict[str, Callable[[int, int], Iterator[Row]]] = {
    table.__name__: table
    for table in (verdicts, races, engine, ranks, tags, groups, repeats, scores, classes, judges)
}


FULL_RUNS = ("verdicts", "races", "engine")
"""The other tables get half as many."""


def print_table(rows: Iterable[Row]) -> None:
    for index, row in enumerate(rows):
        if not index:
            print("| " + " | ".join(row) + " |\n|" + "---|" * len(row))
        cells = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in row.values())
        print("| " + " | ".join(cells) + " |", flush=True)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description="Simulate the error rates of the verdicts.")
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"of {', '.join(TABLES)}")
    parser.add_argument("--runs", type=int, default=4000, help="the most runs for one figure")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be 1 or more")
    if unknown := set(arguments.tables) - TABLES.keys():
        parser.error(f"there is no table {min(unknown)}: choose from {', '.join(TABLES)}")
    for name in arguments.tables or TABLES:
        runs = arguments.runs if name in FULL_RUNS else max(1, arguments.runs // 2)
        print_table(TABLES[name](runs, arguments.seed))


if __name__ == "__main__":
    main()
