"""Means, gates and comparisons of scores."""

import random
from dataclasses import replace
from itertools import product

import pytest

from llmeval_tui.core.analysis.report import summarise
from llmeval_tui.core.model.run import Gate
from llmeval_tui.core.stats.rates import wilson
from llmeval_tui.core.store.records import INFOS
from tests.support.scores import label_table, score_table


def decision(table, baseline=None):
    return summarise(table, baseline).decision


def test_a_mean_weighs_cases_alike_and_counts_what_is_missing():
    table = score_table({"a": [(1, 0), (1, None), (None, None), (0, 0)]})
    report = summarise(table)
    score = report.candidates[0].scores["s"]
    assert (score.mean, score.cases, score.missing) == (0.5, 3, 3)
    assert score.histogram == (1, 0, 0, 0, 0, 1, 0, 0, 0, 1)
    assert "3 trials gave no score on s" in " ".join(report.limitations)


def test_on_ones_and_zeros_the_interval_is_wilsons():
    score = summarise(score_table({"a": [1] * 17 + [0] * 3})).candidates[0].scores["s"]
    assert score.interval == pytest.approx(wilson(17, 20))


@pytest.mark.parametrize(
    ("scores", "gate", "status"),
    [
        ([0.7, 0.8, 0.9], {}, "holds"),
        ([0.7, 0.8, 0.89], {}, "fails"),
        ([1, 1, None], {}, "undecided"),
        ([1, 1, 1, 1, None], {}, "holds"),
        ([0.5, 0.5, None], {}, "fails"),
        ([None, None], {}, "undecided"),
        ([0.9] * 10, {"confident": True}, "fails"),
        ([0.9] * 100, {"confident": True}, "holds"),
        ([1, 1, 1, 1, None], {"min_pass_rate": 1}, "undecided"),
    ],
)
def test_a_bar_on_the_mean_holds_only_whatever_the_missing_scores_are(scores, gate, status):
    table = score_table({"a": scores}, gate=Gate(min_mean={"s": 0.8}, **gate))
    assert decision(table).status == status


def test_a_gate_goes_by_the_scale_and_by_critical_cases():
    table = score_table({"a": [0.75, 0.75]}, scale=(1, 5), gate=Gate(min_mean={"s": 4}))
    assert "is 4.000, which meets the gate of 4" in decision(table).sentence
    failed = [table.rows[0]._replace(status="failed", eligible=False), table.rows[1]]
    assert decision(replace(table, rows=failed)).status == "holds"
    critical = [case._replace(critical=True) for case in table.cases]
    assert decision(replace(table, rows=failed, cases=critical)).status == "fails"


@pytest.mark.parametrize("fields", [{}, {"min_pass_rate": 1}, {"min_pass_rate": 0.5}])
def test_a_stored_gate_keeps_its_pass_rate(fields):
    info = score_table({"a": [1]}, gate=Gate(min_mean={"s": 0.5}, **fields)).info
    assert INFOS.loads(INFOS.dumps(info)).gate.min_pass_rate == fields.get("min_pass_rate", 0)


def test_a_run_that_could_not_fail_claims_no_gate():
    found = decision(score_table({"a": [0, 0]}))
    assert (found.title, found.exit_code) == ("Only measured", 0)
    found = decision(score_table({"a": [0, 0]}, gate=Gate(min_pass_rate=0.9)))
    assert found.exit_code == 3 and "nothing in this run could fail" in found.sentence


def test_the_objective_selects_the_highest_mean_unless_a_gap_could_change_it():
    sides = {"low": [0.2] * 40, "high": [0.8] * 40, "near": [0.79] * 40}
    report = summarise(score_table(sides, objective="score:s"))
    assert report.selection.configuration_id == "high"
    assert [c.could_be_best for c in report.ranked()] == [True, True, False]
    sides["near"] = [0.79] * 37 + [None] * 3
    assert decision(score_table(sides, objective="score:s")).status == "undecided"


@pytest.mark.parametrize(
    ("after", "verdict", "status"),
    [
        ([0.5] * 40, "worse", "fails"),
        ([0.79] * 40, "inconclusive", "holds"),
        ([1] * 40, "better", "holds"),
        ([0.8] * 30 + [None] * 10, "inconclusive", "undecided"),
        ([0.3] * 39 + [None], "worse", "fails"),
    ],
)
def test_a_surely_lower_mean_fails_against_a_baseline(after, verdict, status):
    report = summarise(score_table({"a": after}), score_table({"a": [0.8] * 40}, id="old"))
    assert (report.comparisons[0].scores["s"].verdict, report.decision.status) == (verdict, status)


def test_macro_f1_bounds_hold_for_every_way_that_missing_answers_could_go():
    draw = random.Random(1)
    for _ in range(15):
        pairs = [(truth, draw.choice([truth, *"xyz"])) for truth in "xyz" * 3]
        values = [
            summarise(label_table([*pairs, ("x", one), ("y", other)])).candidates[0].scores["s"]
            for one, other in product([*"xyz", None], repeat=2)
        ]
        least, most = (pick(each.macro_f1 for each in values) for pick in (min, max))
        gaps = [*pairs, ("x", ...), ("y", ...)]
        statuses = [
            decision(label_table(gaps, gate=Gate(min_macro_f1={"s": bar}))).status
            for bar in (max(0, least - 0.1), least + 1e-6, most, min(1, most + 1e-6))
        ]
        assert statuses[:3] == ["holds", "undecided", "undecided"]
        assert statuses[3] == "fails" or most == 1


@pytest.mark.parametrize(("last", "status"), [("a", "fails"), (..., "undecided")])
def test_a_lower_macro_f1_does_not_hold_behind_the_same_accuracy(last, status):
    truths = "a" * 80 + "bc" * 10
    before, after = (
        label_table(list(zip(truths, answers, strict=True)))
        for answers in ("b" * 20 + truths[20:], [*"a" * 99, last])
    )
    assert summarise(after, before).decision.status == status


def test_a_selection_under_a_gate_says_what_missing_scores_could_change():
    sides = {"a": [1.0] * 5 + [None] * 35, "b": [0.8] * 40}
    report = summarise(score_table(sides, objective="score:s", gate=Gate(min_mean={"s": 0.1})))
    assert "35 missing scores could put b ahead of a." in report.selection_note


def test_means_on_edited_cases_give_no_verdict_and_other_scales_no_difference():
    before = score_table({"a": [1.0] * 30})
    for scale in ((0, 1), (1, 5)):
        after = score_table({"a": [0.0] * 30}, scale)
        after = replace(after, cases=[case._replace(sha256="edited") for case in after.cases])
        report = summarise(after, before)
        assert report.decision.status == "undecided"
        assert bool(report.comparisons[0].scores) == (scale == (0, 1))


def test_a_baseline_from_before_there_were_scores_still_holds():
    now = score_table({"a": [0.5] * 30})
    rows = [row._replace(scored=(), scores=()) for row in now.rows]
    before = replace(now, info=replace(now.info, scored_checks=()), rows=rows)
    assert decision(now, before).status == "holds"
