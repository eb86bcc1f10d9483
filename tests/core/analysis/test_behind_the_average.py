import pytest

from llmeval_tui.core.analysis.breakdown import rates_by_tag
from llmeval_tui.core.analysis.report import summarise
from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.model.run import Gate
from llmeval_tui.core.stats.rates import wilson
from tests.support.run_tables import run_table
from tests.support.scores import score_table


def against(before, after, **settings):
    cases = settings.get("cases")
    return summarise(run_table(after, **settings), run_table(before, id="before", cases=cases))


def refunds_first(number):
    return {"tags": ("refunds" if number < 20 else "general",)}


def in_tens(number):
    return {"group": f"customer-{number // 10}", "tags": ("all",)}


def test_a_tag_that_fell_is_named_though_the_rate_is_unchanged():
    before, after = "P" * 20 + "F" * 20 + "P" * 160, "F" * 20 + "P" * 180
    report = against({"a": before}, {"a": after}, cases=refunds_first)
    (comparison,) = report.comparisons
    assert (comparison.difference, comparison.regressed_tags) == (0, ("refunds",))
    assert "surely worse on the tag refunds" in comparison.headline
    assert "the tag refunds fell" in report.decision.sentence
    assert (report.decision.exit_code, report.decision.title) == (0, "No regression is shown")


@pytest.mark.parametrize(
    ("refunds", "tags"),
    [([0.2] * 20, ("refunds",)), ([0.4, 0.8] * 10, ()), ([0.2] * 12 + [None] * 8, ())],
)
def test_a_tag_whose_scores_fell_is_named_whatever_the_missing_ones_are(refunds, tags):
    before = score_table({"a": [0.6] * 60}, id="before", cases=refunds_first)
    report = summarise(score_table({"a": refunds + [0.8] * 40}, cases=refunds_first), before)
    assert report.comparisons[0].regressed_tags == tags
    assert ("surely worse on the tag refunds" in report.comparisons[0].headline) == bool(tags)
    assert ("the tag refunds fell" in report.decision.sentence) == bool(tags)


@pytest.mark.parametrize(("word", "tags"), [("PPPPF", ()), ("FFFFF", ("refunds",))])
def test_rare_failures_that_more_repeats_reveal_are_no_fall(word, tags):
    after = f"{word} " * 10 + "PPPPP " * 30
    report = against({"a": "P" * 40}, {"a": after}, cases=refunds_first)
    assert report.comparisons[0].regressed_tags == tags
    assert report.decision.exit_code == len(tags)
    assert "unequal repeats" in " ".join(report.comparisons[0].caveats)


def test_other_configurations_hide_no_regression():
    before = dict.fromkeys("abcdef", "P" * 40)
    after = before | {"a": "F" * 7 + "P" * 33}
    report, alone = against(before, after), against({"a": before["a"]}, {"a": after["a"]})
    assert report.comparisons[0] == alone.comparisons[0]
    assert (report.decision.exit_code, report.false_alarm_risk) == (1, pytest.approx(0.15))
    assert any("false alarm is up to 15%" in line for line in report.limitations)


def test_an_error_that_could_only_make_it_better_blocks_nothing():
    report = against({"a": "F" * 10 + "P" * 90}, {"a": "PPPPPEFFFF" + "P" * 90})
    assert not report.comparisons[0].settled
    assert report.decision.exit_code == 0
    assert against({"a": "P" * 100}, {"a": "FFFFFE" + "P" * 94}).decision.exit_code == 3


def test_a_written_gate_holds_beside_a_baseline():
    assert against({"a": "PP"}, {"a": "PP"}, gate=Gate()).decision.title == "The gate holds"


@pytest.mark.parametrize(
    ("others", "require", "met"), [(0, "any", 1), (9, "any", 0), (9, "all", 1)]
)
def test_a_confident_gate_allows_for_the_number_of_tries(others, require, met):
    drawn = {f"v{number}": "P" * 38 + "FF" for number in range(1 + others)}
    gate = Gate(min_pass_rate=0.8, confident=True, require=require)
    report = summarise(run_table(drawn, gate=gate))
    assert report.decision.exit_code == 1 - met
    assert ("10 configurations were tried" in report.decision.sentence) != met


def test_a_group_counts_as_one_case():
    gate = Gate(min_pass_rate=0.9, confident=True)
    table = run_table({"a": "P" * 40}, cases=in_tens, gate=gate)
    report = summarise(table)
    assert report.candidates[0].pass_interval == pytest.approx(wilson(4, 4))
    assert rates_by_tag(ConfigurationResults(table, "a"))[0].pass_interval == pytest.approx(
        wilson(4, 4)
    )
    assert report.decision.exit_code == 1
    assert "groups leave 4" in report.decision.sentence
    assert "40 of 40 cases share a group, so intervals count them as 4." in report.limitations


def test_one_group_that_breaks_is_one_regression():
    before, after = {"a": "P" * 100}, {"a": "F" * 10 + "P" * 90}
    assert against(before, after).comparisons[0].verdict == "worse"
    grouped = against(before, after, cases=in_tens).comparisons[0]
    assert (grouped.verdict, grouped.regressed_tags) == ("inconclusive", ())
