"""The OTLP/JSON encoding of spans and their attributes."""

import base64
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.wording import quoted
from llmeval_tui.core.traces.trace import Unreadable

TRACES_PATH = "/v1/traces"
STATUS_ERROR = 2
OTHER_ERROR = "_OTHER"
"""The `error.type` of an error that has no better one."""

_REMOTENESS_KNOWN = 0x100
_PARENT_IS_REMOTE = 0x200
_MAX_NS = 2**63
_TRACE_ID = re.compile(rb'trace_?id"\s*:\s*"([\w-]+)"', re.IGNORECASE)
_SERVER = (2, "2", "SPAN_KIND_SERVER")
_UNSET = ("0", "UNSET", "STATUS_CODE_UNSET")
_OK = ("1", "OK", "STATUS_CODE_OK")
_SCOPES = ("scopeSpans", "instrumentationLibrarySpans")
"""The second is the name before OTLP 0.15, which Tempo still exports."""
_Events = tuple[tuple[str, dict[str, Json]], ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Span:
    trace_id: str
    id: str
    parent_id: str | None
    parent_is_remote: bool | None = None
    """Whether the parent belongs to another process. None if the producer does not say."""
    name: str
    start_ns: int
    end_ns: int
    attributes: dict[str, Json]
    events: _Events = ()
    error: str | None = None
    dropped_attributes: bool = False
    in_doubt: bool = False
    """It has not ended, or it records an exception and no status, so it may have failed."""
    resource: dict[str, Json] = field(default_factory=dict)
    """What describes its process or its whole trace, such as `service.version`."""
    child_ids: tuple[str, ...] = ()
    """Where its producer lists them, which shows whether one was left out of the export."""

    @property
    def started_at(self) -> float | None:
        return self.start_ns / 10**9 if self.start_ns else None

    @property
    def elapsed_ms(self) -> float | None:
        return (self.end_ns - self.start_ns) / 10**6 if 0 < self.start_ns <= self.end_ns else None


def raw_spans(request: Json) -> Iterator[Json]:
    """The spans of an ExportTraceServiceRequest, as they are written."""
    for resource in request.get("resourceSpans") or ():
        yield from _spans_of(resource)


def decode_spans(request: Json) -> list[Span]:
    try:
        spans: list[Span] = []
        for entry in request.get("resourceSpans") or ():
            resource = _attributes((entry.get("resource") or {}).get("attributes"))
            spans += (_span(raw, resource) for raw in _spans_of(entry))
        return spans
    except KeyError as error:
        raise Unreadable(f"invalid OTLP: a span or an attribute has no {error}") from None
    except (AttributeError, TypeError, ValueError, OverflowError, RecursionError):
        raise Unreadable(
            "invalid OTLP: a field has the wrong type",
            "Ids are hex, times are nanoseconds, and attributes are a list of key and value.",
        ) from None


def status_of(
    code: Json, message: Json, attributes: dict[str, Json], events: _Events
) -> tuple[str | None, bool]:
    """A span's error, and whether it is in doubt. A code that we do not know is no success."""
    code = str(code or attributes.get("otel.status_code") or 0).upper()
    exception = dict(events).get("exception")
    kind = attributes.get("error.type")
    if not kind and attributes.get("error") not in (True, "true") and code in (*_UNSET, *_OK):
        return None, exception is not None and code in _UNSET
    named = kind if kind != OTHER_ERROR else None
    return str((exception or {}).get("exception.message") or message or named or "error"), False


def overwrites(pairs: Json, attributes: dict[str, Json]) -> bool:
    """Whether a list of `key` and `value` gives one key two values, of which we keep the last."""
    if not pairs or len(pairs) == len(attributes):
        return False
    return len({(str(pair["key"]), repr(pair.get("value"))) for pair in pairs}) > len(attributes)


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


def _spans_of(resource: Json) -> Iterator[Json]:
    if unknown := [key for key in resource if "span" in key.lower() and key not in _SCOPES]:
        raise Unreadable(f'invalid OTLP: {quoted(unknown[0])} should be "scopeSpans"')
    for key in _SCOPES:
        for scope in resource.get(key) or ():
            yield from scope.get("spans") or ()


def _span(raw: Json, resource: dict[str, Json]) -> Span:
    attributes = _attributes(raw.get("attributes"))
    events = tuple(
        (str(event.get("name")), _attributes(event.get("attributes")))
        for event in raw.get("events") or ()
    )
    parent = raw.get("parentSpanId") or ""
    flags = int(raw.get("flags") or 0)
    serves = raw.get("kind") in _SERVER or None
    status = raw.get("status") or {}
    error, in_doubt = status_of(status.get("code"), status.get("message"), attributes, events)
    lost = overwrites(raw.get("attributes"), attributes)
    return Span(
        trace_id=hex_id(raw["traceId"]),
        id=hex_id(raw["spanId"]),
        parent_id=hex_id(parent) if parent.strip("0") else None,
        parent_is_remote=bool(flags & _PARENT_IS_REMOTE) if flags & _REMOTENESS_KNOWN else serves,
        name=str(raw.get("name") or ""),
        start_ns=_time(raw.get("startTimeUnixNano")),
        end_ns=_time(raw.get("endTimeUnixNano")),
        attributes=attributes,
        events=events,
        error=error,
        in_doubt=in_doubt or lost,
        resource=resource,
        dropped_attributes=lost or int(raw.get("droppedAttributesCount") or 0) > 0,
    )


def _time(value: Json) -> int:
    ns = int(value or 0)
    if not 0 <= ns < _MAX_NS:
        raise ValueError("a time is out of range")
    return ns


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
    if value:
        raise ValueError("a value is of no type that OTLP has")
    return None
