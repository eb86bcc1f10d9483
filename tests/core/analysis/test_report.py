import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmeval_tui.core.analysis.report import summarise
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.run import ConfigurationInfo, EarlyStop, Gate, JudgeInfo, RunTable
from llmeval_tui.core.model.trial import CaseRow, TrialRow
from tests.support.run_tables import run_table

STOP = EarlyStop(cases=12, difference=1, interval=(0.02, 1), p_value=0.008, calls_saved=16)
STOPPED = {"a": "F" * 12 + "X" + "." * 7, "b": "P" * 13 + "." * 7}


def report(drawn, **settings):
    return summarise(run_table(drawn, **settings))


def candidate(text, **settings):
    return report({"a": text}, **settings).candidates[0]


def mentions(summary, words):
    return any(words in limitation for limitation in summary.limitations)


@pytest.mark.parametrize(
    ("text", "gate", "exit_code"),
    [
        ("PPPP", None, 0),
        ("PPPF", None, 1),
        ("PPPC", None, 1),
        ("PPPE", None, 3),
        ("PPP.", None, 3),
        ("PPFE", None, 1),
        ("RRRR", None, 0),
        ("", None, 3),
        ("PPPE", Gate(min_pass_rate=0.75), 0),
        ("PPFE", Gate(min_pass_rate=0.75), 3),
        ("PFFE", Gate(min_pass_rate=0.75), 1),
        ("P.........", Gate(min_pass_rate=0.5), 3),
        ("EEEE", Gate(min_pass_rate=0), 3),
        ("PPPPPPPFFF PPPPPPPFFF PPPPPPPFFF", Gate(min_pass_rate=0.7), 0),
        ("P" * 34, Gate(min_pass_rate=0.9, confident=True), 1),
        ("P" * 35, Gate(min_pass_rate=0.9, confident=True), 0),
        ("P" * 35, Gate(confident=True), 1),
    ],
)
def test_the_gate(text, gate, exit_code):
    summary = report({"a": text}, gate=gate)
    assert summary.decision.exit_code == exit_code
    assert summary.candidates[0].meets_gate == (exit_code == 0)


@pytest.mark.parametrize(("text", "status"), [("FPPP", "fails"), ("EPPP", "undecided")])
def test_a_critical_case_must_pass_whatever_the_rate(text, status):
    summary = report({"a": text}, gate=Gate(min_pass_rate=0.5), critical=["c0"])
    assert summary.decision.status == status


@pytest.mark.parametrize(
    ("sides", "of_any", "of_all"), [("PF", 0, 1), ("PE", 0, 3), ("FE", 3, 1), ("PP", 0, 0)]
)
def test_any_or_all_configurations(sides, of_any, of_all):
    drawn = dict(zip("ab", sides, strict=True))
    assert report(drawn).decision.exit_code == of_any
    assert report(drawn, gate=Gate(require="all")).decision.exit_code == of_all


def test_sentences_name_the_cause():
    assert report({"a": "PFF"}).decision.sentence == (
        "The gate fails. a failed 2 of 3 cases (c1 and c2), and every case must pass."
    )
    assert "depends on 1 error and 2 trials not run" in report({"a": "PE.."}).decision.sentence
    confident = Gate(min_pass_rate=0.9, confident=True)
    assert "at least 35 cases" in candidate("PPP", gate=confident).standing


@given(st.text("PFE.", min_size=1, max_size=14), st.sampled_from([0.5, 0.8, 1]), st.data())
def test_a_decision_survives_any_ending(text, rate, data):
    ending = "".join(data.draw(st.sampled_from("PF")) if mark in "E." else mark for mark in text)
    settings = {"gate": Gate(min_pass_rate=rate), "critical": ["c1"]}
    before, after = (report({"a": t}, **settings).decision.status for t in (text, ending))
    assert before in ("undecided", after)


def test_unread_records_leave_no_verdict():
    for text in ("PP", "PF"):
        summary = report({"a": text}, unread=2)
        assert (summary.decision.exit_code, summary.selection) == (3, None)
        assert "2 records could not be read" in summary.decision.sentence


def test_the_counts_hide_nothing():
    figures = candidate("PE........")
    assert (figures.scored, figures.errors, figures.pending, figures.cases_total) == (1, 1, 8, 10)
    assert figures.pass_rate == 0.5
    assert figures.generated_tokens is figures.estimated_usd is None


def test_nothing_scored_has_no_rate():
    figures = candidate("EE.")
    assert (figures.pass_rate, figures.pass_interval, figures.pass_hat_k) == (None, (0, 1), ())
    assert figures.p50_ms is figures.mean_first_run_ms is figures.mean_steps is None


def test_repeats():
    figures = candidate("PP PF FF", rows={"a": {"steps": 3, "judged": True, "judge_usd": 0.5}})
    assert (figures.cases_passed, figures.pass_rate, figures.flaky) == (1, 0.5, ("c1",))
    assert figures.pass_hat_k == pytest.approx((1 / 2, 1 / 3))
    assert figures.pass_at_k == pytest.approx((1 / 2, 2 / 3))
    assert (figures.mean_steps, figures.judge_usd, figures.generated_tokens) == (3, 3, 60)


def test_a_cut_off_answer_is_measured_but_not_reused():
    figures = candidate("PFC")
    assert (figures.first_run_samples, figures.reuse_samples, figures.errors) == (3, 2, 0)


def test_traces_vary_in_repeats_and_come_in_any_order():
    table = run_table({"a": "PPF P"}, repeats=None, source="traces")
    shuffled = replace(table, rows=[table.rows[index] for index in (2, 3, 0, 1)])
    figures = summarise(shuffled).candidates[0]
    assert (figures.pass_rate, figures.pending) == (pytest.approx(5 / 6), 0)


def test_tau_bench_leaderboard(data):
    runs = json.loads((data / "tau-bench" / "gpt-4o-airline.json").read_text())
    rows = [
        TrialRow(str(run["task_id"]), "a", run["trial"], "passed" if run["reward"] else "failed")
        for run in runs
    ]
    cases = [CaseRow(id, "") for id in dict.fromkeys(row.case_id for row in rows)]
    info = run_table({"a": ""}, repeats=None).info
    figures = summarise(RunTable(info, cases, rows)).candidates[0]
    assert figures.pass_hat_k == pytest.approx((0.42, 0.273, 0.22, 0.2), abs=5e-4)
    assert figures.pass_interval == pytest.approx((0.323, 0.524), abs=5e-4)


def test_the_fastest_eligible_one_is_selected_and_each_is_told_why():
    rows = {"quick": {"elapsed_ms": 10}, "slow": {"elapsed_ms": 900}}
    summary = report({"quick": "PF", "slow": "PP", "mid": "PP"}, rows=rows)
    assert summary.selection.configuration_id == "mid"
    assert summary.selection.metric == "mean_first_run_ms"
    assert summary.selection.scope == "observed_suite_only"
    assert [c.standing for c in summary.candidates] == [
        "quick failed 1 of 2 cases (c1), and every case must pass.",
        "slow meets the gate, but its mean latency is 900 ms, against 100 ms for mid.",
        "mid is selected: of the 2 that qualify, it has the lowest mean latency (100 ms).",
    ]


def test_ties_go_to_the_id_unless_fixtures_give_reuse_times():
    drawn, quicker = {"b": "P", "a": "P"}, {"b": {"reuse_ms": 0.5}}
    assert report(drawn, rows=quicker).selection.configuration_id == "a"
    assert report(drawn, rows=quicker, mode="fixture").selection.configuration_id == "b"


@pytest.mark.parametrize(
    ("objective", "field"),
    [("latency", "elapsed_ms"), ("generated_tokens", "tokens"), ("priced_cost", "cost_usd")],
)
def test_unknown_never_wins_and_zero_does(objective, field):
    table = run_table({"a": "PP", "b": "PP"}, objective=objective)

    def winner(value):
        rows = [table.rows[0]._replace(**{field: value}), *table.rows[1:]]
        return summarise(replace(table, rows=rows)).selection.configuration_id

    assert (winner(None), winner(0)) == ("b", "a")
    alone = report({"a": "P"}, objective=objective, rows={"a": {field: None}})
    assert alone.selection is None
    assert "unknown" in alone.selection_note


def test_missing_trials_do_not_make_a_configuration_cheaper():
    settings = {"objective": "priced_cost", "gate": Gate(min_pass_rate=0.5)}
    summary = report({"a": "PP..", "b": "PPPP"}, rows={"a": {"cost_usd": 0.015}}, **settings)
    assert summary.selection.configuration_id == "b"


def test_a_selection_is_provisional_while_a_rival_is_undecided():
    assert "may change" in report({"a": "PP", "b": "PE"}).selection_note


@pytest.mark.parametrize("gate", [None, Gate(min_pass_rate=0)])
def test_reused_answers_pass_but_are_not_selected(gate):
    summary = report({"a": "RR"}, gate=gate)
    assert (summary.candidates[0].pass_rate, summary.selection) == (1, None)
    assert "reused 2 answers" in summary.selection_note


def test_simulated_and_listed_figures_are_marked():
    listed = (ConfigurationInfo(id="a", provider="openai", listed_prices=True),)
    summary = report({"a": "P"}, mode="fixture", objective="priced_cost", configurations=listed)
    assert summary.selection.metric == "estimated_usd_at_listed_prices"
    assert summary.selection.scope == "simulated_fixture_suite_only"
    assert "simulated" in summary.limitations[0]
    assert mentions(summary, "listed prices")


def test_limitations():
    judges = tuple(JudgeInfo(id="j", model="m", identity=rubric) for rubric in "12")
    summary = report(
        {"a": "PE."}, judges=judges, notes=("Busy.",), stopped={"a": "No key."}, shard=(2, 4)
    )
    for words in ("partial", "error", "only 3 cases", "not calibrated", "Busy.", "No key."):
        assert sum(words in limitation for limitation in summary.limitations) == 1
    assert mentions(summary, "shard 2 of 4")
    assert "shard 2 of 4" in summary.decision.sentence


def test_comparisons_within_a_run_are_corrected_for_their_number():
    first, second = "F" * 7 + "P" * 14, "P" * 7 + "F" + "P" * 13
    assert [c.verdict for c in report({"a": first, "b": second}).comparisons] == ["better"]
    several = report({"a": first, "b": second, "c": first, "d": first}).comparisons
    assert [(c.a.name, c.b.name) for c in several] == [("a", "b"), ("a", "c"), ("a", "d")]
    assert several[0].verdict == "inconclusive"


def test_a_baseline_replaces_the_default_gate_but_not_a_written_one():
    baseline = run_table({"old": "PPFF"}, id="before")
    assert summarise(run_table({"new": "PPPF"}), baseline).decision.status == "holds"
    assert summarise(run_table({"new": "PPPF"}, gate=Gate()), baseline).decision.status == "fails"
    assert summarise(run_table({"new": "FPPP"}), baseline, 0).decision.status == "fails"


def test_a_baseline_pairs_by_id_and_one_regression_fails_the_run():
    baseline = run_table({"b": "P" * 20, "a": "F" * 20}, id="before")
    summary = summarise(run_table({"a": "P" * 20, "b": "F" * 20, "c": "P" * 20}), baseline)
    assert [c.verdict for c in summary.comparisons] == ["better", "worse"]
    assert summary.decision.sentence == "The gate fails. b is worse than the baseline's b."
    assert mentions(summary, "nothing to compare c with")


@pytest.mark.parametrize(
    ("renamed", "settings", "exit_code"),
    [
        ("PPPP", {}, 0),
        ("FPPP", {}, 3),
        ("EPPP", {}, 3),
        ("FPPP", {"critical": {"c0"}}, 1),
        ("FPPP", {"gate": Gate(min_pass_rate=0.75)}, 0),
        ("FFPP", {"gate": Gate(min_pass_rate=0.75)}, 3),
    ],
)
def test_a_configuration_that_the_baseline_lacks_stands_alone(renamed, settings, exit_code):
    baseline = run_table({"a": "PPPP", "b": "PPPP"}, id="before")
    summary = summarise(run_table({"a": "PPPP", "c": renamed}, **settings), baseline)
    assert summary.decision.exit_code == exit_code


def test_a_baseline_that_pairs_with_nothing_is_no_pass():
    summary = summarise(run_table({"a": "P", "b": "P"}), run_table({"c": "P"}, id="before"))
    assert (summary.decision.exit_code, summary.comparisons) == (3, ())


def test_max_regressions_needs_a_baseline():
    with pytest.raises(InputError, match="--baseline"):
        summarise(run_table({"a": "P"}), max_regressions=1)


def test_after_an_early_stop_the_comparison_decides_and_nothing_is_pending():
    summary = report(STOPPED, early_stop=STOP)
    assert summary.decision.status == "holds"
    assert [(c.pending, c.errors, c.cases_total) for c in summary.candidates] == [
        (0, 0, 12),
        (0, 0, 13),
    ]
    assert summary.comparisons[0].interval == STOP.interval
    assert not mentions(summary, "partial")
    loss = replace(STOP, difference=-1, interval=(-1, -0.02))
    assert report({"b": STOPPED["b"], "a": STOPPED["a"]}, early_stop=loss).decision.exit_code == 1


@pytest.mark.parametrize(
    ("settings", "status"),
    [
        ({"gate": Gate()}, "holds"),
        ({"gate": Gate(require="all")}, "fails"),
        ({"gate": Gate(min_pass_rate=0.7, confident=True)}, "undecided"),
        ({"gate": Gate(), "critical": ["c19"]}, "undecided"),
        ({"critical": ["c19"]}, "undecided"),
    ],
)
def test_an_early_stop_excuses_no_critical_case_and_proves_no_interval(settings, status):
    assert report(STOPPED, early_stop=STOP, **settings).decision.status == status


def test_no_configurations():
    assert report({}).decision.status == "undecided"


def test_ids_stay_text():
    assert "\x1b" not in report({"\x1b[31m": "F", "b": "F"}).decision.sentence
