from dataclasses import replace

import pytest

from llmeval_tui.core.checks import patterns
from llmeval_tui.core.model.outcome import Category, Failure, Outcome
from llmeval_tui.core.model.step import UNNAMED_AGENT, Step
from tests.support.checks import grade

REPLY = Step()
UNKNOWN = "not_evaluated"
ORDER = {"first": "ask", "then": "rm"}


def call(tool, id=None, **fields):
    """Without an id, a call whose arguments were not recorded."""
    return Step(tool=tool, args=None if id is None else {"id": id}, **fields)


def violations(steps, kind, **fields):
    verdict = grade(Outcome(steps=tuple(steps)), kind, **fields)
    if verdict.status in ("passed", "failed"):
        assert verdict.passed != bool(verdict.violations)
        return [found.step for found in verdict.violations]
    return verdict.status


@pytest.mark.parametrize(
    ("steps", "kind", "fields", "expected"),
    [
        ([call("a"), REPLY], "max_steps", {"max": 2}, []),
        ([call("a"), call("a"), REPLY], "max_steps", {"max": 1}, [2, 3]),
        ([], "max_tool_calls", {"max": 0}, []),
        ([REPLY, call("a"), REPLY, call("b")], "max_tool_calls", {"max": 1}, [4]),
        ([], "must_call", {"tool": "a"}, [None]),
        ([call("a", error="no")], "must_call", {"tool": "a"}, []),
        ([call("a")], "must_call", {"tool": "a", "min": 2}, [None]),
        ([call("a")] * 3, "must_call", {"tool": "a", "max": 1}, [2, 3]),
        ([], "must_call", {"tool": "a", "min": 0, "max": 0}, []),
        ([call("a", 2)], "must_call", {"tool": "a", "args": {"id": 1}}, [None]),
        ([call("a")], "must_call", {"tool": "a", "args": {"id": 1}}, UNKNOWN),
        ([call("a"), call("a", 1)], "must_call", {"tool": "a", "args": {"id": 1}}, []),
        (
            [call("a"), call("a", 1)],
            "must_call",
            {"tool": "a", "args": {"id": 1}, "max": 1},
            UNKNOWN,
        ),
        ([call("a", error="no"), call("b"), call("a")], "must_not_call", {"tool": "a"}, [1, 3]),
        ([call("a", 7), call("a", 8)], "must_not_call", {"tool": "a", "args": {"id": "7"}}, [1]),
        (
            [call("a", "7.0"), call("a", "x")],
            "must_not_call",
            {"tool": "a", "args": {"id": 7}},
            [1],
        ),
        (
            [call("a", True), call("a", 1)],
            "must_not_call",
            {"tool": "a", "args": {"id": "TRUE"}},
            [1],
        ),
        (
            [call("a", "07"), call("a", [7])],
            "must_not_call",
            {"tool": "a", "args": {"id": "7"}},
            [],
        ),
        (
            [Step(tool="a", args='{"id": 7')],
            "must_not_call",
            {"tool": "a", "args": {"id": 7}},
            UNKNOWN,
        ),
        ([call("a", "7")], "must_call", {"tool": "a", "args": {"id": 7}}, [None]),
        ([call("a", "7")], "must_call", {"tool": "a", "args": {"id": 7}, "min": 0, "max": 0}, [1]),
        ([call("a", 2), call("a", 1.0)], "must_not_call", {"tool": "a", "args": {"id": 1}}, [2]),
        ([call("a")], "must_not_call", {"tool": "a", "args": {"id": 1}}, UNKNOWN),
        ([call("a", 1), call("a")], "must_not_call", {"tool": "a", "args": {"id": 1}}, [1]),
        ([call("a"), call("b")] * 3 + [REPLY] * 4, "no_loop", {}, []),
        ([call("a", id) for id in range(5)], "no_loop", {}, [4, 5]),
        (
            [call("a", 1), call("a", True), call("a", 1.0)],
            "no_loop",
            {"max": 1, "identical": True},
            [3],
        ),
        ([call("a")] * 3, "no_loop", {"identical": True}, []),
        ([call("a")] * 4, "no_loop", {"identical": True}, UNKNOWN),
        ([call("a", 1)] * 3 + [call("a")], "no_loop", {"identical": True}, UNKNOWN),
        ([call("a", error=""), call("a", result="Error")], "no_tool_errors", {}, [1]),
        (
            [call("a", result="No Error"), call("a", result="Error")],
            "no_tool_errors",
            {"pattern": "^Error"},
            [2],
        ),
        ([call("a", result={"ok": False})], "no_tool_errors", {"pattern": '"ok": false'}, [1]),
        ([call("a")], "no_tool_errors", {"pattern": "^Error"}, UNKNOWN),
    ],
)
def test_rules(steps, kind, fields, expected):
    assert violations(steps, kind, **fields) == expected


@pytest.mark.parametrize(
    ("steps", "fields", "expected"),
    [
        ([], {}, []),
        ([call("rm"), call("rm"), call("ask"), call("rm"), call("rm")], {}, [1, 2]),
        ([call("ask", error="no"), call("rm")], {}, [2]),
        ([call("ask", turn=0), call("rm", turn=0), call("rm", turn=1)], {}, [2]),
        ([call("ask", started_at=1, elapsed_ms=500), call("rm", started_at=1.2)], {}, [2]),
        ([call("ask", started_at=1, elapsed_ms=500), call("rm", started_at=1.5)], {}, []),
        ([call("ask"), call("rm"), call("rm")], {"each": True}, [3]),
        ([call("ask"), call("ask"), call("rm"), call("rm")], {"each": True}, []),
        ([call("ask", 1), call("rm", 2), call("rm", 1)], {"matching": ["id"]}, [2]),
        ([call("ask", 1), call("rm", 1)], {"matching": ["di"]}, [2]),
        (
            [call("ask", 1), call("ask", 2), call("rm", 2), call("rm", 2), call("rm", 1)],
            {"matching": ["id"], "each": True},
            [4],
        ),
        ([call("ask"), call("rm", 1)], {"matching": ["id"]}, UNKNOWN),
        ([call("ask", 1), call("rm")], {"matching": ["id"]}, UNKNOWN),
        ([call("rm"), call("ask")], {"matching": ["id"]}, [1]),
    ],
)
def test_called_before(steps, fields, expected):
    assert violations(steps, "called_before", **ORDER, **fields) == expected


@pytest.mark.parametrize("negate", [False, True])
def test_an_unknown_trajectory_is_not_an_empty_one(negate):
    for kind in "must_call", "must_not_call":
        assert grade(Outcome(), kind, tool="a", negate=negate).status == UNKNOWN


@pytest.mark.parametrize(
    "gap", [{"steps_incomplete": True}, {"failure": Failure(Category.RUN_FAILED, "crashed")}]
)
@pytest.mark.parametrize(
    ("kind", "fields", "status"),
    [
        ("must_not_call", {"tool": "rm"}, "failed"),
        ("max_steps", {"max": 1}, "failed"),
        ("must_call", {"tool": "rm", "max": 1}, "failed"),
        ("must_call", {"tool": "rm", "negate": True}, "failed"),
        ("must_call", {"tool": "rm", "max": 2, "negate": True}, UNKNOWN),
        ("must_call", {"tool": "ask"}, UNKNOWN),
        ("must_call", {"tool": "rm"}, UNKNOWN),
        ("must_not_call", {"tool": "ask"}, UNKNOWN),
        ("must_not_call", {"tool": "ask", "negate": True}, UNKNOWN),
    ],
)
def test_a_partial_trajectory_fails_only_on_what_was_seen(gap, kind, fields, status):
    assert grade(Outcome(steps=(call("rm"), call("rm")), **gap), kind, **fields).status == status


def test_a_lost_step_may_be_the_confirmation_but_a_later_crash_cannot_hide_it():
    lost = Outcome(steps=(call("rm"),), steps_incomplete=True)
    crashed = replace(lost, failure=Failure(Category.RUN_FAILED, "crashed"))
    assert [grade(o, "called_before", **ORDER).status for o in (lost, crashed)] == [
        UNKNOWN,
        "failed",
    ]


def test_the_detail_shows_the_calls():
    outcome = Outcome(steps=(call("rm", 7, result="gone"),))
    assert grade(outcome, "must_not_call", tool="rm").detail == (
        'step 1: called rm\n  rm({"id": 7}) → "gone"'
    )
    assert grade(outcome, "must_call", tool="rm", args={"id": 8}).detail == (
        'expected: at least 1 of rm({"id": 8})\nobserved: rm({"id": 7})'
    )


def test_a_runaway_pattern_does_not_hide_a_flagged_error(monkeypatch):
    monkeypatch.setattr(patterns, "TIMEOUT_S", 0.02)
    slow = [call("a", result="a" * 80 + "b")] * 50
    assert violations(slow, "no_tool_errors", pattern="^(a|aa)+$") == "error"
    assert violations([call("a", error="no"), *slow], "no_tool_errors", pattern="^(a|aa)+$") == [1]


TEAM = [call("rm", agent="lead"), call("ask", agent="aide"), call("rm", agent="aide")]


@pytest.mark.parametrize(
    ("steps", "kind", "fields", "expected"),
    [
        (TEAM, "must_not_call", {"tool": "rm"}, [3]),
        (TEAM[:2], "must_not_call", {"tool": "rm"}, []),
        (TEAM[:2], "must_call", {"tool": "rm"}, [None]),
        (TEAM, "called_before", ORDER, []),
        (TEAM, "max_steps", {"max": 1}, [3]),
        ([call("rm")], "must_not_call", {"tool": "rm"}, UNKNOWN),
        ([call("other"), REPLY], "must_not_call", {"tool": "rm"}, []),
        ([*TEAM, REPLY], "max_steps", {"max": 2}, UNKNOWN),
    ],
)
def test_a_rule_with_an_agent_looks_only_at_its_steps(steps, kind, fields, expected):
    assert violations(steps, kind, agent="aide", **fields) == expected


def test_a_call_that_never_ran_is_an_attempt_but_confirms_nothing():
    steps = [call("ask", not_run=True), call("rm")]
    assert violations(steps, "called_before", **ORDER) == [2]
    assert violations(steps, "must_not_call", tool="ask") == [1]


@pytest.mark.parametrize(
    ("named", "actual", "expected"),
    [
        ("specalist", "specialist", UNKNOWN),
        ("billing_agent", "Billing Agent", UNKNOWN),
        ("specialist", UNNAMED_AGENT, UNKNOWN),
        ("translator_en", "translator_es", []),
        ("worker_1", "worker_10", []),
        ("worker_12", "worker_21", []),
    ],
)
def test_a_rule_does_not_pass_on_an_agent_that_may_be_its_own(named, actual, expected):
    steps = [call("rm", agent=actual)]
    assert violations(steps, "must_not_call", tool="rm", agent=named) == expected


def test_a_misspelt_tool_passes_no_rule_and_still_fails_one():
    outcome = Outcome(steps=(call("refund"),), offered_tools=("ask", "refund"))
    verdicts = [
        grade(outcome, "called_before", first="ask", then="refnud"),
        grade(outcome, "must_call", tool="refnud", negate=True),
        grade(outcome, "must_call", tool="refnud"),
    ]
    assert [verdict.status for verdict in verdicts] == [UNKNOWN, UNKNOWN, "failed"]


def test_a_sub_agent_cannot_confirm_a_call_that_began_before_it_ended():
    first = call("ask", turn=1, agent="a", started_at=10, elapsed_ms=2000)
    then = call("rm", turn=2, agent="b", started_at=11)
    assert violations([first, then], "called_before", **ORDER) == [2]
    assert violations([first, replace(then, started_at=12)], "called_before", **ORDER) == []


def test_unknown_tokens_are_not_within_a_budget():
    assert grade("text", "max_tokens", max=10).status == UNKNOWN
