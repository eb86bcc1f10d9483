from dataclasses import replace

import pytest

from llmeval_tui.core.analysis.judge_error import correct
from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.model.labels import TrialLabel
from llmeval_tui.core.model.trial import CheckMark
from llmeval_tui.core.stats.correction import Labelled, Verdicts, corrected_rate
from tests.support.run_tables import run_table


def side_of(drawn):
    """A judge decided each P and F, and saw no C."""
    table = run_table({"a": drawn})
    rows = [
        row if row.error_category else row._replace(checks=(CheckMark("j", "judge", row.status),))
        for row in table.rows
    ]
    return ConfigurationResults(replace(table, rows=rows), "a")


def labels(drawn, *, sampled=True, repeat=0):
    marks = [(f"c{number}", mark) for number, mark in enumerate(drawn) if mark != "."]
    return [TrialLabel(case, "a", repeat, mark == "P", sampled) for case, mark in marks]


def test_a_sample_corrects_the_rest():
    found = correct(side_of("PPPF" * 50), labels("PPFF" * 10))
    expected = corrected_rate(Labelled(both=20, only_judge=10, neither=10), Verdicts(120, 40))
    assert (found.rate, found.labels) == (pytest.approx(0.5), 40)
    assert found.interval == pytest.approx(expected.interval)
    assert 40 < found.labels_to_narrow(1 / 3) < 120
    assert found.labels_to_narrow(0.9) is None


def test_what_no_judge_saw_keeps_its_result():
    assert correct(side_of("P" * 50 + "C" * 50), labels("PF" * 10)).rate == pytest.approx(0.25)


def test_no_label_passes_what_a_code_check_failed_though_a_judge_saw_it_too():
    table = side_of("PF" * 50).table
    both = CheckMark("c", "contains", "failed"), CheckMark("j", "judge", "failed")
    rows = [row._replace(checks=both) if row.status == "failed" else row for row in table.rows]
    side = ConfigurationResults(replace(table, rows=rows), "a")
    assert correct(side, labels("P" * 40)).rate == pytest.approx(0.5)


def test_a_chosen_label_speaks_only_for_its_own_trial():
    side, chosen = side_of("P" * 100), labels("." * 90 + "F" * 10, sampled=False)
    assert correct(side, chosen) is None
    assert correct(side, labels("P" * 10) + chosen).rate == pytest.approx(0.9)


def test_repeats_that_share_a_label_are_no_more_evidence():
    once = correct(side_of("PPPF" * 20), labels("PPFF" * 5))
    every = [label for repeat in range(3) for label in labels("PPFF" * 5, repeat=repeat)]
    thrice = correct(side_of("PPP PPP PPP FFF " * 20), every)
    assert thrice.interval == pytest.approx(once.interval)
