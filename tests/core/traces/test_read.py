"""Files: their layouts, their order and what is wrong with them."""

import copy
import json
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from llmeval_tui.core.model.errors import Diagnostic, InputError
from llmeval_tui.core.traces import records
from llmeval_tui.core.traces.assemble import span_trace
from llmeval_tui.core.traces.otlp import decode_spans
from llmeval_tui.core.traces.read import Trace, TranscriptFields, read_traces
from llmeval_tui.core.traces.trace import Unreadable
from llmeval_tui.core.traces.transcripts import transcript_trace
from tests.support.spans import agent, asks, chat, request, says, span, tool, tools_of, write_lines

ROWS = [{"messages": [{"role": "assistant", "content": text}]} for text in ("a\u2028b", "é")]
LINES = [json.dumps(row, ensure_ascii=False) for row in ROWS]


def run(trace):
    return [tool(2, "find", trace=trace), chat(3, says("hi"), trace=trace), agent(trace=trace)]


def whole(trace):
    return trace.outcome.steps is not None and not trace.outcome.steps_incomplete


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("\n".join(LINES), [1, 2]),
        ("\ufeff" + "\r\n\r\n".join(LINES) + "\r\n", [1, 3]),
        (json.dumps(ROWS), [1, 1]),
        ("\ufeff" + json.dumps(ROWS, indent=1), [2, 10]),
        ("[\n" + ",\n".join(LINES) + "\n]", [2, 3]),
        ("\n".join(json.dumps(row, indent=1) for row in ROWS), [1, 9]),
        ("\n".join(json.dumps(row["messages"]) for row in ROWS), [1, 2]),
    ],
)
def test_every_layout_gives_the_same_traces(tmp_path, text, lines):
    path = tmp_path / "t.json"
    path.write_bytes(text.encode())
    traces = list(read_traces([path]))
    assert [trace.outcome.text for trace in traces] == ["a\u2028b", "é"]
    assert [trace.origin for trace in traces] == [f"{path}:{line}" for line in lines]


@pytest.mark.parametrize("bad", [b'{"messages": [', b"[INFO] up", b"\xff", b"7", b"[" * 50_000])
@pytest.mark.parametrize("at", [0, 1, 2])
def test_a_broken_line_is_reported_and_the_rest_is_read(tmp_path, bad, at):
    lines = [line.encode() for line in LINES]
    lines.insert(at, bad)
    (tmp_path / "t.jsonl").write_bytes(b"\n".join(lines))
    items = list(read_traces([tmp_path / "t.jsonl"]))
    assert items.pop(at).line == at + 1
    assert [type(item) for item in items] == [Trace, Trace]


def test_a_document_that_is_cut_short_keeps_its_earlier_rows(tmp_path):
    (tmp_path / "t.json").write_text(json.dumps(ROWS, indent=1)[:-20])
    assert [type(item) for item in read_traces([tmp_path / "t.json"])] == [Trace, Diagnostic]


def test_spans_are_joined_over_lines_and_files_even_after_their_root(tmp_path):
    late = tool(4, "delete")
    one = write_lines(tmp_path / "a.jsonl", request(*run(1)), request(*run(3)), request(*run(1)))
    two = write_lines(tmp_path / "b.jsonl", {"resourceLogs": []}, request(*run(2), late))
    for paths in ([one, two], [tmp_path], [one, two, one]):
        traces = list(read_traces(paths))
        assert [int(trace.id, 16) for trace in traces] == [1, 3, 2]
        assert tools_of(traces[0]) == ["find", "delete"]
        assert [trace.origin for trace in traces] == [f"{one}:1", f"{one}:2", f"{two}:2"]


def test_files_of_one_name_give_different_cases(tmp_path):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        write_lines(tmp_path / folder / "t.jsonl", ROWS[0])
    assert len({trace.case_id for trace in read_traces([tmp_path / "a", tmp_path / "b"])}) == 2


def test_only_traces_that_a_broken_line_may_have_held_are_incomplete(tmp_path):
    first, *rest = run(2)
    lines = request(*run(1), first), '{"resourceSp', request(*rest, *run(3))
    before, split, problem, after = read_traces([write_lines(tmp_path / "t.jsonl", *lines)])
    assert problem.line == 2
    assert [whole(trace) for trace in (before, split, after)] == [True, False, True]
    assert split.outcome.usage is None and split.outcome.text_unknown


def test_a_trace_named_in_a_broken_line_is_incomplete(tmp_path):
    cut = json.dumps(request(tool(4, "delete")))[:-9]
    trace, _ = read_traces([write_lines(tmp_path / "t.jsonl", request(*run(1)), cut)])
    assert not whole(trace)


def test_traces_written_a_line_each_survive_a_broken_neighbour(tmp_path):
    path = write_lines(tmp_path / "t.jsonl", request(*run(1)), "{", request(*run(2)))
    before, _, after = read_traces([path])
    assert whole(before) and whole(after)


def test_traces_that_are_no_agent_runs_are_left_out(tmp_path):
    path = write_lines(tmp_path / "t.jsonl", request(span(1, {"http.route": "/up"}), *run(2)))
    assert [int(trace.id, 16) for trace in read_traces([path])] == [2]


def test_case_and_outcome_name_attributes_of_spans(tmp_path):
    path = write_lines(tmp_path / "t.jsonl", request(agent(1, {"session.id": "s", "ok": False})))
    (trace,) = read_traces([path], TranscriptFields(case="session.id", outcome="ok"))
    assert (trace.case_id, trace.outcome.recorded_pass) == ("s", False)
    for fields in (TranscriptFields(case="nope"), TranscriptFields(messages="nope")):
        with pytest.raises(InputError, match='"nope"'):
            next(read_traces([path], fields))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "holds no spans or transcripts"),
        (b"[]", "holds no spans or transcripts"),
        (b"id,input\n1,hi\n", ":1:1: invalid JSON"),
        (b'{\n "a": 1\n "b": 2\n}', ":3:2: invalid JSON"),
        (LINES[0].encode("utf-16"), "not UTF-8"),
        (b'{"context": {"trace_id": "0x1", "span_id": "0x2"}}', "console exporter"),
        (b'{"resource_spans": []}', "lowerCamelCase"),
        (json.dumps(request({"spanId": "01"})).encode(), "has no 'traceId'"),
    ],
)
def test_an_unusable_file_is_refused_before_any_trace_is_given(tmp_path, content, cause):
    (tmp_path / "bad.json").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        next(read_traces([write_lines(tmp_path / "good.jsonl", *ROWS), tmp_path / "bad.json"]))


def test_other_refusals(tmp_path, monkeypatch):
    with pytest.raises(InputError, match=r"holds no \.json"):
        next(read_traces([tmp_path]))
    path = write_lines(tmp_path / "traces.jsonl", request(span(1)))
    with pytest.raises(InputError, match="no span has GenAI"):
        next(read_traces([path]))
    with pytest.raises(InputError, match=r'Did you mean "traces\.jsonl"'):
        next(read_traces([tmp_path / "trace.jsonl"]))
    monkeypatch.setattr(records, "MAX_RECORD_BYTES", 50)
    with pytest.raises(InputError, match="larger than the limit"):
        next(read_traces([path]))


def test_finished_traces_are_not_kept_in_memory(tmp_path):
    lines = (request(chat(1, says("x" * 50_000), trace=n)) for n in range(1, 201))
    path = write_lines(tmp_path / "t.jsonl", *lines)
    tracemalloc.start()
    try:
        assert sum(1 for _ in read_traces([path])) == 200
        assert tracemalloc.get_traced_memory()[1] < path.stat().st_size / 5
    finally:
        tracemalloc.stop()


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


ODD = st.sampled_from([None, True, -1, 1e400, 10**400, "", "x", "\ud83d", [], [[]], {}, {"a": 1}])


def spoiled(record, data):
    record = copy.deepcopy(record)
    *parents, last = data.draw(st.sampled_from(list(places(record))))
    holder = record
    for key in parents:
        holder = holder[key]
    holder[last] = data.draw(ODD)
    return record


@settings(max_examples=500)
@given(st.data())
def test_a_value_of_any_type_anywhere_is_read_or_refused(data):
    export = request(agent(), chat(2, asks("f", "c"), finish="tool_call"), tool(3, "f", "c", {}))
    use = {"type": "tool_use", "id": "c", "name": "f", "input": {}}
    row = {
        "system": "s",
        "tools": [{"function": {"name": "f", "description": "d", "parameters": {}}}],
        "messages": [
            {"role": "assistant", "content": [use], "tool_calls": [{"function": {"name": "g"}}]},
            {"role": "tool", "tool_call_id": "c", "content": [{"type": "text", "text": "t"}]},
        ],
    }
    fields = TranscriptFields()
    try:
        if data.draw(st.booleans()):
            trace = transcript_trace(spoiled(row, data), fields, "id", "here")
        else:
            spans = decode_spans(spoiled(export, data)) or decode_spans(export)
            trace = span_trace(spans, fields, "here", damaged=False)
    except Unreadable as refusal:
        assert str(refusal)
    else:
        assert isinstance(trace.outcome.text, str) and isinstance(trace.prompt.input, str)


def test_lines_may_end_in_a_bare_carriage_return(tmp_path):
    line = json.dumps({"messages": [{"role": "assistant", "content": "Hi."}]})
    (tmp_path / "t.jsonl").write_bytes(f"{line}\r{line}\r".encode())
    assert [trace.outcome.text for trace in read_traces([tmp_path / "t.jsonl"])] == ["Hi."] * 2
