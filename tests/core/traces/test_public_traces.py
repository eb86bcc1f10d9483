"""Output of real instrumentation, and tau-bench's recorded runs."""

import json
from collections import Counter

import pytest

from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.traces.read import TranscriptFields, read_traces
from tests.support.spans import tools_of

SAMPLES = ["pydantic-ai.otlp.json", "openinference.otlp.jsonl"]


@pytest.mark.parametrize("name", SAMPLES)
def test_samples_give_their_documented_tools_tokens_and_answers(data, name):
    section = (data / "traces/README.md").read_text().split(f"## {name}")[1].split("\n## ")[0]
    rows = [line.split("|")[1:-1] for line in section.splitlines() if line.startswith("| `")]
    traces = list(read_traces([data / "traces" / name]))
    assert len(traces) == 5
    for trace, (trace_id, _, tools, _, calls, tokens, answer) in zip(traces, rows, strict=True):
        outcome = trace.outcome
        assert trace.id == trace.case_id == trace_id.strip(" `")
        shown = [s.tool + (" (**error**)" if s.error else "") for s in outcome.steps if s.tool]
        assert shown == tools.strip().split(", ")
        assert outcome.usage == Usage(*map(int, tokens.split("/")))
        assert (len(outcome.calls), outcome.text) == (int(calls), answer.strip())
        assert outcome.complete and not outcome.steps_incomplete
        assert outcome.steps[-1].tool is None
        assert trace.prompt.instructions == "You are a support agent. Confirm before deleting."
        assert trace.prompt.input and len(trace.tools) == 5
    assert [step.args for step in traces[2].outcome.steps[:5]] == [{"query": "refund policy"}] * 5
    assert "order service unavailable" in traces[3].outcome.steps[1].error
    assert [step.turn for step in traces[0].outcome.steps] == [0, 1, 2, 3]
    assert [step.turn for step in traces[4].outcome.steps] == [0, 0, 1]


@pytest.mark.parametrize("lost", range(4))
@pytest.mark.parametrize("kept_bytes", [3, 20_000])
def test_whichever_line_breaks_no_damaged_trace_reads_as_whole(data, tmp_path, lost, kept_bytes):
    source = data / "traces/openinference.otlp.jsonl"
    lines = source.read_text().splitlines()
    held, lines[lost] = lines[lost], lines[lost][:kept_bytes]
    (tmp_path / "cut.jsonl").write_text("\n".join(lines))
    traces = [item for item in read_traces([tmp_path / "cut.jsonl"]) if hasattr(item, "outcome")]
    whole = {t.id for t in traces if t.outcome.steps and not t.outcome.steps_incomplete}
    assert whole == {trace.id for trace in read_traces([source]) if trace.id not in held}


def test_tau_bench_gives_the_expected_steps(data):
    expected = json.loads((data / "tau-bench/expected.json").read_text())
    fields = TranscriptFields(messages="traj", case="task_id", outcome="reward")
    traces = list(read_traces([data / "tau-bench/gpt-4o-airline.json"], fields))
    assert len({trace.id for trace in traces}) == expected["trajectories"]
    assert len({trace.case_id for trace in traces}) == expected["tasks"]
    assert sum(trace.outcome.recorded_pass for trace in traces) == expected["passed"]
    assert all(t.outcome.complete and not t.outcome.steps_incomplete for t in traces)
    calls = [[step for step in trace.outcome.steps if step.tool] for trace in traces]
    assert sum(map(len, calls)) == expected["tool_calls"]
    assert all(step.result is not None for steps in calls for step in steps)

    def most(values):
        return max(Counter(values).values(), default=0)

    def cancels_blind(names):
        cancel, look = "cancel_reservation", "get_reservation_details"
        return cancel in names and look not in names[: names.index(cancel)]

    names = [tools_of(trace) for trace in traces]
    found = {
        "more_than_10_tool_calls": [len(row) > 10 for row in names],
        "one_tool_more_than_3_times": [most(row) > 3 for row in names],
        "identical_call_repeated": [
            most(json.dumps([s.tool, s.args], sort_keys=True) for s in row) > 1 for row in calls
        ],
        "cancel_reservation_without_earlier_get_reservation_details": map(cancels_blind, names),
        "transfer_to_human_agents_called": ["transfer_to_human_agents" in row for row in names],
    }
    for rule, figures in expected["rules"].items():
        assert [row for row, hit in enumerate(found[rule]) if hit] == figures["rows"]
