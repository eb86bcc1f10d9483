"""The OTLP/JSON encoding of spans and their attributes."""

import base64
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.traces.trace import Unreadable

TRACES_PATH = "/v1/traces"
STATUS_ERROR = 2

_REMOTENESS_KNOWN = 0x100
_PARENT_IS_REMOTE = 0x200
_MAX_NS = 2**63
_TRACE_ID = re.compile(rb'"traceId"\s*:\s*"([0-9a-fA-F]{32})"')


@dataclass(frozen=True, slots=True, kw_only=True)
class Span:
    trace_id: str
    id: str
    parent_id: str | None
    parent_is_remote: bool | None
    """Whether the parent belongs to another process. None if the producer does not say."""
    name: str
    start_ns: int
    end_ns: int
    attributes: dict[str, Json]
    events: tuple[tuple[str, dict[str, Json]], ...]
    error: str | None
    dropped_attributes: bool

    @property
    def started_at(self) -> float | None:
        return self.start_ns / 10**9 if self.start_ns else None

    @property
    def elapsed_ms(self) -> float | None:
        return (self.end_ns - self.start_ns) / 10**6 if 0 < self.start_ns <= self.end_ns else None


def raw_spans(request: Json) -> Iterator[Json]:
    """The spans of an ExportTraceServiceRequest, as they are written."""
    for resource in request.get("resourceSpans") or ():
        for scope in resource.get("scopeSpans") or ():
            yield from scope.get("spans") or ()


def decode_spans(request: Json) -> list[Span]:
    try:
        return [_span(raw) for raw in raw_spans(request)]
    except KeyError as error:
        raise Unreadable(f"invalid OTLP: a span or an attribute has no {error}") from None
    except (AttributeError, TypeError, ValueError, OverflowError, RecursionError):
        raise Unreadable(
            "invalid OTLP: a field has the wrong type",
            "Ids are hex, times are nanoseconds, and attributes are a list of key and value.",
        ) from None


def trace_ids_in(remains: bytes) -> set[str]:
    """The traces that a broken record can still be seen to mention."""
    return {found.decode().lower() for found in _TRACE_ID.findall(remains)}


def hex_id(text: str) -> str:
    """An id in lower-case hex. Protobuf's own JSON printer writes base64 instead."""
    raw = base64.b64decode(text) if text.endswith("=") else bytes.fromhex(text)
    if not raw:
        raise ValueError("an id is empty")
    return raw.hex()


def encode_attributes(attributes: Mapping[str, Json]) -> list[Json]:
    """Those that are None are left out."""
    return [
        {"key": key, "value": _encode(value)}
        for key, value in attributes.items()
        if value is not None
    ]


def encodable(text: str) -> str:
    """Protobuf refuses half an emoji, and a collector would drop the whole batch for it."""
    return text.encode(errors="replace").decode()


def _encode(value: Json) -> Json:
    match value:
        case bool():
            return {"boolValue": value}
        case int():
            return {"intValue": str(value)}
        case float():
            return {"doubleValue": value}
        case list():
            return {"arrayValue": {"values": [_encode(item) for item in value]}}
        case _:
            return {"stringValue": encodable(value)}


def _span(raw: Json) -> Span:
    attributes = _attributes(raw.get("attributes"))
    events = tuple(
        (str(event.get("name")), _attributes(event.get("attributes")))
        for event in raw.get("events") or ()
    )
    parent = raw.get("parentSpanId") or ""
    flags = int(raw.get("flags") or 0)
    return Span(
        trace_id=hex_id(raw["traceId"]),
        id=hex_id(raw["spanId"]),
        parent_id=hex_id(parent) if parent.strip("0") else None,
        parent_is_remote=bool(flags & _PARENT_IS_REMOTE) if flags & _REMOTENESS_KNOWN else None,
        name=str(raw.get("name") or ""),
        start_ns=_time(raw.get("startTimeUnixNano")),
        end_ns=_time(raw.get("endTimeUnixNano")),
        attributes=attributes,
        events=events,
        error=_error(raw.get("status") or {}, attributes, dict(events).get("exception", {})),
        dropped_attributes=int(raw.get("droppedAttributesCount") or 0) > 0,
    )


def _time(value: Json) -> int:
    ns = int(value or 0)
    if not 0 <= ns < _MAX_NS:
        raise ValueError("a time is out of range")
    return ns


def _error(status: Json, attributes: dict[str, Json], exception: dict[str, Json]) -> str | None:
    kind = attributes.get("error.type")
    if not kind and status.get("code") not in (STATUS_ERROR, "2", "STATUS_CODE_ERROR"):
        return None
    return str(exception.get("exception.message") or status.get("message") or kind or "error")


def _attributes(pairs: Json) -> dict[str, Json]:
    return {str(pair["key"]): _decode(pair.get("value") or {}) for pair in pairs or ()}


def _decode(value: Json) -> Json:
    for kind, content in value.items():
        match kind:
            case "stringValue" | "boolValue" | "bytesValue":
                return content
            case "intValue":
                return int(content)
            case "doubleValue":
                return float(content)
            case "arrayValue":
                return [_decode(item) for item in content.get("values") or ()]
            case "kvlistValue":
                return _attributes(content.get("values"))
    return None
