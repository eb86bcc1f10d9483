"""What one trace's spans amount to."""

import json

import pytest

from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.traces.otlp import encode_attributes
from llmeval_tui.core.traces.read import read_traces
from tests.support.spans import agent, asks, chat, request, says, span, tool, tools_of, write_lines

FAILED = {"code": 2, "message": "down"}


@pytest.fixture
def read(tmp_path):
    def read(*spans):
        (trace,) = read_traces([write_lines(tmp_path / "t.jsonl", request(*spans))])
        return trace

    return read


def known(trace):
    return trace.outcome.steps is not None and not trace.outcome.steps_incomplete


def test_a_loop_that_reuses_one_id_is_not_merged(read):
    loop = [
        each
        for n in (2, 4, 6)
        for each in (chat(n, asks("search", "c", q=1)), tool(n + 1, "search", "c", {"q": 1}))
    ]
    trace = read(agent(), *loop, chat(8, says("no")))
    assert tools_of(trace) == ["search"] * 3
    assert [step.turn for step in trace.outcome.steps] == [0, 1, 2, 3]


@pytest.mark.parametrize(
    "repeat",
    [
        tool(4, "crm_find", parent=3),
        tool(4, "find", parent=3, extra={"mcp.method.name": "tools/call"}),
        tool(4, "crm_find", "c", start=3.1),
    ],
)
def test_a_call_that_two_libraries_report_counts_once(read, repeat):
    trace = read(agent(), chat(2, asks("crm_find", "c")), tool(3, "crm_find", "c"), repeat)
    assert tools_of(trace) == ["crm_find"]


def test_a_tool_that_calls_itself_counts_twice(read):
    trace = read(agent(), tool(2, "walk", args={"n": 2}), tool(3, "walk", args={"n": 1}, parent=2))
    assert tools_of(trace) == ["walk", "walk"]


def test_a_requested_call_with_no_span_counts_and_takes_its_result_from_the_history(read):
    result = {"type": "tool_call_response", "id": "b", "result": "gone"}
    history = {"gen_ai.input.messages": json.dumps([{"role": "user", "parts": [result]}])}
    trace = read(
        agent(),
        chat(2, asks("find", "a")),
        tool(3, "find", "a"),
        chat(4, asks("delete", "b", n=7)),
        chat(5, says("done"), extra=history),
    )
    assert tools_of(trace) == ["find", "delete"]
    assert (trace.outcome.steps[1].args, trace.outcome.steps[1].result) == ({"n": 7}, "gone")


@pytest.mark.parametrize("before", [chat(2, says("ok")), chat(2, finish="stop")])
def test_calls_that_code_makes_share_no_turn(read, before):
    trace = read(agent(), before, tool(3, "confirm"), tool(4, "delete"))
    assert [step.turn for step in trace.outcome.steps if step.tool] == [None, None]


def test_tokens_are_those_of_the_innermost_model_spans(read):
    totals = {"gen_ai.usage.input_tokens": 10, "gen_ai.usage.output_tokens": 2}
    trace = read(agent(attributes=totals), chat(2, says("hi")), chat(3, parent=2))
    assert (trace.outcome.usage, trace.outcome.text) == (Usage(10, 2), "hi")
    assert len(trace.outcome.steps) == 1


def test_a_model_inside_a_tool_costs_tokens_but_gives_no_step_or_answer(read):
    trace = read(agent(), chat(2, asks("sum")), tool(3, "sum"), chat(4, says("inner"), parent=3))
    assert [step.tool for step in trace.outcome.steps] == ["sum"]
    assert trace.outcome.text_unknown and trace.outcome.usage == Usage(20, 4)


def test_one_call_without_counts_makes_usage_unknown(read):
    uncounted = chat(3, says("b"), extra={"gen_ai.usage.input_tokens": None})
    assert read(agent(), chat(2, says("a")), uncounted).outcome.usage is None


@pytest.mark.parametrize(
    "spans",
    [
        [agent()],
        [agent(), chat(2, finish="stop")],
        [agent(), chat(2, finish="tool_calls"), chat(3, says("done"))],
        [agent(), chat(2, finish="tool_calls"), tool(3, None), chat(4, finish="stop")],
        [agent(), tool(2, "__REDACTED__")],
        [agent(), tool(2, "find"), chat(3, finish="tool_use")],
        [agent(), chat(2, extra={"gen_ai.output.messages": '[{"role":"assistant","par'})],
        [agent(), chat(2, says("done"), droppedAttributesCount=3)],
        [chat(2, says("no root"))],
        [agent(), chat(2, says("orphan"), parent=9)],
        [agent(), chat(2, says("a cycle"), parent=3), chat(3, says("b"), parent=2)],
        [agent(2, flags=0x100), chat(3, says("a sub-agent"), parent=2)],
    ],
)
def test_hidden_or_missing_evidence_is_never_a_clean_trajectory(read, spans):
    assert not known(read(*spans))


def test_a_run_that_began_in_another_trace_is_not_whole(read):
    history = [{"role": "user", "content": "go"}, {"role": "tool", "content": "deleted"}]
    assert not known(
        read(chat(1, says("done"), extra={"gen_ai.input.messages": json.dumps(history)}))
    )


@pytest.mark.parametrize("flags", [0, 0x301])
def test_a_parent_from_traceparent_is_not_a_missing_one(read, flags):
    assert known(read(agent(2, flags=flags), chat(3, says("hi"), parent=2)))


def test_without_content_tool_spans_give_the_steps_and_the_answer_is_unknown(read):
    spans = chat(2, finish="tool_calls"), tool(3, "a"), tool(4, "b"), chat(5, finish="stop")
    trace = read(agent(), *spans)
    assert known(trace) and trace.outcome.text_unknown
    found = [(step.tool, step.turn, step.args) for step in trace.outcome.steps]
    assert found == [("a", 0, None), ("b", 0, None), (None, 1, None)]


def test_a_text_part_without_its_content_is_a_withheld_answer(read):
    trace = read(agent(), chat(2, {"type": "text"}))
    assert known(trace) and trace.outcome.text_unknown


@pytest.mark.parametrize(
    ("spans", "category"),
    [
        ([agent(status=FAILED), chat(2, says("hi"))], Category.RUN_FAILED),
        ([agent(status={"code": "STATUS_CODE_ERROR"})], Category.RUN_FAILED),
        ([agent(), chat(2, says("hi"), finish="length")], Category.INCOMPLETE),
        ([agent(), chat(2, finish="content_filter")], Category.REFUSED),
    ],
)
def test_bad_endings(read, spans, category):
    assert read(*spans).outcome.failure.category is category


def test_a_model_call_that_failed_and_was_retried_is_no_step(read):
    trace = read(agent(), chat(2, status=FAILED), chat(3, says("hi")))
    assert known(trace) and trace.outcome.complete and len(trace.outcome.steps) == 1


def test_openllmetry_with_old_spellings(read):
    asking = {
        "llm.request.type": "chat",
        "gen_ai.usage.prompt_tokens": 9,
        "gen_ai.usage.completion_tokens": 3,
        "gen_ai.usage.cache_read_input_tokens": 4,
        "gen_ai.prompt.name": "not a message",
        **{f"gen_ai.prompt.{n}.role": "user" for n in range(11)},
        **{f"gen_ai.prompt.{n}.content": f"turn {n}" for n in range(11)},
        "gen_ai.completion.0.tool_calls.0.id": "c",
        "gen_ai.completion.0.tool_calls.0.name": "find",
        "gen_ai.completion.0.tool_calls.0.arguments": '{"id": 7}',
        "llm.request.functions.0.name": "find",
        "llm.request.functions.0.parameters": '{"type": "object"}',
    }
    running = {
        "traceloop.span.kind": "tool",
        "traceloop.entity.name": "find",
        "traceloop.entity.input": '{"args": [7], "kwargs": {}}',
        "traceloop.entity.output": '{"ok": true}',
    }
    root = {"traceloop.span.kind": "agent", "traceloop.entity.output": '"Found."'}
    trace = read(span(1, root), span(2, asking), span(3, running))
    (step,) = trace.outcome.steps
    assert (step.tool, step.args, step.result, step.turn) == ("find", {"id": 7}, {"ok": True}, 0)
    assert (trace.outcome.text, trace.outcome.usage) == ("Found.", Usage(9, 3, 4))
    assert (trace.prompt.input, len(trace.prompt.messages)) == ("turn 10", 10)
    assert [(t.name, t.parameters) for t in trace.tools] == [("find", {"type": "object"})]


def test_calls_under_an_unknown_operation_count_but_embeddings_do_not(read):
    renamed = {"gen_ai.operation.name": "renamed"}
    embedding = span(4, {"gen_ai.operation.name": "embeddings", "gen_ai.request.model": "e"})
    trace = read(agent(), chat(2, asks("a"), extra=renamed), tool(3, "b", extra=renamed), embedding)
    assert (tools_of(trace), len(trace.outcome.calls)) == (["a", "b"], 1)


def test_content_in_span_events(read):
    said = encode_attributes({"gen_ai.completion": "Hello"})
    trace = read(chat(1, events=[{"name": "gen_ai.content.completion", "attributes": said}]))
    assert trace.outcome.text == "Hello"


def test_structured_values_stand_for_json_text(read):
    args = {"kvlistValue": {"values": [{"key": "n", "value": {"intValue": 7}}]}}
    call = tool(2, "find")
    call["attributes"].append({"key": "gen_ai.tool.call.arguments", "value": args})
    assert read(agent(), call).outcome.steps[0].args == {"n": 7}


def test_openinference_redaction_is_not_an_answer(read):
    model = {
        "openinference.span.kind": "LLM",
        "output.value": "__REDACTED__",
        "llm.output_messages.0.message.content": "__REDACTED__",
    }
    root = {"openinference.span.kind": "AGENT", "output.value": "__REDACTED__"}
    outcome = read(span(1, root), span(2, model)).outcome
    assert (outcome.text, outcome.text_unknown) == ("", True)
