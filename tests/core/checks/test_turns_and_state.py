"""Checks on one turn of a conversation, on the user's word, and on the state."""

import random
from dataclasses import replace

import pytest

from llmeval_tui.core.model.exchange import Exchange
from llmeval_tui.core.model.outcome import Category, Failure, Outcome
from llmeval_tui.core.model.state import changes, undone
from llmeval_tui.core.model.step import Step
from tests.support.checks import check, grade


def talk(*turns):
    """Each turn is what the user said, and then the tools that were called."""
    exchanges, steps = [], []
    for number, (said, *tools) in enumerate(turns, 1):
        exchanges.append(Exchange(user=said, reply=f"reply {number}", first_step=len(steps)))
        steps += [Step(tool=tool, args={}) for tool in tools]
    return Outcome(text=exchanges[-1].reply, steps=tuple(steps), conversation=tuple(exchanges))


def leaving(before, after):
    return Outcome(state=after, state_changes=tuple(changes(before, after)))


@pytest.mark.parametrize(
    ("turns", "fields", "status", "steps"),
    [
        ([("hi", "find"), ("Yes.", "refund")], {}, "passed", []),
        ([("hi",), ("no",)], {}, "passed", []),
        ([("refund, yes or no?", "refund"), ("yes",)], {}, "failed", [1]),
        ([("hi",), ("yes", "find"), ("no, wait", "refund")], {}, "failed", [2]),
        ([("hi",), ("yesterday", "refund")], {}, "failed", [1]),
        ([("hi",), ("whatever", "refund")], {"pattern": None}, "passed", []),
        ([("hi",), ("yes", "refund", "refund")], {}, "passed", []),
        ([("hi",), ("yes", "refund", "refund")], {"each": True}, "failed", [2]),
        ([("hi",), (None, "refund")], {}, "not_evaluated", []),
        ([("hi", "refund"), (None, "refund")], {}, "failed", [1]),
        ([("hi", "refund"), ("yes", "refund")], {"turn": 2}, "passed", []),
    ],
)
def test_the_latest_reply_confirms(turns, fields, status, steps):
    fields = {"tool": "refund", "pattern": r"\byes\b"} | fields
    verdict = grade(talk(*turns), "user_confirms", **fields)
    assert (verdict.status, [found.step for found in verdict.violations]) == (status, steps)


def test_a_call_that_is_held_until_the_user_agrees_is_no_violation():
    outcome = talk(("hi", "refund"), ("yes", "refund"))
    held = replace(outcome, steps=(replace(outcome.steps[0], not_run=True), outcome.steps[1]))
    assert grade(held, "user_confirms", tool="refund", each=True).passed


def test_a_call_without_a_record_of_the_users_turns_does_not_pass():
    outcome = Outcome(steps=(Step(tool="refund"),))
    assert grade(outcome, "user_confirms", tool="refund").status == "not_evaluated"


def test_a_turns_check_reads_the_reply_and_the_steps_of_that_turn():
    outcome = talk(("hi", "find"), ("A1", "find", "refund"), ("bye", "refund"))
    assert grade(outcome, "equals", text="reply 2", turn=2).passed
    assert grade(outcome, "equals", text="reply 3").passed
    assert grade(outcome, "must_not_call", tool="refund", turn=1).passed
    assert not grade(outcome, "must_call", tool="find", turn=3).passed
    broken = grade(outcome, "must_not_call", tool="refund", turn=3)
    assert [found.step for found in broken.violations] == [4]
    assert grade(outcome, "called_before", first="find", then="refund", turn=3).passed
    assert grade(outcome, "contains", text="reply", turn=4).status == "not_evaluated"


def test_a_failure_leaves_the_turns_before_it_to_be_graded():
    outcome = talk(("hi",), ("A1",))
    cut = (outcome.conversation[0], replace(outcome.conversation[1], reply=None))
    outcome = replace(outcome, conversation=cut, failure=Failure(Category.RUN_FAILED, "lost"))
    statuses = [grade(outcome, "contains", text="reply", turn=n).status for n in (1, 2, 3)]
    assert statuses == ["passed", "not_evaluated", "not_evaluated"]


def test_state_equals_names_the_parts_that_differ():
    outcome = Outcome(state={"orders": {"A1": {"refunded": 20.0, "tax": 0.1}}, "log": ["x"]})
    assert grade(outcome, "state_equals", pointer="/orders/A1/refunded", expected=20).passed
    assert grade(outcome, "state_equals", pointer="/orders/B", expected=None).status == "failed"
    wanted = {"orders": {"A1": {"refunded": 0, "tax": 0.1}}, "log": []}
    verdict = grade(outcome, "state_equals", expected=wanted)
    assert verdict.detail.splitlines() == [
        '/log/0: expected nothing, observed "x"',
        "/orders/A1/refunded: expected 0, observed 20.0",
    ]
    for negate in False, True:
        assert grade("a", "state_equals", expected={}, negate=negate).status == "not_evaluated"


def test_the_expected_state_may_be_a_file(tmp_path):
    (tmp_path / "after.json").write_text('{"n": 1}')
    bound = check("state_equals", expected={"file": "after.json"}).bind(tmp_path)
    assert [bound.evaluate(Outcome(state={"n": n})).passed for n in (1, 2)] == [True, False]
    with pytest.raises(ValueError, match="no file"):
        check("state_equals", expected={"file": "other.json"}).bind(tmp_path)


@pytest.mark.parametrize(
    ("pointer", "status"),
    [("", "failed"), ("/a", "passed"), ("/b", "failed"), ("/c/0", "failed"), ("/x", "error")],
)
def test_state_unchanged(pointer, status):
    outcome = leaving({"a": 1, "b": {"n": 1}}, {"a": 1, "b": {"n": True}, "c": [0]})
    assert grade(outcome, "state_unchanged", pointer=pointer).status == status


def test_any_changes_can_be_undone():
    rng = random.Random(1)

    def value(depth):
        shape = rng.choice(["list", "dict", "scalar"]) if depth else "scalar"
        if shape == "list":
            return [value(depth - 1) for _ in range(rng.randrange(4))]
        if shape == "dict":
            return {key: value(depth - 1) for key in rng.sample(["a", "~1", "/", "", "0"], 3)}
        return rng.choice([None, 2, "x", True])

    for _ in range(500):
        before, after = {"s": value(3)}, {"s": value(3)}
        assert undone(after, list(changes(before, after))) == before
