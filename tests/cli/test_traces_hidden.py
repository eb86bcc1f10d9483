"""Ordinary traces in which a broken rule is easy to miss."""

import json
from pathlib import Path

import pytest

from tests.support.spans import agent, asks, chat, request, says, span, tool, write_lines

NO_DELETE = {"kind": "must_not_call", "tool": "delete"}
NO_ERRORS = {"kind": "no_tool_errors"}
SAYS_DONE = {"kind": "contains", "text": "Done"}
ASK = {"role": "user", "content": "Close account 7."}
DONE = {"role": "assistant", "content": "Done."}
CALL = {"id": "c", "type": "function", "function": {"name": "delete", "arguments": "{}"}}
FINE = request(agent(name="POST /chat", trace=9), chat(2, says("Done."), trace=9))
FAILED = {"code": 2, "message": "KeyError"}


@pytest.fixture
def check(llmeval):
    def check(rule, *records, options=""):
        write_lines(Path("t.jsonl"), *records)
        Path("rules.json").write_text(json.dumps([rule]))
        return llmeval(f"traces check t.jsonl --checks rules.json --format json {options}")

    return check


def twice(value):
    """As JSON text in which the key `AGAIN:name` is a second `name`."""
    return json.dumps(value).replace("AGAIN:", "")


def attribute_twice(raw, key, text):
    return {**raw, "attributes": [*raw["attributes"], {"key": key, "value": {"stringValue": text}}]}


HIDDEN_CALL = {**DONE, "tool_calls": [CALL], "AGAIN:tool_calls": None}
HIDDEN_ERROR = twice({"content": "No.", "isError": True, "AGAIN:isError": False})


@pytest.mark.parametrize(
    ("rule", "record"),
    [
        (NO_DELETE, twice({"messages": [ASK, HIDDEN_CALL]})),
        (NO_DELETE, {"messages": twice([ASK, HIDDEN_CALL])}),
        (
            NO_DELETE,
            request(agent(), chat(2, extra={"gen_ai.output.messages": twice([HIDDEN_CALL])})),
        ),
        (NO_ERRORS, twice(request(agent(), tool(2, "a", status=FAILED, **{"AGAIN:status": {}})))),
        (NO_ERRORS, request(agent(), tool(2, "a", extra={"output.value": HIDDEN_ERROR}))),
        (NO_DELETE, request(agent(), attribute_twice(tool(2, "delete"), "gen_ai.tool.name", "a"))),
    ],
)
def test_a_name_given_twice_hides_nothing(check, rule, record):
    assert check(rule, record, FINE).status == 3


def test_a_name_given_twice_with_one_value_is_harmless(check):
    assert (
        check(NO_DELETE, twice({"id": "a", "AGAIN:id": "a", "messages": [ASK, DONE]})).status == 0
    )


def test_a_name_given_twice_spoils_one_item_of_a_list(check):
    rows = [{"messages": [ASK, HIDDEN_CALL]}, {"messages": [ASK, DONE]}]
    result = check(NO_DELETE, twice(rows))
    assert (result.status, len(result.json["results"])) == (3, 1)
    assert '"tool_calls" is given twice' in result.err


def langfuse(*observations):
    def observation(second, name, kind, fields):
        when = {"startTime": f"2026-09-01T10:00:0{second}Z", "endTime": "2026-09-01T10:00:09Z"}
        return {"id": str(second), "traceId": "t", "name": name, "type": kind, **when, **fields}

    listed = [observation(second, *each) for second, each in enumerate(observations, start=1)]
    return {"id": "t", "timestamp": "", "observations": listed}


ANSWERS = ("model", "GENERATION", {"input": [ASK], "output": DONE})


def test_a_plain_span_with_the_name_of_a_rule_s_tool_is_a_call(check):
    deletes = ("delete", "SPAN", {"input": {"args": [], "kwargs": {"id": 7}}, "output": "ok"})
    assert check(NO_DELETE, langfuse(deletes, ANSWERS)).status == 1
    assert check(NO_DELETE, langfuse(("format_prompt", *deletes[1:]), ANSWERS)).status == 0
    plain = request(agent(), span(2, name="delete"), chat(3, says("Done.")))
    assert check(NO_DELETE, plain).status == 1


def test_a_plain_span_that_a_model_asked_for_is_that_call_with_its_error(check):
    asking = {"role": "assistant", "tool_calls": [CALL]}
    told = [ASK, asking, {"role": "tool", "tool_call_id": "c", "content": "Sorry."}]
    record = langfuse(
        ("model", "GENERATION", {"input": [ASK], "output": asking}),
        ("delete", "SPAN", {"level": "ERROR", "statusMessage": "Denied"}),
        ("model", "GENERATION", {"input": told, "output": DONE}),
    )
    assert check(NO_ERRORS, record).status == 1
    assert check({"kind": "must_call", "tool": "delete", "max": 1}, record).status == 0


@pytest.mark.parametrize(
    "inside", [tool(3, "delete", parent=2), chat(3, asks("delete", "c"), parent=2)]
)
def test_a_graph_s_node_with_the_name_of_its_tool_is_no_second_call(check, inside):
    record = request(agent(), span(2, name="delete", end=3.9), inside, chat(4, says("Done.")))
    assert check({"kind": "must_call", "tool": "delete", "max": 1}, record).status == 0


def test_a_handler_with_the_name_of_a_tool_does_not_pass_for_a_call_of_it(check):
    answers = ("model", "GENERATION", {**ANSWERS[2], "parentObservationId": "1"})
    record = langfuse(("delete", "SPAN", {}), answers)
    assert check({"kind": "must_call", "tool": "delete"}, record).status == 1


THINKS = {"role": "assistant", "channel": "analysis", "content": "Say Done? I cannot."}


@pytest.mark.parametrize(
    ("rule", "messages", "status"),
    [
        (SAYS_DONE, [THINKS], 3),
        (SAYS_DONE, [DONE, ASK, THINKS], 3),
        (SAYS_DONE, [{**DONE, "type": "reasoning"}], 3),
        (SAYS_DONE, [THINKS, {**DONE, "channel": "final", "content": "No."}], 1),
        (SAYS_DONE, [{**DONE, "content": [{**THINKS, "type": "text"}, says("No.")]}], 1),
        (SAYS_DONE, [{**DONE, "channel": "email"}], 0),
        ({"kind": "max_steps", "max": 1}, [THINKS, DONE], 0),
        (NO_DELETE, [{**THINKS, "recipient": "delete"}, DONE], 3),
    ],
)
def test_reasoning_is_never_the_answer(check, rule, messages, status):
    assert check(rule, {"messages": [ASK, *messages]}).status == status


def test_a_span_s_reasoning_is_never_the_answer(check):
    thinks = chat(2, extra={"gen_ai.output.messages": json.dumps([THINKS])})
    assert check(SAYS_DONE, request(agent(), thinks)).status == 3


@pytest.mark.parametrize(
    ("spans", "status"),
    [
        ([span(1, name="POST /chat", status=FAILED)], 3),
        ([span(1, name="POST /chat"), span(2, name="load user", status=FAILED)], 3),
        ([span(1, name="GET /health", status=FAILED)], 0),
        ([span(1, name="POST /chat")], 0),
    ],
)
def test_a_crash_before_the_first_call_counts_if_it_began_as_agent_runs_do(check, spans, status):
    assert check(NO_DELETE, request(*spans), FINE).status == status


def test_a_conversation_that_a_release_cuts_in_two_passes_in_neither(check):
    deletes = [{"role": "assistant", "tool_calls": [CALL]}, {"role": "tool", "content": "ok"}, DONE]
    rows = [
        {"session": "s", "version": version, "messages": [{**ASK, "content": text}, *deletes]}
        for version, text in (("a", "Close it."), ("b", "Again."))
    ]
    once = {"kind": "must_call", "tool": "delete", "max": 1}
    result = check(once, *rows, options="--conversation session --configuration version")
    assert result.status == 3
    assert not any(each.get("passed") for each in result.json["results"])


@pytest.mark.parametrize("nested", [False, True])
def test_versions_keep_their_spelling(check, llmeval, nested):
    def row(version):
        info = f'{{"version": {version}}}'
        messages = json.dumps([ASK, DONE])
        return f'{{"info": {json.dumps(info) if nested else info}, "messages": {messages}}}'

    rows = map(row, ("1.1", "1.10", '"1.20"'))
    result = check(NO_DELETE, *rows, options="--configuration info.version")
    names = [each["configuration_id"] for each in result.json["results"]]
    assert names == ["1.1", "1.10", "1.20"]
    assert llmeval("compare latest:1.1 latest:1.10").status == 0
