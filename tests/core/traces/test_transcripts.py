import pytest

from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.traces.read import TranscriptFields, read_traces
from tests.support.spans import tools_of, write_lines

HI = [{"role": "user", "content": "hi"}, {"role": "assistant", "content": "hello"}]


@pytest.fixture
def read(tmp_path):
    def read(*rows, **fields):
        path = write_lines(tmp_path / "chats.jsonl", *rows)
        return list(read_traces([path], TranscriptFields(**fields)))

    return read


def call(name, call_id, arguments="{}"):
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def summary(trace):
    return [(s.tool, s.args, s.result, s.error, s.turn) for s in trace.outcome.steps]


def test_openai(read):
    messages = [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "Go"}]},
        {"role": "assistant", "content": "On it", "tool_calls": [call("a", "1"), call("b", "2")]},
        {"role": "tool", "tool_call_id": "2", "content": "Error: no"},
        {"role": "tool", "tool_call_id": "1", "content": "A"},
        {"role": "assistant", "content": None, "tool_calls": [call("a", "1", '{"x":')]},
        {"role": "tool", "tool_call_id": "1", "content": "again"},
    ]
    offered = [{"type": "function", "function": {"name": name}} for name in "abc"]
    (trace,) = read({"messages": messages, "tools": offered})
    assert summary(trace) == [
        ("a", {}, "A", None, 0),
        ("b", {}, "Error: no", None, 0),
        ("a", '{"x":', "again", None, 1),
    ]
    assert (trace.prompt.instructions, trace.prompt.input) == ("Be brief.", "Go")
    assert trace.outcome.text == "On it" and trace.outcome.complete
    assert [tool.name for tool in trace.tools] == ["a", "b", "c"]


def test_anthropic(read):
    use = {"type": "tool_use", "id": "t", "name": "find", "input": {"n": 1}}
    content = [{"type": "text", "text": "down"}]
    result = {"type": "tool_result", "tool_use_id": "t", "content": content, "is_error": True}
    thinking = {"type": "thinking", "thinking": "hm"}
    messages = [
        HI[0],
        {"role": "assistant", "content": [use]},
        {"role": "user", "content": [result]},
        {"role": "assistant", "content": [thinking, {"type": "text", "text": "Sorry"}]},
    ]
    (trace,) = read({"id": "x", "system": "Help.", "messages": messages})
    assert summary(trace) == [("find", {"n": 1}, "down", "down", 0), (None, None, "Sorry", None, 1)]
    assert (trace.case_id, trace.prompt.instructions, trace.outcome.text) == ("x", "Help.", "Sorry")


def test_responses_items_asked_for_together_share_a_turn(read):
    calls = [{"type": "function_call", "call_id": n, "name": n, "arguments": ""} for n in "ab"]
    outputs = [{"type": "function_call_output", "call_id": n, "output": n.upper()} for n in "ab"]
    (trace,) = read({"messages": [HI[0], {"type": "reasoning"}, *calls, *outputs, HI[1]]})
    assert summary(trace)[:2] == [("a", {}, "A", None, 0), ("b", {}, "B", None, 0)]


def test_calls_in_separate_messages_are_ordered_even_without_their_results(read):
    messages = [{"role": "assistant", "tool_calls": [call(name, name)]} for name in "ab"]
    assert [step.turn for step in read({"messages": messages})[0].outcome.steps] == [0, 1]


def test_a_think_block_is_not_part_of_the_answer(read):
    (trace,) = read({"messages": [{"role": "assistant", "content": "<think>Hm</think>\nYes"}]})
    assert (trace.outcome.reasoning, trace.outcome.text) == ("Hm", "Yes")


def test_the_legacy_function_call(read):
    asked = {"role": "assistant", "function_call": {"name": "f", "arguments": "{}"}}
    (trace,) = read({"messages": [asked, {"role": "function", "name": "f", "content": "1"}]})
    assert summary(trace) == [("f", {}, "1", None, 0)]


def test_no_tool_call_is_a_known_trajectory(read):
    (trace,) = read({"messages": HI})
    assert tools_of(trace) == [] and not trace.outcome.steps_incomplete
    assert trace.id == trace.case_id == "chats-1"
    assert trace.outcome.usage is None and trace.outcome.elapsed_ms is None


@pytest.mark.parametrize(
    "message",
    [
        {"role": "tool", "tool_call_id": "lost", "content": "deleted"},
        {"role": "assistant", "content": [{"type": "tool-call", "toolName": "delete"}]},
        {"role": "assistant", "tool_calls": [], "toolInvocations": [{"toolName": "delete"}]},
    ],
)
def test_a_call_that_cannot_be_named_leaves_the_steps_incomplete(read, message):
    assert read({"messages": [*HI, message]})[0].outcome.steps_incomplete


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([{"from": "gpt", "value": "hi"}], 'message 1 has no "role"'),
        ([{"role": "model", "parts": [{"functionCall": {}}]}], 'a part with no "type"'),
        ([HI[0], {"role": "robot"}], 'message 2 has the unknown role "robot"'),
        ([{"role": "assistant", "parts": [{"type": "tool-delete"}]}], "may be a tool call"),
        ([], "is empty"),
        ("hello", "not a list"),
        ([HI[1]] * 1001, "limit of 1,000 steps"),
    ],
)
def test_what_cannot_be_graded_is_reported(read, messages, cause):
    _, problem = read({"messages": HI}, {"messages": messages})
    assert problem.line == 2 and cause in problem.message


def test_named_fields(read):
    rows = [
        {"log": HI, "info": {"task": task}, "ok": ok}
        for task, ok in [(0, 1.0), ("0", False), (0.0, " PASS"), (1, 0), (1, 0.5), (1, None)]
    ]
    *traces, partial, absent = read(*rows, messages="log", case="info.task", outcome="ok")
    found = [(trace.case_id, trace.outcome.recorded_pass) for trace in traces]
    assert found == [("0", True), ("0", False), ("0", True), ("1", False)]
    assert "neither a pass nor a fail" in partial.message
    assert 'no value for "ok"' in absent.message


def test_the_nan_of_a_data_frame_names_no_case(read):
    rows = ({"messages": HI, "task": task} for task in (1, float("nan")))
    assert 'no value for "task"' in read(*rows, case="task")[1].message


@pytest.mark.parametrize("field", ["messages", "case", "outcome"])
def test_a_key_that_no_row_has_is_refused_with_a_suggestion(read, field):
    with pytest.raises(InputError, match=rf'(?s)"rewrd".*Did you mean "reward".*--{field}'):
        read({"messages": HI, "reward": 1}, **{field: "rewrd"})
