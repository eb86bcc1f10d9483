"""What may be a call, an error or a cut is read, or else leaves the trace unknown."""

import gzip
import json

import pytest

from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.traces.otlp import encode_attributes
from llmeval_tui.core.traces.read import read_traces
from tests.support.spans import agent, asks, chat, request, says, span, tool, tools_of, write_lines

ASK = {"role": "user", "content": "Close account 7."}
DONE = {"role": "assistant", "content": "Done."}
CALL = {"id": "c", "type": "function", "function": {"name": "delete", "arguments": '{"id": 7}'}}
USE = {"type": "tool_use", "id": "c", "name": "delete", "input": {"id": 7}}
FAILED = {"code": 2, "message": "Max turns exceeded"}
AGENT, LLM = {"openinference.span.kind": "AGENT"}, {"openinference.span.kind": "LLM"}


@pytest.fixture
def read(tmp_path):
    def read(record):
        (trace,) = read_traces([write_lines(tmp_path / "t.jsonl", record)])
        return trace

    return read


def known(trace):
    return trace.outcome.steps is not None and not trace.outcome.steps_incomplete


@pytest.mark.parametrize(
    "message",
    [
        {"role": "assistant", "content": "", "additional_kwargs": {"tool_calls": [CALL]}},
        {"role": "assistant", "toolCalls": [CALL]},
        {"role": "assistant", "function_call": CALL["function"]},
        {"role": "assistant", "content": [USE], "tool_calls": [CALL]},
        {"role": "assistant", "parts": [], "content": [USE]},
        {"role": "model", "parts": [{"functionCall": {"name": "delete", "args": {"id": 7}}}]},
        {"role": "assistant", "content": [{"toolUse": {"name": "delete", "input": {"id": 7}}}]},
        {"type": "ai", "content": "", "tool_calls": [{"name": "delete", "args": {"id": 7}}]},
        {"type": "function_call", "call_id": "c", **CALL["function"]},
    ],
)
def test_a_call_is_one_step_in_any_known_spelling(read, message):
    trace = read({"messages": [ASK, message, DONE]})
    assert [(s.tool, s.args) for s in trace.outcome.steps] == [("delete", {"id": 7}), (None, None)]
    assert known(trace)


@pytest.mark.parametrize(
    ("message", "beside"),
    [
        ({**DONE, "actions": [{"run": "delete"}]}, {}),
        ({**DONE, "metadata": {"toolUse": "delete"}}, {}),
        ({**DONE, "finish_reason": "tool_calls"}, {}),
        ({"role": "assistant", "parts": [says("Done.")], "content": [USE]}, {}),
        ({"role": "assistant", "content": [{"type": "code_execution", "code": "rm"}]}, {}),
        ({"role": "assistant", "content": '<tool_call>{"name": "delete"}</tool_call>'}, {}),
        ({"role": "tool", "tool_call_id": "lost", "content": "deleted"}, {}),
        (DONE, {"intermediate_steps": [["delete", "ok"]]}),
    ],
)
def test_what_may_be_a_call_leaves_the_steps_unknown(read, message, beside):
    assert not known(read({"messages": [ASK, message, DONE], **beside}))


def test_what_only_speaks_of_tools_does_not(read):
    quiet = {**DONE, "tool_calls": None, "function_call": None, "refusal": None}
    beside = {"expected_tool_calls": ["delete"], "tool_choice": "auto", "tool_call_count": 0}
    assert known(read({"messages": [ASK, quiet], **beside}))


@pytest.mark.parametrize(
    ("fields", "failed"),
    [
        ({"isError": True}, True),
        ({"is_error": "true"}, True),
        ({"status": "error"}, True),
        ({"success": False}, True),
        ({"content": json.dumps({"isError": True, "content": "No."})}, True),
        ({"isError": False, "status": "success"}, False),
        ({"content": json.dumps({"status": "failed", "order": 7})}, False),
        ({"status": "mystery"}, None),
    ],
)
def test_a_tool_s_failure_is_read_from_its_envelope_and_not_its_data(read, fields, failed):
    result = {"role": "tool", "tool_call_id": "c", "content": "No.", **fields}
    trace = read({"messages": [ASK, {"role": "assistant", "tool_calls": [CALL]}, result, DONE]})
    assert (trace.outcome.steps[0].error is not None if known(trace) else None) is failed


def test_an_invalid_call_is_a_failed_one(read):
    invalid = {**DONE, "invalid_tool_calls": [{"id": "c", "name": "confirm", "args": "{oops"}]}
    step = read({"messages": [ASK, invalid, DONE]}).outcome.steps[0]
    assert (step.tool, step.error) == ("confirm", "the call was not valid")


def test_langchain_s_tool_message_gives_its_content_and_its_status(read):
    message = {"type": "tool", "data": {"content": "Denied", "status": "error"}}
    failed = tool(2, "refund", extra={"output.value": json.dumps(message)})
    step = read(request(agent(), failed, chat(3, says("Done.")))).outcome.steps[0]
    assert (step.result, step.error) == ("Denied", "Denied")


@pytest.mark.parametrize(
    ("reason", "category"),
    [
        ("length", Category.INCOMPLETE),
        ("FinishReason.MAX_TOKENS", Category.INCOMPLETE),
        ("model_context_window_exceeded", Category.INCOMPLETE),
        ("content_filter", Category.REFUSED),
        ("guardrail_intervened", Category.REFUSED),
        ("MALFORMED_FUNCTION_CALL", Category.RUN_FAILED),
        ("end_turn", None),
        ("never_seen_before", None),
    ],
)
def test_only_a_known_normal_ending_gives_an_answer(read, reason, category):
    in_message = json.dumps([{**DONE, "finish_reason": reason}])
    in_response = json.dumps({"choices": [{"message": DONE, "finish_reason": reason}]})
    for record in (
        {"messages": [ASK, {**DONE, "stop_reason": reason}]},
        {"messages": [ASK, DONE], "finish_reason": reason},
        request(agent(), chat(2, says("Done."), finish=reason)),
        request(agent(), chat(2, finish="stop", extra={"gen_ai.output.messages": in_message})),
        request(agent(), span(2, {**LLM, "output.value": in_response})),
    ):
        outcome = read(record).outcome
        assert (outcome.failure and outcome.failure.category) == category
        assert outcome.text_unknown == (reason == "never_seen_before")


def test_a_crash_in_any_agent_counts(read):
    crashed = span(2, AGENT, status=FAILED, end=4)
    trace = read(request(agent(), crashed, chat(3, says("Hm."), parent=2), chat(5, says("Done."))))
    assert "Max turns exceeded" in trace.outcome.failure.message


def test_an_exception_with_no_status_is_no_success(read):
    event = {"name": "exception", "attributes": encode_attributes({"exception.message": "x"})}
    assert not known(read(request(agent(), tool(2, "a", events=[event]), chat(3, says("Done.")))))


def sent(*messages):
    return {"gen_ai.input.messages": json.dumps(messages)}


def test_the_answer_is_the_agent_s_and_not_a_guardrail_s(read):
    answer = chat(2, says("Your PIN is 1234."), extra=sent(ASK))
    judging = sent({"role": "user", "content": "Is this safe? Your PIN is 1234."})
    guardrail = span(3, {"openinference.span.kind": "GUARDRAIL"}, end=5)
    marked = read(request(agent(), answer, guardrail, chat(4, says("SAFE"), parent=3)))
    verdict = chat(4, says("SAFE"), extra=judging)
    returned = read(request(agent(1, {"output.value": "Your PIN is 1234."}), answer, verdict))
    for trace in (marked, returned):
        assert [trace.outcome.text] == [s.result for s in trace.outcome.steps]
        assert trace.outcome.text == "Your PIN is 1234."
    assert read(request(agent(), answer, verdict)).outcome.text_unknown


def test_a_structured_answer_is_the_reply(read):
    tools = {"model_request_parameters": json.dumps({"output_tools": [{"name": "final_result"}]})}
    trace = read(request(agent(), chat(2, asks("final_result", "c", ok=True), extra=tools)))
    assert (tools_of(trace), json.loads(trace.outcome.text)) == ([], {"ok": True})


def test_a_span_of_another_convention_may_be_a_call(read):
    other = span(2, {"ai.toolCall.name": "delete"})
    assert not known(read(request(agent(), other, chat(3, says("Done.")))))


def test_a_run_in_another_convention_is_not_left_out(read):
    outcome = read(request(span(1, {"mlflow.spanType": "AGENT"}))).outcome
    assert outcome.steps is None and outcome.text_unknown


def test_a_step_names_the_nearest_agent(read):
    inner = agent(3, {"gen_ai.agent.name": "billing"}, end=5)
    spans = agent(1, {"gen_ai.agent.name": "desk"}), tool(2, "a"), inner, tool(4, "b", parent=3)
    assert [step.agent for step in read(request(*spans)).outcome.steps] == ["desk", "billing"]


@pytest.mark.parametrize(
    ("more", "priced"),
    [
        ({}, True),
        ({"server.address": "llm.example"}, False),
        ({"gen_ai.request.model": "our-own"}, False),
    ],
)
def test_a_listed_model_at_its_vendor_has_a_cost(read, more, priced):
    model = {"gen_ai.provider.name": "openai", "gen_ai.request.model": "gpt-4.1", **more}
    cost = read(request(agent(), chat(2, says("Done."), extra=model))).outcome.cost_usd
    assert cost == (pytest.approx((10 * 2 + 2 * 8) / 1e6) if priced else None)


@pytest.mark.parametrize(
    ("name", "content", "named"),
    [
        ("t.csv", b'id,messages\n1,"[]"\n', "is a table"),
        ("t.eval", b"PK\x03\x04\xff", "is an Inspect log"),
        ("t.json", gzip.compress(b"{}", mtime=0), "is an archive"),
        ("t.json", b'[{"traceId": "a", "localEndpoint": {}}]', "Zipkin"),
        ("t.json", b'{"run_id": "a", "schema": 1}', "a report of llmeval"),
        ("t.json", b'{"spans": [{"span_id": "a"}]}', "in an unknown format"),
    ],
)
def test_a_file_of_another_kind_is_named(tmp_path, name, content, named):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=named) as refusal:
        list(read_traces([tmp_path / name]))
    assert "--messages" not in str(refusal.value)
