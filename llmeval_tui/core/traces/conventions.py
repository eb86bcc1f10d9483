"""What a span's attributes mean under GenAI (old and new), OpenInference and OpenLLMetry."""

import re
from typing import Literal

from llmeval_tui.core.model.limits import MAX_TOKENS
from llmeval_tui.core.model.step import ModelCall, Step
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.traces.chat.results import ToolResult, unwrapped_result
from llmeval_tui.core.traces.chat.unread import CALL
from llmeval_tui.core.traces.otlp import Span
from llmeval_tui.core.traces.values import arguments, first, name_of, parsed, snake_case

Kind = Literal["model", "tool", "agent", "guardrail", "other"]

_KIND_KEYS = (
    "gen_ai.operation.name",
    "openinference.span.kind",
    "llm.request.type",
    "traceloop.span.kind",
)
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("chat", "generate_content", "text_completion", "completion", "llm"), "model"),
    **dict.fromkeys(("execute_tool", "tool"), "tool"),
    **dict.fromkeys(("invoke_agent", "invoke_workflow", "agent", "workflow"), "agent"),
    **dict.fromkeys(("guardrail", "evaluator"), "guardrail"),
}
USAGE_KEYS = {
    "input_tokens": (
        "gen_ai.usage.input_tokens",
        "gen_ai.usage.prompt_tokens",
        "llm.token_count.prompt",
    ),
    "output_tokens": (
        "gen_ai.usage.output_tokens",
        "gen_ai.usage.completion_tokens",
        "llm.token_count.completion",
    ),
    "cache_read_tokens": (
        "gen_ai.usage.cache_read.input_tokens",
        "gen_ai.usage.cache_read_input_tokens",
        "llm.token_count.prompt_details.cache_read",
    ),
    "cache_write_tokens": (
        "gen_ai.usage.cache_write.input_tokens",
        "gen_ai.usage.cache_creation.input_tokens",
        "gen_ai.usage.cache_creation_input_tokens",
        "llm.token_count.prompt_details.cache_write",
    ),
    "reasoning_tokens": (
        "gen_ai.usage.reasoning.output_tokens",
        "gen_ai.usage.reasoning_tokens",
        "llm.token_count.completion_details.reasoning",
    ),
}
"""The attributes for each field of `Usage`, the current spelling first."""

_PREFIXES = (
    *("gen_ai.", "llm.", "openinference.", "traceloop.", "tool."),
    # We do not read these, but a run that they describe must not be left out as if it were none.
    *("ai.model.", "ai.operationId", "langfuse.", "langsmith.", "mlflow."),
)
_ARGUMENT_KEYS = ("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "input.value")
_RESULT_KEYS = ("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "output.value")
_CALL_KIND = re.compile(r"\b(tool|function)\b|^tools/call$|_(tool|function)$", re.IGNORECASE)
_DESCRIBES_OTHER_SPANS = ("llm.", "gen_ai.prompt.", "gen_ai.completion.", "metadata.")


def is_gen_ai(span: Span) -> bool:
    return any(key.startswith(_PREFIXES) for key in span.attributes) or may_be_call(span)


def may_be_call(span: Span) -> bool:
    """Whether a span of no kind that we know speaks of a tool call, in another convention."""
    attributes = span.attributes
    kinds = (value for key, value in attributes.items() if key.endswith((".kind", ".type")))
    declared = (*kinds, *map(attributes.get, ("gen_ai.operation.name", "mcp.method.name")))
    names = [span.name, *(k for k in attributes if not k.startswith(_DESCRIBES_OTHER_SPANS))]
    return any(isinstance(kind, str) and _CALL_KIND.search(kind) for kind in declared) or any(
        CALL.search(snake_case(name)) for name in names
    )


def kind_of(span: Span) -> Kind:
    attributes = span.attributes
    declared = [str(attributes[key]).strip().lower() for key in _KIND_KEYS if key in attributes]
    if kind := next((_KINDS[word] for word in declared if word in _KINDS), None):
        return kind
    # Operations still get renamed, and a call under a new name must not vanish.
    names_tool = "gen_ai.tool.name" in attributes or "tool.name" in attributes
    if names_tool or span.name.startswith("execute_tool "):
        return "tool"
    names_model = "gen_ai.request.model" in attributes or "llm.model_name" in attributes
    answers = "gen_ai.output.messages" in attributes and "gen_ai.usage.output_tokens" in attributes
    if answers or (names_model and not declared):
        return "model"
    return "other"


def agent_name(span: Span) -> str | None:
    """Of an agent's span."""
    named = first(span.attributes, "gen_ai.agent.name", "agent.name", "traceloop.entity.name")
    return name_of(named) or name_of(span.name.removeprefix("invoke_agent"))


def tool_step(span: Span) -> Step:
    """Its `tool` is None if the span withholds the name."""
    attributes = span.attributes
    name = first(attributes, "gen_ai.tool.name", "tool.name", "traceloop.entity.name")
    if name is None and span.name.startswith("execute_tool "):
        name = span.name.removeprefix("execute_tool ")
    args = arguments(first(attributes, *_ARGUMENT_KEYS, "traceloop.entity.input"))
    result = tool_result(span)
    if isinstance(args, dict) and args.keys() == {"args", "kwargs"}:
        # OpenLLMetry records a Python call, in which positional arguments have no names.
        args = None if args["args"] else args["kwargs"]
    return Step(
        tool=name_of(name),
        args=args,
        result=result.value,
        error=span.error or result.error,
        started_at=span.started_at,
        elapsed_ms=span.elapsed_ms,
        call_id=name_of(first(attributes, "gen_ai.tool.call.id", "tool.id")),
    )


def tool_result(span: Span) -> ToolResult:
    return unwrapped_result(
        parsed(first(span.attributes, *_RESULT_KEYS, "traceloop.entity.output"))
    )


def model_call(span: Span, stop_reason: str | None) -> ModelCall:
    attributes = span.attributes
    model = first(attributes, "gen_ai.response.model", "llm.model_name", "gen_ai.request.model")
    return ModelCall(
        model=name_of(model),
        started_at=span.started_at,
        elapsed_ms=span.elapsed_ms,
        usage=usage_of(span),
        stop_reason=stop_reason,
        error=span.error,
    )


def usage_of(span: Span) -> Usage | None:
    counts = {}
    for field, keys in USAGE_KEYS.items():
        count = parsed(first(span.attributes, *keys))
        if isinstance(count, int | float) and 0 <= count <= MAX_TOKENS:
            counts[field] = int(count)
    return Usage(**counts) if {"input_tokens", "output_tokens"} <= counts.keys() else None
