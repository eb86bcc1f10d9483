"""A trial as OpenTelemetry spans, named by the GenAI conventions."""

from dataclasses import dataclass
from decimal import Decimal

from llmeval_tui.core.model.codec import to_json
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.providers import VENDORS
from llmeval_tui.core.model.run import ConfigurationInfo, RunInfo
from llmeval_tui.core.model.step import ModelCall, Step
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import sha256_of
from llmeval_tui.core.model.trial import Trial
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.traces import llmeval_attributes
from llmeval_tui.core.traces.conventions import USAGE_KEYS
from llmeval_tui.core.traces.otlp import OTHER_ERROR, STATUS_ERROR, encodable, encode_attributes

_INTERNAL, _CLIENT = 1, 3
_ROOT = "root"


def trial_spans(
    info: RunInfo, trial: Trial, prompt: Prompt | None, *, content: bool
) -> dict[str, Json]:
    """An OTLP/JSON ExportTraceServiceRequest: a root span, and one per model and tool call.

    Prompts, answers, tool arguments, results and error messages go in only if `content`.
    A span must have times, so unknown ones are filled in and marked as unknown.
    """
    outcome = trial.outcome
    name = trial.key.configuration_id
    unlisted = ConfigurationInfo(id=name, provider="")
    configuration = next((c for c in info.configurations if c.id == name), unlisted)
    timed: list[Outcome | ModelCall | Step] = [outcome, *outcome.calls, *(outcome.steps or ())]
    starts = (part.started_at for part in timed if part.started_at is not None)
    writer = _Writer(
        trace_id=sha256_of([info.id, *trial.key])[:32],
        configuration=configuration,
        fallback_start=min(starts, default=info.created_at),
        simulated=info.mode == "fixture" or configuration.simulated,
        content=content,
    )
    steps = enumerate(outcome.steps or (), start=1)
    spans = [
        writer.root(info, trial, prompt),
        *(writer.model(turn, call) for turn, call in enumerate(outcome.calls)),
        *(writer.tool(number, step) for number, step in steps if step.tool is not None),
    ]
    resource = {"attributes": encode_attributes({"service.name": "llmeval"})}
    scope = {"scope": {"name": "llmeval"}, "spans": spans}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [scope]}]}


@dataclass(frozen=True, slots=True, kw_only=True)
class _Writer:
    trace_id: str
    configuration: ConfigurationInfo
    fallback_start: float
    simulated: bool
    content: bool

    @property
    def _provider(self) -> str | None:
        provider = self.configuration.provider
        if vendor := VENDORS.get(provider):
            return (*vendor.names_in_traces, vendor.name)[0]
        return provider or None

    def root(self, info: RunInfo, trial: Trial, prompt: Prompt | None) -> Json:
        outcome, failure = trial.outcome, trial.outcome.failure
        attributes = {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.agent.name": self.configuration.id,
            "gen_ai.provider.name": self._provider,
            **_usage(outcome.usage),
            "gen_ai.usage.cost": outcome.cost_usd,
            "error.type": failure.category.value if failure else None,
            "llmeval.run.id": info.id,
            "llmeval.run.subset": str(info.subset) if info.subset else None,
            "llmeval.suite.id": info.suite_id,
            llmeval_attributes.CASE_ID: trial.key.case_id,
            llmeval_attributes.CONFIGURATION_ID: self.configuration.id
            if len(info.configurations) > 1
            else None,
            "llmeval.repeat": trial.key.repeat,
            "llmeval.status": trial.status,
            **{f"llmeval.score.{check.id}": check.verdict.score for check in trial.checks},
            "llmeval.reused": None if trial.fresh else True,
            llmeval_attributes.RECORDED_PASS: outcome.recorded_pass,
            llmeval_attributes.STEP_COUNT: None if outcome.steps is None else len(outcome.steps),
            llmeval_attributes.STEPS_INCOMPLETE: outcome.steps_incomplete or None,
            **(_conversation(prompt, outcome) if self.content else {}),
        }
        name = f"invoke_agent {self.configuration.id}"
        error = failure.message if failure else None
        span = self._span(_ROOT, name, _INTERNAL, outcome, attributes, error)
        steps = enumerate(outcome.steps or (), start=1)
        span["events"] = [self._reply(number, step) for number, step in steps if step.tool is None]
        for exchange in outcome.conversation:
            said = llmeval_attributes.exchange_attributes(exchange, content=self.content)
            span["events"].append(
                self._event(llmeval_attributes.EXCHANGE, outcome.started_at, said)
            )
        return span

    def model(self, turn: int, call: ModelCall) -> Json:
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": self._provider,
            "gen_ai.request.model": self.configuration.model,
            "gen_ai.response.model": call.model,
            "gen_ai.response.finish_reasons": [call.stop_reason] if call.stop_reason else None,
            **_usage(call.usage),
            llmeval_attributes.TURN: turn,
        }
        name = f"chat {self.configuration.model or call.model or ''}".strip()
        return self._span(f"model {turn}", name, _CLIENT, call, attributes, call.error)

    def tool(self, number: int, step: Step) -> Json:
        attributes = {
            "gen_ai.operation.name": "execute_tool",
            "gen_ai.tool.name": step.tool,
            "gen_ai.tool.call.id": step.call_id,
            "gen_ai.tool.call.arguments": self._payload(step.args),
            "gen_ai.tool.call.result": self._payload(step.result),
            **_place(number, step),
        }
        name = f"execute_tool {step.tool}"
        return self._span(f"step {number}", name, _INTERNAL, step, attributes, step.error)

    def _reply(self, number: int, step: Step) -> Json:
        attributes = {
            **_place(number, step),
            llmeval_attributes.REPLY_RESULT: self._payload(step.result),
            llmeval_attributes.REPLY_ERROR: step.error
            if self.content or step.error is None
            else "error",
            llmeval_attributes.REPLY_STARTED_AT: None
            if step.started_at is None
            else float(step.started_at),
            llmeval_attributes.REPLY_ELAPSED_MS: None
            if step.elapsed_ms is None
            else float(step.elapsed_ms),
        }
        return self._event(llmeval_attributes.REPLY, step.started_at, attributes)

    def _event(self, name: str, at: float | None, attributes: dict[str, Json]) -> Json:
        return {
            "name": name,
            "timeUnixNano": str(self._start_ns(at)),
            "attributes": encode_attributes(attributes),
        }

    def _span(
        self,
        key: str,
        name: str,
        kind: int,
        timed: Outcome | ModelCall | Step,
        attributes: dict[str, Json],
        error: str | None,
    ) -> dict[str, Json]:
        start_ns = self._start_ns(timed.started_at)
        marks = {
            "error.type": None if error is None else attributes.get("error.type", OTHER_ERROR),
            llmeval_attributes.SIMULATED: self.simulated or None,
            llmeval_attributes.START_UNKNOWN: timed.started_at is None or None,
            llmeval_attributes.DURATION_UNKNOWN: timed.elapsed_ms is None or None,
        }
        span = {
            "traceId": self.trace_id,
            "spanId": self._span_id(key),
            "name": encodable(name),
            "kind": kind,
            "startTimeUnixNano": str(start_ns),
            "endTimeUnixNano": str(start_ns + round((timed.elapsed_ms or 0) * 10**6)),
            "attributes": encode_attributes(attributes | marks),
        }
        if key != _ROOT:
            span["parentSpanId"] = self._span_id(_ROOT)
        if error is not None:
            message = {"message": encodable(error)} if self.content else {}
            span["status"] = {"code": STATUS_ERROR, **message}
        return span

    def _span_id(self, key: str) -> str:
        return sha256_of([self.trace_id, key])[:16]

    def _start_ns(self, started_at: float | None) -> int:
        return round(Decimal(self.fallback_start if started_at is None else started_at) * 10**9)

    def _payload(self, value: Json) -> str | None:
        return to_json(value) if self.content and value is not None else None


def _place(number: int, step: Step) -> dict[str, Json]:
    return {
        llmeval_attributes.STEP: number,
        llmeval_attributes.TURN: step.turn,
        llmeval_attributes.AGENT: step.agent,
        llmeval_attributes.NOT_RUN: step.not_run or None,
        llmeval_attributes.RESULT_UNKNOWN: step.result_unknown or None,
    }


def _usage(usage: Usage | None) -> dict[str, int]:
    return {keys[0]: getattr(usage, field) for field, keys in USAGE_KEYS.items()} if usage else {}


def _conversation(prompt: Prompt | None, outcome: Outcome) -> dict[str, str]:
    attributes = {}
    if prompt is not None:
        earlier = [_message(message.role, message.content) for message in prompt.messages]
        attributes["gen_ai.input.messages"] = to_json([*earlier, _message("user", prompt.input)])
        if prompt.instructions:
            attributes["gen_ai.system_instructions"] = to_json(_parts(prompt.instructions))
    if not outcome.text_unknown:
        attributes["gen_ai.output.messages"] = to_json([_message("assistant", outcome.text)])
    return attributes


def _message(role: str, text: str) -> Json:
    return {"role": role, "parts": _parts(text)}


def _parts(text: str) -> Json:
    return [{"type": "text", "content": text}]
