"""Telling by its shape whose export a record is."""

from collections.abc import Callable

from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.traces.otlp import Span, decode_spans
from llmeval_tui.core.traces.platforms import jaeger, langfuse, langsmith, phoenix
from llmeval_tui.core.traces.trace import Unreadable

_OTLP_KEYS = {"resourceSpans", "resourceLogs", "resourceMetrics"}


def spans_in(record: Json) -> list[Span] | None:
    """None if it is no export of spans, and so may be a transcript."""
    match record:
        case dict() if record.keys() & _OTLP_KEYS:
            return decode_spans(record)
        case {"batches": list(batches)}:  # Tempo.
            return decode_spans({"resourceSpans": batches})
        case {"trace": {"resourceSpans": _} as inner} | {"result": {"resourceSpans": _} as inner}:
            return decode_spans(inner)  # The newer APIs of Tempo and of Jaeger.
        case {"traceID": _, "spans": list()}:
            return _adapted("Jaeger", jaeger.trace_spans, record)
        case {"trace": dict(), "observations": list()} | {"timestamp": _, "observations": list()}:
            return _adapted("Langfuse", langfuse.trace_spans, record)
        case {"traceId": _, "type": _, "startTime": _} | {
            "trace_id": _,
            "type": _,
            "start_time": _,
        }:
            return _adapted("Langfuse", langfuse.observation_spans, record)
        case {"run_type": _, "start_time": _}:
            return _adapted("LangSmith", langsmith.run_spans, record)
        case {"span_kind": dict()}:
            raise Unreadable(
                "this is a data frame of Phoenix, saved by column",
                'Save it with to_json(path, orient="records", date_unit="ns").',
            )
        case {"span_kind": _, "context": dict()} | {"span_kind": _, "context.trace_id": _}:
            return _adapted("Phoenix", phoenix.row_spans, record)
        case {"data": [_, *_] as page} | {"runs": [_, *_] as page} | ([_, *_] as page):
            return _page(page)
    return None


def _page(records: list[Json]) -> list[Span] | None:
    """An API's answer holds many records. One that is not spans must not vanish among them."""
    spans = spans_in(records[0])
    if spans is None:
        return None
    for number, record in enumerate(records[1:], start=2):
        more = spans_in(record)
        if more is None:
            raise Unreadable(
                f"item {number} of this list is not a span or a trace, as the first is"
            )
        spans += more
    return spans


def _adapted(platform: str, adapt: Callable[[Json], list[Span]], record: Json) -> list[Span]:
    try:
        return adapt(record)
    except KeyError as error:
        problem = f"it has no {error}"
    except (AttributeError, TypeError, ValueError, OverflowError):
        problem = "a field has the wrong type"
    raise Unreadable(
        f"this looks like an export of {platform}, but {problem}", "Export it with every field."
    )
