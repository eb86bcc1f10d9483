"""A span as Phoenix's client gives it, or as a row of its data frame is saved in JSON."""

from collections.abc import Iterator

from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.traces.otlp import Span, status_of
from llmeval_tui.core.traces.platforms.common import as_attributes, nanoseconds, parent_id, span_id

_WHOLE_VALUES = (
    *(".value", ".arguments", ".result", ".json_schema", ".parameters"),
    *(".messages", ".definitions", ".system_instructions", ".content"),
)
"""Attributes that are one JSON value. The others nest only because Phoenix split their keys."""


def row_spans(row: Json) -> list[Span]:
    fields = dict(_flattened({key: value for key, value in row.items() if key != "events"}))
    attributes = as_attributes(
        {
            "openinference.span.kind": row["span_kind"],
            **{k.removeprefix("attributes."): v for k, v in fields.items() if "attributes." in k},
        }
    )
    events = tuple(
        (str(event.get("name")), dict(_flattened(event.get("attributes") or {})))
        for event in row.get("events") or ()
    )
    status = fields.get("status_code"), fields.get("status_message")
    error, in_doubt = status_of(*status, attributes, events)
    span = Span(
        trace_id=span_id(fields["context.trace_id"]),
        id=span_id(fields["context.span_id"]),
        parent_id=parent_id(fields.get("parent_id")),
        name=str(fields.get("name") or ""),
        start_ns=nanoseconds(fields["start_time"]),
        end_ns=nanoseconds(fields.get("end_time")),
        attributes=attributes,
        events=events,
        error=error,
        in_doubt=in_doubt or not fields.get("end_time"),
    )
    return [span]


def _flattened(value: Json, key: str = "") -> Iterator[tuple[str, Json]]:
    """With dotted keys, and without the None or NaN of a column that this span does not have."""
    if key.endswith(_WHOLE_VALUES):
        nested: Json = None
    elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
        nested = dict(enumerate(value))
    else:
        nested = value
    if isinstance(nested, dict):
        for name, item in nested.items():
            yield from _flattened(item, f"{key}.{name}" if key else name)
    elif value is not None and value == value:
        yield key, value
