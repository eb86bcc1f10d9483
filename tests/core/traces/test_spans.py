import json
from dataclasses import replace

import pytest
from google.protobuf.json_format import ParseDict
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from llmeval_tui.core.model.outcome import Category, Failure, Outcome
from llmeval_tui.core.model.prompt import Message, Prompt
from llmeval_tui.core.model.run import ConfigurationInfo, RunInfo
from llmeval_tui.core.model.step import ModelCall, Step
from llmeval_tui.core.model.trial import Trial, TrialKey
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.traces.otlp import decode_spans, raw_spans
from llmeval_tui.core.traces.read import read_traces
from llmeval_tui.core.traces.spans import trial_spans
from tests.support.spans import request, write_lines

NOW = 1_800_000_000.123456
CONFIGURATION = ConfigurationInfo(id="v1", provider="openai", model="small")
INFO = RunInfo(id="run", created_at=NOW - 60, suite_id="s", configurations=(CONFIGURATION,))
PROMPT = Prompt(
    case_id="refund",
    input="SECRET input",
    instructions="SECRET rules",
    messages=(Message("user", "SECRET a"), Message("assistant", "SECRET b")),
)
OUTCOME = Outcome(
    text="SECRET answer",
    steps=(
        Step(tool="find", args={"q": "SECRET"}, result="123", turn=0, call_id="a", elapsed_ms=2.5),
        Step(tool="find", args='{"SECRET', error="SECRET down", turn=0, started_at=NOW),
        Step(result="SECRET aside", error="SECRET odd", agent="desk"),
        Step(tool="find", args={}, result={"SECRET": ["\ud83d"]}, call_id="a", not_run=True),
        Step(result="SECRET answer", turn=1, started_at=NOW + 1, elapsed_ms=0.0),
    ),
    calls=(
        ModelCall(model="small-1", started_at=NOW, elapsed_ms=40.0, usage=Usage(9, 4, 3, 2, 1)),
        ModelCall(model="small", stop_reason="stop", error="SECRET 500"),
    ),
    usage=Usage(20, 5),
    cost_usd=0.25,
    started_at=NOW,
    elapsed_ms=1200.5,
)


def export(outcome=OUTCOME, *, content=True, info=INFO, repeat=0):
    key = TrialKey("refund", "v1", repeat)
    trial = Trial(
        key=key,
        fingerprint="",
        outcome=outcome,
        checks=(),
        status="passed",
        eligible=True,
        fresh=True,
    )
    return trial_spans(info, trial, PROMPT, content=content)


@pytest.fixture
def read_back(tmp_path):
    def read_back(exported):
        (trace,) = read_traces([write_lines(tmp_path / "own.jsonl", exported)])
        return trace

    return read_back


@pytest.mark.parametrize(
    "outcome",
    [
        OUTCOME,
        Outcome(text="unknown steps and times"),
        Outcome(steps=(), recorded_pass=False),
        Outcome(text_unknown=True, steps=(Step(tool="a"),), steps_incomplete=True),
        Outcome(failure=Failure(Category.STEP_LIMIT, "too many"), steps=(Step(tool="a"),) * 3),
    ],
)
def test_spans_read_back_to_the_same_outcome_and_case(read_back, outcome):
    trace = read_back(export(outcome))
    assert (trace.outcome, trace.prompt, trace.case_id) == (outcome, PROMPT, "refund")


def test_content_goes_only_on_request(read_back):
    exported = export(replace(OUTCOME, failure=Failure(Category.REFUSED, "SECRET")), content=False)
    assert "SECRET" not in json.dumps(exported)
    outcome = read_back(exported).outcome
    assert outcome.text_unknown and outcome.failure.category is Category.REFUSED
    shape = [(step.tool, step.turn, bool(step.error)) for step in OUTCOME.steps]
    assert [(step.tool, step.turn, bool(step.error)) for step in outcome.steps] == shape


def test_spans_are_valid_otlp_even_with_half_an_emoji():
    exported = export(replace(OUTCOME, failure=Failure(Category.RUN_FAILED, "\ud83d")))
    (scope,) = ParseDict(exported, ExportTraceServiceRequest()).resource_spans[0].scope_spans
    names = ["invoke_agent v1", *["chat small"] * 2, *["execute_tool find"] * 3]
    assert [span.name for span in scope.spans] == names
    assert [span.status.code for span in scope.spans] == [2, 0, 2, 0, 2, 0]
    assert {(len(s["traceId"]), len(s["spanId"])) for s in raw_spans(exported)} == {(32, 16)}


def test_ids_repeat_for_a_trial_and_differ_between_trials():
    assert export() == export()
    spans = decode_spans(export()) + decode_spans(export(repeat=1))
    assert (len({s.trace_id for s in spans}), len({s.id for s in spans})) == (2, 12)


def test_simulated_figures_are_marked_and_do_not_read_back_as_measured(read_back):
    exported = export(info=replace(INFO, mode="fixture"))
    assert all(span.attributes["llmeval.simulated"] for span in decode_spans(exported))
    outcome = read_back(exported).outcome
    assert (outcome.elapsed_ms, outcome.usage, outcome.cost_usd) == (None, None, None)
    assert outcome.steps == OUTCOME.steps


def test_a_lost_span_is_noticed(read_back):
    outcome = read_back(request(*list(raw_spans(export()))[:-1])).outcome
    assert outcome.steps is None or outcome.steps_incomplete


def test_configurations_do_not_read_back_as_repeats_of_a_case(read_back):
    other = replace(CONFIGURATION, id="v2")
    info = replace(INFO, configurations=(CONFIGURATION, other))
    assert read_back(export(info=info)).case_id == "v1/refund"
