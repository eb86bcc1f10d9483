"""The attributes that llmeval adds to its own spans, and reading those spans back.

They carry what the GenAI conventions cannot: the order and turn of steps whose times are
unknown, replies that have no model span, and the difference between no steps and unknown ones.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from llmeval_tui.core.model.exchange import Exchange
from llmeval_tui.core.model.outcome import Category, Failure, Outcome
from llmeval_tui.core.model.step import ModelCall, Step
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.traces.content import model_output
from llmeval_tui.core.traces.conventions import kind_of, model_call, tool_step, usage_of
from llmeval_tui.core.traces.costs import recorded_cost
from llmeval_tui.core.traces.otlp import Span
from llmeval_tui.core.traces.values import name_of, parsed

CASE_ID = "llmeval.case.id"
CONFIGURATION_ID = "llmeval.configuration.id"
"""Present where the run has several, whose trials of one case are not repeats of it."""
SIMULATED = "llmeval.simulated"
RECORDED_PASS = "llmeval.recorded_pass"
STEP_COUNT = "llmeval.steps"
"""Absent where the trajectory is unknown."""
STEPS_INCOMPLETE = "llmeval.steps_incomplete"
STEP = "llmeval.step"
"""From 1, as violations count."""
TURN = "llmeval.turn"
AGENT = "llmeval.agent"
NOT_RUN = "llmeval.not_run"
RESULT_UNKNOWN = "llmeval.result_unknown"
START_UNKNOWN = "llmeval.start_unknown"
DURATION_UNKNOWN = "llmeval.duration_unknown"
REPLY = "llmeval.reply"
"""The root's event for a step that calls no tool. Its attributes follow."""
REPLY_RESULT = "llmeval.reply.result"
REPLY_ERROR = "llmeval.reply.error"
REPLY_STARTED_AT = "llmeval.reply.started_at"
REPLY_ELAPSED_MS = "llmeval.reply.elapsed_ms"
EXCHANGE = "llmeval.exchange"
"""The root's event for each turn of a conversation. Its attributes are `llmeval.exchange.FIELD`."""

T = TypeVar("T")
Timed = TypeVar("Timed", Step, ModelCall, Outcome)


def read_case_id(root: Span) -> str:
    names = (name_of(root.attributes.get(key)) for key in (CONFIGURATION_ID, CASE_ID))
    return "/".join(filter(None, names))


def read_outcome(root: Span, spans: Sequence[Span]) -> Outcome:
    attributes = root.attributes
    count = _typed(attributes, STEP_COUNT, int)
    steps = _steps(root, spans)
    models = sorted(
        (span for span in spans if kind_of(span) == "model"),
        key=lambda span: _typed(span.attributes, TURN, int) or 0,
    )
    answer = model_output(root).message
    outcome = Outcome(
        text=answer.text if answer else "",
        text_unknown=answer.text_withheld if answer else "gen_ai.output.messages" not in attributes,
        failure=_failure(root),
        steps=None if count is None else steps,
        steps_incomplete=bool(attributes.get(STEPS_INCOMPLETE)) or count not in (None, len(steps)),
        calls=tuple(_model_call(span) for span in models),
        recorded_pass=_typed(attributes, RECORDED_PASS, bool),
        conversation=tuple(_exchange(each) for name, each in root.events if name == EXCHANGE),
    )
    if attributes.get(SIMULATED):
        # A trace is graded as a measurement, which these figures are not.
        return replace(outcome, calls=tuple(ModelCall(model=call.model) for call in outcome.calls))
    return _measured(replace(outcome, usage=usage_of(root), cost_usd=recorded_cost(root)), root)


def _model_call(span: Span) -> ModelCall:
    return _measured(model_call(span, model_output(span).stop_reason), span)


def _steps(root: Span, spans: Sequence[Span]) -> tuple[Step, ...]:
    found = [(s.attributes, _tool_step(s)) for s in spans if kind_of(s) == "tool"]
    found += ((attributes, _reply(attributes)) for name, attributes in root.events if name == REPLY)
    found.sort(key=lambda entry: _typed(entry[0], STEP, int) or 0)
    return tuple(
        replace(
            step,
            turn=_typed(attributes, TURN, int),
            agent=_typed(attributes, AGENT, str),
            not_run=bool(attributes.get(NOT_RUN)),
            result_unknown=bool(attributes.get(RESULT_UNKNOWN)),
        )
        for attributes, step in found
    )


def _tool_step(span: Span) -> Step:
    """The result is as it was graded, even if it looks like an envelope."""
    result = parsed(span.attributes.get("gen_ai.tool.call.result"))
    return _measured(replace(tool_step(span), result=result, error=span.error), span)


def _reply(attributes: dict[str, Json]) -> Step:
    return Step(
        result=parsed(attributes.get(REPLY_RESULT)),
        error=_typed(attributes, REPLY_ERROR, str),
        started_at=_typed(attributes, REPLY_STARTED_AT, float),
        elapsed_ms=_typed(attributes, REPLY_ELAPSED_MS, float),
    )


def exchange_attributes(exchange: Exchange, *, content: bool) -> dict[str, Json]:
    fields = ("first_step", "continues", *(("user", "reply") if content else ()))
    return {f"{EXCHANGE}.{field}": getattr(exchange, field) for field in fields}


def _exchange(attributes: dict[str, Json]) -> Exchange:
    return Exchange(
        user=_typed(attributes, f"{EXCHANGE}.user", str),
        reply=_typed(attributes, f"{EXCHANGE}.reply", str),
        first_step=_typed(attributes, f"{EXCHANGE}.first_step", int) or 0,
        continues=bool(attributes.get(f"{EXCHANGE}.continues")),
    )


def _measured(timed: Timed, span: Span) -> Timed:
    """With the span's times, but for those that only stand in for unknown ones."""
    return replace(
        timed,
        started_at=None if span.attributes.get(START_UNKNOWN) else span.started_at,
        elapsed_ms=None if span.attributes.get(DURATION_UNKNOWN) else span.elapsed_ms,
    )


def _failure(root: Span) -> Failure | None:
    if root.error is None:
        return None
    kind = root.attributes.get("error.type")
    return Failure(next((c for c in Category if c == kind), Category.RUN_FAILED), root.error)


def _typed(attributes: dict[str, Json], key: str, kind: type[T]) -> T | None:
    value = attributes.get(key)
    return value if isinstance(value, kind) else None
