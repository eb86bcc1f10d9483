import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.comparison import ConfigurationResults, compare
from llmeval_tui.core.analysis.pairing import pair_configurations
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.run import EarlyStop
from tests.support.run_tables import run_table


def compared(old, new, *, max_regressions=None, **settings):
    before, after = run_table({"old": old}, id="before"), run_table({"new": new}, **settings)
    return compare(
        ConfigurationResults(before, "old"),
        ConfigurationResults(after, "new"),
        max_regressions=max_regressions,
    )


def test_a_published_table():
    result = compared("F" + "P" * 8 + "F" * 12, "P" + "F" * 7 + "P" + "F" * 12)
    assert (result.cases, result.difference) == (21, pytest.approx(-6 / 21))
    assert result.interval == pytest.approx((-0.508, -0.013), abs=5e-4)
    assert (result.verdict, result.wilson.verdict) == ("worse", "inconclusive")
    assert (result.fixed, len(result.regressed), result.decision.exit_code) == (("c0",), 7, 1)
    assert result.headline == (
        "new is worse than old: it passed 10% of 21 cases against 38%, "
        "and the real loss is likely between 1 and 51 points."
    )


def test_identical_sides_are_never_called_equal():
    result = compared("PPPPPP", "PPPPPP")
    assert (result.verdict, result.p_value, result.decision.exit_code) == ("inconclusive", 1, 0)
    assert result.headline == (
        "Cannot tell whether new is better or worse than old: it passed 100% of 6 cases against "
        "100%, and could really be anywhere from 35 points worse to 35 points better."
    )
    assert result.caveats == ("With only 6 cases, any verdict is rough.",)
    assert f"{result.cases_needed} shared cases" in result.advice


@pytest.mark.parametrize(("old", "new"), [("", ""), ("PP", "EE"), ("..", "PP"), ("P", "")])
def test_nothing_to_compare(old, new):
    result = compared(old, new)
    assert (result.difference, result.interval, result.decision.exit_code) == (None, (-1, 1), 3)
    assert result.headline.startswith("No verdict")
    assert "assuming" in result.advice


def test_what_does_not_pair_is_listed_apart():
    result = compared("PPPPPP", "FE.PFP", first_case=1, changed=["c1"])
    assert (result.only_in_a, result.changed, result.only_in_b) == (("c0",), ("c1",), ("c6",))
    assert (result.errored, result.pending, result.regressed) == (("c2",), ("c3",), ("c5",))
    assert (result.cases, result.difference) == (2, -0.5)
    assert "1 changed, 2 on one side only, 2 not fully scored" in result.caveats[-1]


def test_not_answering_is_no_way_to_pass():
    assert compared("P" * 20, "P" * 10 + "C" * 10).decision.status == "fails"
    errored = compared("P" * 20, "P" * 10 + "E" * 10)
    assert (errored.decision.status, errored.settled) == ("undecided", False)
    assert errored.headline.startswith("No verdict yet: 10 errors could change it.")


def test_errors_that_cannot_change_the_verdict_do_not_block_it():
    assert compared("P" * 40, "P" * 39 + "E").decision.status == "holds"
    assert compared("P" * 40, "F" * 39 + "E").decision.status == "fails"


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("P", "F", "fails"),
        ("P", "E", "undecided"),
        ("E", "F", "undecided"),
        ("E", "P", "holds"),
        ("F", "F", "holds"),
        ("F", "E", "holds"),
    ],
)
def test_a_critical_case(old, new, status):
    result = compared(old + "P" * 30, new + "P" * 30, critical=["c0"])
    assert result.decision.status == status
    assert result.critical_regressions == (("c0",) if status == "fails" else ())


def test_a_critical_failure_stands_beside_an_errored_repeat():
    assert compared("PP PP", "FE PP", critical=["c0"]).decision.status == "fails"


def test_editing_a_critical_case_does_not_excuse_its_failure():
    result = compared("PPP", "FPP", critical=["c0"], changed=["c0"])
    assert (result.new_critical_failures, result.decision.status) == (("c0",), "fails")


@pytest.mark.parametrize(
    ("new", "status"), [("FPP", "holds"), ("FFP", "fails"), ("FEP", "undecided"), ("PEP", "holds")]
)
def test_max_regressions(new, status):
    assert compared("P" * 40, new + "P" * 37, max_regressions=1).decision.status == status


def test_with_no_shared_case_the_comparison_is_unpaired():
    result = compared("P" * 48 + "F" * 32, "P" * 56 + "F" * 14, first_case=100)
    assert (result.method, result.cases, result.verdict) == ("unpaired", 0, "better")
    assert result.interval == pytest.approx((0.0524, 0.3339), abs=5e-5)
    assert "unpaired" in result.caveats[0]
    assert compared("PP", "PP", first_case=9, max_regressions=0).decision.status == "undecided"


def test_cost_and_latency_change():
    result = compared("PP", "PP", rows={"new": {"cost_usd": 0.0075, "elapsed_ms": None}})
    assert (figures.change(result.cost_change), result.latency_change) == ("-25%", None)


def test_unread_records_leave_no_verdict():
    assert compared("PP", "PP", unread=1).decision.exit_code == 3


def test_an_early_stop_reads_either_way_round_but_only_within_its_run():
    stop = EarlyStop(cases=12, difference=1, interval=(0.02, 1), p_value=0.008, calls_saved=56)
    table = run_table({"a": "F" * 12 + "." * 28, "b": "P" * 12 + "." * 28}, early_stop=stop)
    result = compare(ConfigurationResults(table, "b"), ConfigurationResults(table, "a"))
    assert (result.method, result.interval, result.verdict) == ("anytime", (-1, -0.02), "worse")
    assert result.pending == ()
    assert "saved 56 calls" in result.caveats[0]
    across = compare(
        ConfigurationResults(run_table({"b": "P" * 40}, id="before"), "b"),
        ConfigurationResults(table, "b"),
    )
    assert (across.method, across.decision.status) == ("paired", "undecided")


def test_errors_do_not_reopen_an_early_stop():
    stop = EarlyStop(cases=30, difference=0.5, interval=(0.02, 1), p_value=0.008, calls_saved=2)
    table = run_table({"a": "E" * 15 + "F" * 15 + ".", "b": "P" * 30 + "."}, early_stop=stop)
    result = compare(*ConfigurationResults.each(table))
    assert (result.decision.status, len(result.errored)) == ("holds", 15)


marks = st.sampled_from("PPPFFFE.")


@given(st.lists(st.tuples(marks, marks), min_size=1, max_size=40), st.data())
def test_a_decision_survives_any_ending(pairs, data):
    drawn = ["".join(side) for side in zip(*pairs, strict=True)]
    ended = [
        "".join(data.draw(st.sampled_from("PF")) if mark in "E." else mark for mark in text)
        for text in drawn
    ]
    before, after = (compared(*texts, critical=["c3"]) for texts in (drawn, ended))
    assert before.decision.status in ("undecided", after.decision.status)
    assert "nan" not in repr(before)


def test_bad_input_is_named():
    table = run_table({"a": "P", "b": "P"})
    with pytest.raises(InputError, match=r'no configuration "c"\. It has a and b'):
        ConfigurationResults(table, "c")
    for difference in (0, 5, float("nan")):
        with pytest.raises(InputError, match="such as"):
            compare(
                ConfigurationResults(table, "a"),
                ConfigurationResults(table, "b"),
                difference=difference,
            )
    with pytest.raises(InputError, match="0 or more"):
        compare(
            ConfigurationResults(table, "a"), ConfigurationResults(table, "b"), max_regressions=-1
        )


def test_configurations_pair_by_id_or_as_the_only_ones():
    assert pair_configurations(["a"], ["b"]) == [("a", "b")]
    assert pair_configurations(["a", "b"], ["b", "c"]) == [("b", "b")]
    assert pair_configurations(["a", "b"], ["c"]) == []
