"""The exports of Langfuse, LangSmith, Phoenix, Tempo and Jaeger."""

import json

import pytest

from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.traces.read import TranscriptFields, read_traces
from tests.support.spans import agent, chat, request, says, tool, tools_of, write_lines

ASK = [{"role": "user", "content": "Refund A1."}]
DONE = {"role": "assistant", "content": "Refunded."}
ARGS = {"order": "A1"}


def times(start, end, keys=("start_time", "end_time")):
    written = (second and f"2026-09-01T10:00:0{second}Z" for second in (start, end))
    return dict(zip(keys, written, strict=True))


def langfuse(error, end):
    def observation(name, kind, start, end, **fields):
        parent = None if name == "desk" else "desk"
        ids = {"id": name, "traceId": "t", "parentObservationId": parent}
        when = times(start, end, ("startTime", "endTime"))
        return {**ids, "name": name, "type": kind, **when, **fields}

    level = {"level": "ERROR", "statusMessage": error} if error else {}
    observations = [
        observation("model", "GENERATION", 3, 4, input=ASK, output=DONE),
        observation("refund", "TOOL", 2, 3, input=json.dumps(ARGS), output="ok", **level),
        observation("desk", "AGENT", 1, end),
    ]
    return [{"id": "t", "timestamp": "", "sessionId": "s", "observations": observations}]


def langsmith(error, end):
    def run(name, kind, start, end, **fields):
        ids = {"id": name, "trace_id": "t", "parent_run_id": None if name == "desk" else "desk"}
        return {**ids, "name": name, "run_type": kind, **times(start, end), **fields}

    reply = {"choices": [{"message": DONE}]}
    return [
        run("model", "llm", 3, 4, inputs={"messages": ASK}, outputs=reply),
        run("refund", "tool", 2, 3, inputs=ARGS, outputs={"output": "ok"}, error=error),
        run("desk", "chain", 1, end, extra={"metadata": {"thread_id": "s"}}),
    ]


def phoenix(error, end):
    def row(name, kind, start, end, attributes, error=None):
        ids = {"context.trace_id": "t", "context.span_id": name}
        ids["parent_id"] = None if name == "desk" else "desk"
        status = {"status_code": "ERROR" if error else "OK", "status_message": error}
        columns = {f"attributes.{key}": value for key, value in attributes.items()}
        return {**ids, "name": name, "span_kind": kind, **times(start, end), **status, **columns}

    def messages(*items):
        return [{f"message.{key}": value for key, value in item.items()} for item in items]

    said = {"llm.input_messages": messages(*ASK), "llm.output_messages": messages(DONE)}
    called = {"tool.name": "refund", "input.value": json.dumps(ARGS), "output.value": "ok"}
    return [
        row("model", "LLM", 3, 4, {**said, "tool.name": None}),
        row("refund", "TOOL", 3, 3, called, error),
        row("desk", "AGENT", 1, end, {"session.id": "s"}),
    ]


def jaeger(error, _):
    def span(name, start, duration, tags):
        parents = [] if name == "desk" else [{"traceID": "t", "spanID": "desk"}]
        when = {"startTime": 1_790_000_000_000_000 + start, "duration": duration}
        listed = [{"key": key, "value": value} for key, value in tags.items()]
        return {"traceID": "t", "spanID": name, "references": parents, **when, "tags": listed}

    said = {"gen_ai.input.messages": json.dumps(ASK), "gen_ai.output.messages": json.dumps([DONE])}
    called = {"tool.name": "refund", "input.value": json.dumps(ARGS), "output.value": "ok"}
    spans = [
        span("model", 3, 1, {"gen_ai.operation.name": "chat", **said}),
        span("refund", 2, 1, {**called, "error": bool(error), "otel.status_description": error}),
        span("desk", 1, 8, {"gen_ai.operation.name": "invoke_agent", "session.id": "s"}),
    ]
    return [{"data": [{"traceID": "t", "spans": spans}]}]


@pytest.fixture
def read(tmp_path):
    def read(records, **fields):
        path = write_lines(tmp_path / "t.jsonl", *records)
        return list(read_traces([path], TranscriptFields(**fields)))

    return read


@pytest.mark.parametrize("export", [langfuse, langsmith, phoenix, jaeger])
@pytest.mark.parametrize("error", [None, "Denied"])
def test_each_platform_gives_the_same_trace(read, export, error):
    (trace,) = read(export(error, 9), case="session.id")
    outcome = trace.outcome
    assert (trace.case_id, trace.prompt.input, outcome.text) == ("s", "Refund A1.", "Refunded.")
    steps = [(step.tool, step.args, step.result, step.error) for step in outcome.steps]
    assert steps == [("refund", ARGS, "ok", error), (None, None, "Refunded.", None)]
    assert outcome.complete and not outcome.steps_incomplete


@pytest.mark.parametrize("export", [langfuse, langsmith, phoenix])
def test_a_run_that_has_not_ended_is_unknown(read, export):
    (trace,) = read(export(None, None))
    assert trace.outcome.text_unknown and trace.outcome.steps_incomplete


def test_tempo_s_older_names(read):
    [resource] = request(agent(), tool(2, "refund"), chat(3, says("Done.")))["resourceSpans"]
    (trace,) = read([{"batches": [{"instrumentationLibrarySpans": resource["scopeSpans"]}]}])
    assert (tools_of(trace), trace.outcome.text) == (["refund"], "Done.")


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"run_type": "llm", "start_time": "2026-09-01"}, "LangSmith, but it has no 'trace_id'"),
        ({"id": "t", "timestamp": "", "observations": ["a"]}, "only the ids of its observations"),
        ({"span_kind": {"0": "LLM"}}, 'orient="records"'),
        ({"data": [langsmith(None, 9)[0], 7]}, "item 2"),
    ],
)
def test_a_partial_export_says_what_it_lacks(read, record, message):
    with pytest.raises(InputError, match=message):
        read([record])


@pytest.mark.parametrize(
    ("name", "called", "tokens", "answer"),
    [
        ("microsoft-agent", ("get_weather", {"location": "Portland"}), (656, 105), "stormy"),
        ("openai-agents", ("get_weather", {"city": "Tokyo"}), (140, 44), "Tokyo"),
        ("google-adk", ("say_hello", {}), (67, 9), "Hello Langfuse"),
        ("langgraph", ("Web-Search", {"query": "example"}), (168, 66), "example.com"),
        ("helm", ("helm_list_releases", {}), (3776, 130), "two Helm releases"),
        ("tempo_export", ("helm_list_releases", {}), (4648, 129), "two Helm releases"),
    ],
)
def test_real_exports(data, name, called, tokens, answer):
    (trace,) = read_traces(data.glob(f"traces/*/{name}*.json"))
    outcome = trace.outcome
    assert [(step.tool, step.args) for step in outcome.steps if step.tool] == [called]
    assert (outcome.usage.input_tokens, outcome.usage.output_tokens) == tokens
    assert answer in outcome.text and trace.prompt.input
    assert outcome.complete and not outcome.steps_incomplete
