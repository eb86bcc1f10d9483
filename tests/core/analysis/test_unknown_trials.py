"""A decision made despite errors is the one that every way of filling them in would give."""

import random
from itertools import product

from llmeval_tui.core.analysis.report import summarise
from llmeval_tui.core.model.run import Gate
from tests.support.run_tables import run_table


def completions(drawn):
    for letters in product(*("PF" if letter in "E." else letter for letter in drawn)):
        yield "".join(letters)


def draw(rng, cases, repeats, unknown):
    rate = rng.random()
    letters = ["P" if rng.random() < rate else "F" for _ in range(cases * repeats)]
    for place in rng.choices(range(len(letters)), k=unknown):
        letters[place] = rng.choice("E.")
    return " ".join("".join(letters[n : n + repeats]) for n in range(0, len(letters), repeats))


def against(before, after, limit=None, **fields):
    tables = run_table({"a": after}, **fields), run_table({"a": before}, id="before")
    return summarise(*tables, limit).decision.status


def test_a_gate():
    rng = random.Random(1)
    for _ in range(150):
        drawn = draw(rng, rng.randint(4, 12), rng.choice([1, 3]), 3)
        fields = {"gate": Gate(min_pass_rate=rng.random()), "critical": rng.choice([[], ["c0"]])}
        statuses = [
            summarise(run_table({"a": each}, **fields)).decision.status
            for each in (drawn, *completions(drawn))
        ]
        possible = set(statuses[1:])
        assert statuses[0] == (possible.pop() if len(possible) == 1 else "undecided")


def test_a_baseline():
    rng = random.Random(2)
    for _ in range(150):
        cases = rng.randint(4, 14)
        before, after = (draw(rng, cases, rng.choice([1, 2, 3]), unknown) for unknown in (1, 2))
        rules = {"limit": rng.choice([None, 3]), "critical": rng.choice([[], ["c0"]])}
        if (status := against(before, after, **rules)) != "undecided":
            worlds = product(completions(before), completions(after))
            assert {against(*world, **rules) for world in worlds} == {status}


def test_an_outcome_between_the_worst_and_the_best_can_be_the_one_that_fails():
    before, after = "PP " * 11, "FP FP {}P PP FP PP PP PP PP PP {}F"
    statuses = [against(before, after.format(*pair)) for pair in ("FF", "FP", "PP")]
    assert statuses == ["holds", "fails", "holds"]
    assert against(before, after.format("E", "E")) == "undecided"


def test_a_confident_gate_can_be_met_short_of_the_best_outcome():
    gate = Gate(min_pass_rate=0.23, confident=True)
    statuses = {
        middle: summarise(run_table({"a": f"FFPFF {middle} FPFPP"}, gate=gate)).decision.status
        for middle in ("PPPPP", "PPPFF", "PPEEE")
    }
    assert statuses == {"PPPPP": "fails", "PPPFF": "holds", "PPEEE": "undecided"}
