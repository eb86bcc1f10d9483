"""A trace as Jaeger's interface downloads it, and as its query API gives it."""

from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.traces.otlp import Span, overwrites, status_of
from llmeval_tui.core.traces.platforms.common import nanoseconds, parent_id, span_id


def trace_spans(trace: Json) -> list[Span]:
    processes = trace.get("processes") or {}
    resources = {
        name: {"service.name": process.get("serviceName"), **_tags(process.get("tags"))}
        for name, process in processes.items()
    }
    return [_span(raw, resources.get(raw.get("processID"), {})) for raw in trace["spans"]]


def _span(raw: Json, resource: dict[str, Json]) -> Span:
    tags = _tags(raw.get("tags"))
    logs = (_tags(log.get("fields")) for log in raw.get("logs") or ())
    events = tuple((str(fields.get("event")), fields) for fields in logs)
    error, in_doubt = status_of(None, tags.get("otel.status_description"), tags, events)
    references = [each for each in raw.get("references") or () if each["traceID"] == raw["traceID"]]
    parent: Json = min(references, key=lambda ref: ref.get("refType") != "CHILD_OF", default={})
    lost = overwrites(raw.get("tags"), tags)
    start_us = int(raw["startTime"])
    return Span(
        trace_id=span_id(raw["traceID"]),
        id=span_id(raw["spanID"]),
        parent_id=parent_id(parent.get("spanID")),
        parent_is_remote=tags.get("span.kind") == "server" or None,
        name=str(raw.get("operationName") or ""),
        start_ns=nanoseconds(start_us),
        end_ns=nanoseconds(start_us + int(raw["duration"])),
        attributes=tags,
        events=events,
        error=error,
        in_doubt=in_doubt or lost,
        dropped_attributes=lost or bool(tags.get("otel.dropped_attributes_count")),
        resource=resource,
    )


def _tags(tags: Json) -> dict[str, Json]:
    return {str(tag["key"]): tag.get("value") for tag in tags or ()}
