import pytest

from llmeval_tui.core.analysis.report import summarise
from llmeval_tui.core.model.run import Gate
from tests.support.run_tables import run_table


def passing(count, of=100):
    return "P" * count + "F" * (of - count)


def best(drawn, **settings):
    return summarise(run_table(drawn, objective="pass_rate", **settings))


def test_the_highest_pass_rate_is_selected_and_all_are_ranked():
    drawn = {"poor": passing(30), "good": passing(80), "near": passing(78), "mid": passing(55)}
    report = best(drawn, rows={"poor": {"elapsed_ms": 1}})
    assert (report.selection.configuration_id, report.selection.metric) == ("good", "pass_rate")
    assert [(c.configuration_id, c.rank_interval, c.could_be_best) for c in report.ranked()] == [
        ("good", (1, 2), True),
        ("near", (1, 2), True),
        ("mid", (3, 3), False),
        ("poor", (4, 4), False),
    ]
    assert "cannot be told from near:" in report.selection_note
    assert (report.decision.exit_code, report.decision.title) == (0, "Only measured")
    assert "gate holds" not in report.decision.sentence


def test_a_stopped_run_has_not_measured_the_suite():
    report = best({"a": "PF.."}, status="partial")
    assert (report.decision.exit_code, report.decision.title) == (3, "No verdict")


def test_a_clear_winner_has_no_caveat_and_reused_answers_count():
    report = best({"a": "R" * 20 + "F" * 20, "b": "R" * 40})
    assert report.selection_note == (
        "b is selected: of the 2 that qualify, it has the highest pass rate (100%)."
    )


def test_only_a_critical_case_rules_one_out_or_fails_the_run():
    report = best({"a": "FPPP", "b": "PFFF"}, critical=["c0"])
    assert (report.selection.configuration_id, report.decision.title) == ("b", "The gate holds")
    assert best({"a": "FPPP", "b": "FPFF"}, critical=["c0"]).decision.exit_code == 1


def test_a_written_gate_still_applies():
    report = best({"a": "PPFF", "b": "PFFF"}, gate=Gate(min_pass_rate=0.75))
    assert (report.selection, report.decision.exit_code) == (None, 1)


@pytest.mark.parametrize(
    ("rival", "exit_code"), [("PEFF", 0), ("PPEF", 0), ("PPEE", 3), ("EEEE", 3)]
)
def test_the_run_is_undecided_while_missing_trials_could_change_the_best(rival, exit_code):
    assert best({"a": "PPPF", "b": rival}).decision.exit_code == exit_code


def test_errors_do_not_rule_out_being_best():
    report = best({"a": "P" * 10 + "F" * 30, "b": "F" * 10 + "E" * 30})
    assert [c.could_be_best for c in report.candidates] == [True, True]


@pytest.mark.parametrize(("extra", "close"), [((-300, 320), True), ((15, 25), False)])
def test_a_gap_in_cost_is_told_from_noise(extra, close):
    table = run_table({"a": "P" * 12, "b": "P" * 12}, objective="generated_tokens")
    for place, row in enumerate(table.rows):
        more = extra[place % 2] if row.configuration_id == "b" else 0
        table.rows[place] = row._replace(tokens=400 + 40 * (place % 12) + more)
    report = summarise(table)
    assert report.selection.configuration_id == "a"
    assert ("cannot be told from b" in report.selection_note) == close


@pytest.mark.parametrize(("passes", "warned"), [(60, True), (88, False)])
def test_the_fastest_is_said_to_pass_less_often(passes, warned):
    drawn, rows = {"fast": passing(passes), "good": passing(90)}, {"fast": {"elapsed_ms": 10}}
    report = summarise(run_table(drawn, rows=rows, gate=Gate(min_pass_rate=0.5)))
    assert report.selection.configuration_id == "fast"
    assert ("passes surely less often than good" in report.selection_note) == warned


@pytest.mark.parametrize(
    ("limit", "winner", "words"), [(3, "steady", "as 3 s each"), (None, "hangs", "leaves out 3")]
)
def test_a_timeout_counts_at_its_limit_if_the_run_has_one(limit, winner, words):
    drawn = {"steady": "P" * 20, "hangs": "EEE" + "P" * 17}
    table = run_table(drawn, gate=Gate(min_pass_rate=0.8), timeout_s=limit)
    for place, row in enumerate(table.rows[20:], 20):
        change = {"elapsed_ms": 20} if place > 22 else {"error_category": "deadline_exceeded"}
        table.rows[place] = row._replace(**change)
    report = summarise(table)
    assert report.selection.configuration_id == winner
    assert words in report.selection_note
    assert report.candidates[1].mean_first_run_ms == (467 if limit else 20)
