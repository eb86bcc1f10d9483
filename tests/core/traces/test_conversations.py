"""Joining the traces of one conversation."""

import json

import pytest

from llmeval_tui.core.model.errors import Diagnostic, InputError
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.traces.read import TranscriptFields, read_traces
from tests.support.spans import agent, asks, chat, request, says, tool, tools_of, write_lines
from tests.support.transcripts import transcript


@pytest.fixture
def read(tmp_path):
    def read(*records, conversation="session.id", **fields):
        path = write_lines(tmp_path / "t.jsonl", *records)
        return list(read_traces([path], TranscriptFields(conversation=conversation, **fields)))

    return read


def turn(number, *said, calls="find", session="s", attributes=None, **root):
    """`said` is the history, from the user's first message to the one that is answered here."""
    roles = ["user", "assistant"] * len(said)
    history = [{"role": role, "content": text} for role, text in zip(roles, said, strict=False)]
    sent = {"gen_ai.input.messages": json.dumps(history)}
    return request(
        agent(1, {"session.id": session, **(attributes or {})}, trace=number, **root),
        chat(2, asks(calls, "c"), extra=sent, trace=number),
        tool(3, calls, "c", {}, trace=number),
        chat(4, says(f"Reply {number}"), trace=number),
    )


def row(*turns, **fields):
    messages = [message for each in turns for message in each["messages"]]
    return {"messages": messages, "session": {"id": "s"}, **fields}


def exchanges(trace):
    return [(each.user, each.reply, each.first_step) for each in trace.outcome.conversation]


FIRST, SECOND = transcript("Hi", "find", answer="Sure?"), transcript("Yes", "refund")
BOTH = [("Hi", "Sure?", 0), ("Yes", "Done.", 2)]


def test_turns_are_joined_by_time_and_their_figures_add_up(read):
    later = turn(3, "Hi", "Reply 1", "Yes", calls="refund")
    trace, alone = read(later, turn(2, "Other", session=None), turn(1, "Hi"))
    outcome = trace.outcome
    assert (trace.case_id, trace.prompt.input, outcome.text) == ("s", "Hi", "Reply 3")
    assert exchanges(trace) == [("Hi", "Reply 1", 0), ("Yes", "Reply 3", 2)]
    assert [step.turn for step in outcome.steps] == [0, 1, 2, 3]
    assert (outcome.usage, outcome.elapsed_ms) == (Usage(40, 8), 2 * 899_000)
    assert outcome.conversation[1].usage == Usage(20, 4)
    assert not outcome.steps_incomplete
    assert (alone.case_id, alone.outcome.conversation) == (f"{2:032x}", ())


@pytest.mark.parametrize(
    "rows",
    [
        [row(FIRST, SECOND)],
        [row(FIRST), row(SECOND)],
        [row(FIRST), row(FIRST, SECOND)],
        [row(FIRST), row(transcript("Hi", answer="Sure?"), SECOND)],
        [row({"messages": FIRST["messages"][:2]}), row(FIRST), row(FIRST, SECOND)],
        [row(SECOND, timestamp="2026-09-01T10:00:09Z"), row(FIRST, timestamp="2026-09-01 10:00")],
        [row(SECOND, turn=10), row(FIRST, turn="9")],
    ],
)
def test_rows_give_each_call_once_whatever_history_they_repeat(read, rows):
    (trace,) = read(*rows)
    assert (exchanges(trace), tools_of(trace)) == (BOTH, ["find", "refund"])
    assert [step.turn for step in trace.outcome.steps] == [0, 1, 2, 3]
    assert len(trace.outcome.calls) == 4 and not trace.outcome.steps_incomplete


def test_a_turn_that_is_asked_twice_happened_twice(read):
    (trace,) = read(row(SECOND), row(SECOND))
    assert tools_of(trace) == ["refund", "refund"]


def test_messages_in_a_row_are_one_turn_and_an_unanswered_one_is_none(read):
    def user(text):
        return {"messages": [{"role": "user", "content": text}]}

    (trace,) = read(row(user("Well"), FIRST, SECOND, user("Bye")), conversation=None)
    assert exchanges(trace) == [("Well\n\nHi", "Sure?", 0), BOTH[1]]


@pytest.mark.parametrize(
    "records",
    [
        [turn(1, "Hi"), turn(3, "Hi", "Reply 1", "Lost", "Reply 2", "Yes")],
        [turn(1, "Hi"), json.dumps(turn(2, "Lost"))[:-9], turn(3, "Yes")],
        [turn(1, "Hi"), request(chat(2, says("No root"), extra={"session.id": "s"}, trace=2))],
        [row(FIRST), {"session": {"id": "s"}, "messages": 7}, row(SECOND)],
        [row(transcript("Hi", answer="Sure?")), row(FIRST, SECOND)],
    ],
)
def test_a_conversation_that_lacks_a_turn_or_a_call_is_incomplete(read, records):
    assert read(*records)[0].outcome.steps_incomplete


def test_a_crash_or_a_recorded_failure_in_any_turn_counts(read):
    crashed = turn(1, "Hi", attributes={"ok": False}, status={"code": 2, "message": "down"})
    (trace,) = read(crashed, turn(2, "Hm"), turn(3, "Yes", attributes={"ok": True}), outcome="ok")
    assert "down" in trace.outcome.failure.message
    assert trace.outcome.recorded_pass is False
    (problem,) = read(turn(1, "Hi"), outcome="ok")
    assert isinstance(problem, Diagnostic) and 'no value for "ok"' in problem.message


def test_each_version_has_its_own_conversation_and_one_cut_by_a_release_is_incomplete(read):
    old, new = ({"attributes": {"version": name}} for name in ("1", "2"))
    replayed = read(turn(1, "Hi", **old), turn(2, "Hi", **new), configuration="version")
    cut = read(
        turn(1, "Hi", **old), turn(2, "Hi", "Reply 1", "Yes", **new), configuration="version"
    )
    assert [(t.case_id, t.configuration) for t in replayed] == [("s", "1"), ("s", "2")]
    assert [t.outcome.steps_incomplete for t in (*replayed, *cut)] == [False, False, True, True]


def test_a_key_that_no_trace_has_is_refused(read):
    with pytest.raises(InputError, match='--conversation names "sesion"'):
        read(turn(1, "Hi"), conversation="sesion")
