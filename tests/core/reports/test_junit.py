import io
from dataclasses import replace
from xml.etree import ElementTree

from llmeval_tui.core.analysis.comparison import ConfigurationResults, compare
from llmeval_tui.core.reports.export import write_comparison
from tests.support.reports import (
    CUT_OFF,
    ERROR,
    FAIL,
    FATAL,
    HALF_AN_EMOJI,
    HOSTILE,
    PASS,
    exported,
    run_of,
)

TOTALS = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}


def parsed(text):
    """The gate's suite and the others, once their totals are found to be true."""
    root = ElementTree.fromstring(text.encode())
    for element in (root, *root):
        for total, tag in TOTALS.items():
            assert int(element.get(total)) == len(list(element.iter(tag)))
    return list(root)


def results(suite):
    return [test[0].tag if len(test) else "passed" for test in suite]


async def test_failures_errors_and_pending_trials_differ():
    stored = await run_of({"a": [PASS, FAIL, CUT_OFF, ERROR, FATAL, *[PASS] * 30]}, concurrency=1)
    gate, trials = parsed(exported("junit", stored))
    assert results(gate) == ["failure"]
    assert results(trials)[:5] == ["passed", "failure", "failure", "error", "error"]
    assert (len(trials), results(trials)[-1]) == (35, "skipped")
    assert trials[0].get("time") == "0.120"
    assert trials[2][0].get("type") == "incomplete"


async def test_a_gate_that_fails_with_every_trial_passed_is_a_failure():
    stored = await run_of({"a": [PASS]}, suite={"gate": {"min_pass_rate": 0.9, "confident": True}})
    gate, trials = parsed(exported("junit", stored))
    assert (results(gate), results(trials)) == (["failure"], ["passed"])


async def test_no_verdict_is_an_error():
    gate, _ = parsed(exported("junit", await run_of({"a": [PASS, ERROR]})))
    assert results(gate) == ["error"]


async def test_repeats_have_names_of_their_own():
    _, trials = parsed(exported("junit", await run_of({"a": [PASS]}, repeats=2)))
    assert [test.get("name") for test in trials] == ["c0 [repeat 1]", "c0 [repeat 2]"]


async def test_regressions_are_named():
    before = await run_of({"a": [PASS, PASS, FAIL]})
    after = await run_of({"a": [PASS, FAIL, FAIL]}, baseline=before.id, max_regressions=0)
    gate, trials = parsed(exported("junit", after))
    assert "Regressed (1): c1" in gate[0][0].text
    assert [failure.get("type") for failure in trials.iter("failure")] == ["regression", "check"]

    stream = io.StringIO()
    comparison = compare(
        ConfigurationResults(before.table(), "a"),
        ConfigurationResults(after.table(), "a"),
        max_regressions=0,
    )
    write_comparison("junit", comparison, before, after, stream)
    gate, cases = parsed(stream.getvalue())
    assert (results(gate), results(cases)) == (["failure"], ["passed", "failure", "passed"])


async def test_any_text_gives_valid_xml():
    name = "<a \"b\" & 'c'>\uffff"
    stored = await run_of({name: {name: replace(FAIL, text=HOSTILE + HALF_AN_EMOJI)}})
    _, trials = parsed(exported("junit", stored))
    assert trials[0].get("name") == "<a \"b\" & 'c'>\ufffd"
    assert "<script>alert(1)</script>" in trials[0][0].text
