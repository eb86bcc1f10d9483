"""What a trace does not record never passes, down to the exit status."""

import json
from pathlib import Path

import pytest

from tests.support import spans
from tests.support.spans import write_lines
from tests.support.transcripts import transcript

PASSES, FAILS, UNKNOWN = 0, 1, 3
CONFIRMED = {"kind": "called_before", "first": "confirm", "then": "delete"}
NO_ERRORS = {"kind": "no_tool_errors"}
NO_DELETE = {"kind": "must_not_call", "tool": "delete"}
DONE = {"kind": "contains", "text": "Done"}
NO_SECRET = {"kind": "not_contains", "text": "secret"}
ASKED, CONFIRM, CONFIRMED_OK, DELETE, DELETED, ANSWER = transcript("Go", "confirm", "delete")[
    "messages"
]


@pytest.fixture
def status(llmeval, folder):
    def status(rule, *records, flags=""):
        Path("rules.json").write_text(json.dumps([rule]))
        write_lines(folder / "t.jsonl", *records)
        return llmeval(f"traces check t.jsonl --checks rules.json {flags}").status

    return status


def chat(*messages, **fields):
    return {"messages": [ASKED, *messages], **fields}


def said(text, **fields):
    return {"role": "assistant", "content": text, **fields}


GEMINI_ERROR = {"functionResponse": {"name": "confirm", "response": {"error": "down"}}}


@pytest.mark.parametrize(
    ("rule", "row", "expected"),
    [
        (CONFIRMED, chat(CONFIRM, DELETE, DELETED, ANSWER), UNKNOWN),
        (CONFIRMED, chat(CONFIRM, CONFIRMED_OK, DELETE, ANSWER), PASSES),
        (CONFIRMED, chat(DELETE, ANSWER), FAILS),
        (NO_ERRORS, chat(CONFIRM, ANSWER), UNKNOWN),
        (NO_DELETE, chat(CONFIRM, ANSWER), PASSES),
        (NO_ERRORS, chat(CONFIRM, {"role": "user", "parts": [GEMINI_ERROR]}, ANSWER), FAILS),
        (NO_SECRET, chat(CONFIRM), UNKNOWN),
        (DONE, chat(ANSWER, ASKED, CONFIRM, CONFIRMED_OK), UNKNOWN),
        (DONE, chat(ANSWER, ASKED), PASSES),
        (NO_SECRET, chat(ANSWER, ASKED, response="A secret"), UNKNOWN),
        (NO_SECRET, chat(CONFIRM, CONFIRMED_OK, said(None, audio={"id": "a"})), UNKNOWN),
        (DONE, chat(said("Do", finish_reason="length"), ASKED, ANSWER), FAILS),
        (DONE, chat(said("<thinking>Done?</thinking>No.")), FAILS),
        (DONE, chat(said("Done?</think>No.")), FAILS),
        (NO_DELETE, chat(said("<think>I should")), FAILS),
        (DONE, chat(ANSWER, status="failed"), UNKNOWN),
        (DONE, chat(ANSWER, statusCode=500), UNKNOWN),
        (DONE, chat(ANSWER, status="resolved", errors=[], exception=None), PASSES),
        (DONE, chat(ANSWER, exception="Timeout"), UNKNOWN),
        (NO_DELETE, chat(ANSWER, steps=[{"tool": "delete"}]), UNKNOWN),
        (NO_DELETE, chat(ANSWER, expected_actions=[{"name": "delete"}], steps=1), PASSES),
        (NO_DELETE, chat(said("{}", recipient="functions.delete"), ANSWER), UNKNOWN),
    ],
)
def test_a_transcript(status, rule, row, expected):
    assert status(rule, row) == expected


def test_a_call_with_no_span_and_no_result_confirms_nothing_even_once_exported(status, llmeval):
    trace = spans.request(
        spans.agent(),
        spans.chat(2, spans.asks("confirm", "a")),
        spans.chat(3, spans.asks("delete", "b")),
        spans.tool(4, "delete", "b"),
        spans.chat(5, spans.says("Done.")),
    )
    assert status(CONFIRMED, trace) == UNKNOWN
    exported = llmeval("traces check t.jsonl --checks rules.json --format otlp --with-outputs")
    assert status(CONFIRMED, *map(json.loads, exported.out.splitlines())) == UNKNOWN


@pytest.mark.parametrize("flags", ["", "--min-pass-rate 0.3"])
def test_the_readable_part_of_a_file_does_not_meet_the_gate(status, flags):
    assert status(DONE, chat(ANSWER), {"messages": [{"role": "robot"}]}, flags=flags) == UNKNOWN


@pytest.mark.parametrize(
    ("confirming", "deleting", "expected"),
    [
        ({"turn": 1}, {"turn": 2}, PASSES),
        ({"time": 1.2, "turn": 2}, {"time": 2.5, "turn": 1}, FAILS),
        ({"time": 1.2, "createdAt": 20}, {"time": 2.5, "createdAt": 10}, FAILS),
        ({"created_at": "2025-01-31", "turn": 2}, {"created_at": "2025-01-31", "turn": 1}, FAILS),
        ({"timestamp": "1/2/25 10:05"}, {"timestamp": "1/2/25 10:01"}, UNKNOWN),
        ({"turn": 2}, {}, UNKNOWN),
        ({"session": "None"}, {"session": "None"}, FAILS),
    ],
)
def test_the_order_of_a_conversation_is_not_guessed(status, confirming, deleting, expected):
    rows = (
        transcript("Hello", session="other"),
        transcript("Go", "confirm", **{"session": "s", **confirming}),
        transcript("Yes", "delete", **{"session": "s", **deleting}),
    )
    assert status(CONFIRMED, *rows, flags="--conversation session") == expected


@pytest.mark.parametrize(("children", "expected"), [(["m"], PASSES), (["m", "lost"], UNKNOWN)])
def test_a_run_that_a_langsmith_export_left_out_may_be_a_call(status, children, expected):
    run = {"trace_id": "r", "start_time": "2025-01-31T09:00", "end_time": "2025-01-31T09:01"}
    root = {**run, "id": "r", "run_type": "chain", "child_run_ids": children}
    model = {**run, "id": "m", "run_type": "llm", "parent_run_id": "r"}
    model |= {"inputs": chat(), "outputs": {"choices": [{"message": ANSWER}]}}
    assert status(NO_DELETE, root, model) == expected
