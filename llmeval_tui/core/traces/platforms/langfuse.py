"""A trace with its observations, or one observation, as Langfuse's interface and API give them."""

from dataclasses import replace

from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.traces.chat.envelopes import plain_message
from llmeval_tui.core.traces.otlp import Span
from llmeval_tui.core.traces.platforms.common import as_attributes, nanoseconds, parent_id, span_id
from llmeval_tui.core.traces.trace import Unreadable
from llmeval_tui.core.traces.values import as_object, first, parsed, snake_case

_KINDS = {"GENERATION": "LLM", "SPAN": "CHAIN", "EVENT": "CHAIN"}
"""The other types have OpenInference's names."""
_LABELS = ("sessionId", "userId", "release", "version", "environment")


def trace_spans(record: Json) -> list[Span]:
    """The trace is a span too: it holds the input and output, and may be the only root."""
    trace = _fields(record.get("trace") or record)
    observations = record["observations"]
    if any(isinstance(each, str) for each in observations):
        raise Unreadable(
            "this is a Langfuse trace with only the ids of its observations",
            "Download the trace itself, or export the observations.",
        )
    spans = list(map(_span, observations))
    tops = [span for span in spans if span.parent_id is None]
    inherited = tops[0].attributes if len(tops) == 1 else {}
    content = {
        key: inherited.get(key) if (value := _decoded(trace.get(name))) is None else value
        for name, key in (("input", "input.value"), ("output", "output.value"))
    }
    trace_id = span_id(trace["id"])
    root = Span(
        trace_id=trace_id,
        id=f"trace {trace_id}",
        parent_id=None,
        name="",
        start_ns=min((span.start_ns for span in spans), default=0),
        end_ns=max((span.end_ns for span in spans), default=0),
        attributes=as_attributes({"openinference.span.kind": "CHAIN", **content}),
        error=tops[0].error if len(tops) == 1 else None,
        resource=_labels(trace),
    )
    return [root, *(replace(span, parent_id=span.parent_id or root.id) for span in spans)]


def observation_spans(observation: Json) -> list[Span]:
    return [_span(observation)]


def _span(observation: Json) -> Span:
    fields = _fields(observation)
    given, output = _decoded(fields.get("input")), _decoded(fields.get("output"))
    kind = _KINDS.get(fields["type"], fields["type"])
    attributes = {"input.value": given, "output.value": output}
    if kind == "LLM":
        attributes |= _model(fields, given, output)
    elif kind == "TOOL" or _is_tool_message(output):
        # Before Langfuse had a type for tools, LangChain's showed only by what they return.
        kind = "TOOL"
        attributes["tool.name"] = str(fields.get("name") or "").removeprefix("execute_tool ")
    # What came in as OpenTelemetry keeps its own attributes, which are the more exact.
    original = as_object(as_object(fields.get("metadata")).get("attributes"))
    failed = fields.get("level") == "ERROR"
    return Span(
        trace_id=span_id(fields["trace_id"]),
        id=span_id(fields["id"]),
        parent_id=parent_id(fields.get("parent_observation_id")),
        name=str(fields.get("name") or ""),
        start_ns=nanoseconds(fields["start_time"]),
        end_ns=nanoseconds(fields.get("end_time")),
        attributes=as_attributes({"openinference.span.kind": kind, **attributes, **original}),
        error=str(fields.get("status_message") or "error") if failed else None,
        in_doubt=not fields.get("end_time") and fields["type"] != "EVENT",
        resource=_labels(fields),
    )


def _model(fields: dict[str, Json], given: Json, output: Json) -> dict[str, Json]:
    attributes = {
        "llm.model_name": first(fields, "model", "provided_model_name"),
        "llm.cost.total": as_object(fields.get("cost_details")).get("total")
        or first(fields, "calculated_total_cost", "total_cost")
        or None,
        **_usage(as_object(fields.get("usage_details") or fields.get("usage"))),
    }
    if isinstance(output, str):
        attributes["output.mime_type"] = "text/plain"
    if isinstance(given, list):
        # LangChain's handler lists the offered tools among the messages.
        offered = [item["content"] for item in given if _is_tool_definition(item)]
        attributes["input.value"] = [item for item in given if not _is_tool_definition(item)]
        attributes["gen_ai.tool.definitions"] = offered or None
    else:
        attributes["gen_ai.tool.definitions"] = as_object(given).get("tools")
    return attributes


def _usage(details: dict[str, Json]) -> dict[str, int]:
    """Langfuse counts each token under one name, so that `input` leaves out the cached ones."""

    def total(*words: str) -> int:
        named = (count for name, count in details.items() if any(word in name for word in words))
        return sum(count for count in named if isinstance(count, int))

    counts = {
        "prompt": total("input"),
        "completion": total("output"),
        "prompt_details.cache_read": total("cache_read", "cached"),
        "prompt_details.cache_write": total("cache_creation", "cache_write"),
        "completion_details.reasoning": total("reasoning"),
    }
    return {f"llm.token_count.{name}": n for name, n in counts.items()} if counts["prompt"] else {}


def _labels(fields: dict[str, Json]) -> dict[str, Json]:
    """What a user may name as a key, as the API and its Python client spell it."""
    metadata = as_object(fields.get("metadata"))
    labels = {
        **as_object(metadata.get("resourceAttributes")),
        **metadata,
        "metadata": metadata or None,
        "session.id": fields.get("session_id"),
        **{
            spelling: fields.get(snake_case(name))
            for name in _LABELS
            for spelling in (name, snake_case(name))
            if fields.get(snake_case(name))
        },
    }
    return {key: value for key, value in labels.items() if value and key != "attributes"}


def _fields(record: Json) -> dict[str, Json]:
    return {snake_case(key): value for key, value in record.items()}


def _decoded(value: Json) -> Json:
    """A download holds inputs and outputs as JSON text, some of them twice over."""
    inner = parsed(value) if isinstance(value, str) and value.startswith('"') else value
    structure = parsed(inner)
    return structure if isinstance(structure, dict | list) else inner


def _is_tool_message(output: Json) -> bool:
    return isinstance(output, dict) and plain_message(output).get("role") == "tool"


def _is_tool_definition(item: Json) -> bool:
    match item:
        case {"role": "tool", "content": {"function": _} | {"input_schema": _}}:
            return "tool_call_id" not in item
    return False
