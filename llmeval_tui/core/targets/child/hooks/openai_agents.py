"""The OpenAI Agents SDK: a trace processor, beside the user's own."""

# mypy: disable-error-code="import-not-found, misc"

import functools
from dataclasses import dataclass
from typing import Any

from agents import TracingProcessor
from agents.mcp.util import MCPUtil
from agents.tracing import get_current_span, get_trace_provider

from llmeval_tui.core.targets.child.hooks.recorder import SeenCall, SeenStep, harmless, recorder

_MODEL_SPANS = ("response", "generation")
_SEES_MCP_RESULTS = "_extract_custom_data"
"""No span tells that an MCP tool's result has `isError`. This method is given each result."""


def install() -> None:
    _UsersTracing(get_trace_provider(), processor := _Processor())
    if not (extract := getattr(MCPUtil, _SEES_MCP_RESULTS, None)):
        return

    @functools.wraps(extract)
    def note_and_extract(**keywords: Any) -> Any:
        processor.on_mcp_result(keywords.get("result"))
        return extract(**keywords)

    setattr(MCPUtil, _SEES_MCP_RESULTS, staticmethod(note_and_extract))


class _UsersTracing:
    """Keeps tracing on for our processor, while the user's get spans only when they would have."""

    def __init__(self, provider: Any, ours: "_Processor") -> None:
        self._ours = ours
        self._theirs = list(provider.get_processors())
        self._disabled = provider.is_disabled()
        self._set_processors, self._create_trace = provider.set_processors, provider.create_trace
        provider.set_disabled(False)
        provider.set_disabled = self.set_disabled
        provider.set_processors = self.set_processors
        provider.register_processor = lambda added: self.set_processors([*self._theirs, added])
        provider.remove_processor = lambda gone: self.set_processors(
            [each for each in self._theirs if each is not gone]
        )
        provider.create_trace = self.create_trace
        self.set_processors(self._theirs)

    def set_disabled(self, disabled: bool) -> None:
        self._disabled = disabled
        self.set_processors(self._theirs)

    def set_processors(self, processors: list[Any]) -> None:
        self._theirs = [each for each in processors if each is not self._ours]
        self._set_processors([self._ours, *(() if self._disabled else self._theirs)])

    def create_trace(self, *args: Any, **keywords: Any) -> Any:
        if keywords.get("disabled"):  # `RunConfig(tracing_disabled=True)` makes no span at all.
            recorder.missed_something()
        return self._create_trace(*args, **keywords)


@dataclass
class _Place:
    """Where in the agent a span is. All spans of one agent's run share one."""

    agent: str | None = None
    inner: bool = False
    asked: tuple[SeenStep, ...] = ()
    model_spans: int = 0


class _Processor(TracingProcessor):
    def __init__(self) -> None:
        self._places: dict[str | None, _Place] = {}
        self._calls: dict[str, SeenCall] = {}
        self._call_ids: dict[str, str] = {}
        self._steps: dict[str, SeenStep] = {}
        self._mcp_errors: dict[str, str] = {}

    def _nothing(self, *_: Any, **__: Any) -> None:
        pass

    on_trace_start = on_trace_end = shutdown = force_flush = _nothing

    @harmless
    def on_span_start(self, span: Any) -> None:
        data, place = span.span_data, self._places.get(span.parent_id) or _Place()
        if data.type == "agent":
            place = _Place(data.name, place.inner)
        elif data.type in ("function", "guardrail"):
            place = _Place(place.agent, inner=True)
        elif data.type in _MODEL_SPANS:
            place.model_spans += 1
            self._calls[span.span_id] = recorder.model_started(place.agent, inner=place.inner)
        self._places[span.span_id] = place

    @harmless
    def on_model_call_end(self, span: Any, usage: Any) -> None:
        place = self._places[span.span_id]
        if not place.model_spans:  # A model class of the user's own, which traces nothing.
            recorder.missed_something()
        place.model_spans = 0

    def on_function_tool_call_id(self, span: Any, call_id: str) -> None:
        self._call_ids[span.span_id] = call_id

    @harmless
    def on_local_tool_start(self, _: Any) -> None:
        """A function's span also covers approval and guardrails. This says that it really runs."""
        span = get_current_span()
        if span.span_data.type == "function":
            self._steps[span.span_id] = self._started(span)

    @harmless
    def on_mcp_result(self, result: Any) -> None:
        if result.model_dump(by_alias=True).get("isError"):
            said = "\n".join(getattr(block, "text", "") for block in result.content)
            self._mcp_errors[get_current_span().span_id] = said or "failed"

    @harmless
    def on_span_end(self, span: Any) -> None:
        kind = span.span_data.type
        if kind in _MODEL_SPANS:
            self._model_ended(span)
        elif kind == "function":
            self._function_ended(span)
        elif kind == "handoff":
            self._handed_off(span)
        elif kind == "agent":
            recorder.offered(span.span_data.tools or ())

    def _started(self, span: Any) -> SeenStep:
        data, agent = span.span_data, self._places[span.span_id].agent
        call_id = self._call_ids.get(span.span_id)
        return recorder.tool_started(data.name, data.input or None, call_id, agent)

    def _function_ended(self, span: Any) -> None:
        output, step = span.span_data.output, self._steps.pop(span.span_id, None)
        if span.span_data.mcp_data and not hasattr(MCPUtil, _SEES_MCP_RESULTS):
            recorder.missed_something()
        if not step and span.span_id in self._call_ids:
            recorder.tool_held(self._started(span), output)
        elif error := self._mcp_errors.pop(span.span_id, None):
            recorder.tool_ended(step or self._started(span), error=error)
        elif span.error:
            # The span hides the exception's text unless the model is told it too.
            told = output or (span.error["data"] or {}).get("error") or span.error["message"]
            recorder.tool_ended(step or self._started(span), error=str(told))
        else:
            recorder.tool_ended(step or self._started(span), output)

    def _handed_off(self, span: Any) -> None:
        # The span does not name its call. A reply's functions run first, so it is the first left.
        left = [s for s in self._places[span.span_id].asked if s.not_run and s.result is None]
        if not left:
            recorder.missed_something()
        elif span.span_data.to_agent:
            recorder.tool_answered(left[0].call_id, span.span_data.to_agent)
        else:
            recorder.tool_answered(left[0].call_id, None, "The hand-off failed.")

    def _model_ended(self, span: Any) -> None:
        data, call = span.span_data, self._calls.pop(span.span_id)
        call.usage = data.usage
        if data.type == "response":
            reply = data.response.model_dump() if data.response else None
            call.model = reply and reply["model"]
        else:
            reply, call.model = data.output[0] if data.output else None, data.model
        # Through LiteLLM a model is named as `anthropic/claude-sonnet-4-5`.
        call.provider = (call.model or "").rpartition("/")[0] or "openai"
        if reply:
            asked, hosted, text = _read(reply)
            self._places[span.span_id].asked = tuple(asked)
            recorder.model_ended(call, asked, text, hosted)
        elif span.error:
            detail = (span.error["data"] or {}).get("error")
            recorder.model_failed(call, str(detail or span.error["message"]))
        elif call.usage:  # `trace_include_sensitive_data` is off.
            call.inner = True
            recorder.model_ended(call, [], None)
            recorder.missed_something()


def _read(reply: dict[str, Any]) -> tuple[list[SeenStep], list[SeenStep], str | None]:
    """The calls asked for, those the provider ran, and the text, of a response or a message."""
    if "output" not in reply:
        calls = reply.get("tool_calls") or ()
        asked = [
            SeenStep(c["function"]["name"], c["function"]["arguments"], c["id"]) for c in calls
        ]
        return asked, [], reply.get("content")
    asked, hosted, text = [], [], ""
    for item in reply["output"]:
        kind = item["type"]
        name = item.get("name") or kind.removesuffix("_call")
        args = item.get("arguments") or item.get("action") or item.get("input")
        if kind == "message":
            text += "".join(part.get("text") or "" for part in item["content"])
        elif item.get("call_id") and kind.endswith("_call"):
            asked.append(SeenStep(name, args, item["call_id"]))
        elif kind == "mcp_approval_request":
            asked.append(SeenStep(name, args, item["id"]))
        elif kind.endswith("_call"):
            error = item.get("error") or ("failed" if item.get("status") == "failed" else None)
            hosted.append(SeenStep(name, args, item.get("id"), item.get("output"), error))
    return asked, hosted, text
