"""Naming a file or a record of a kind that we do not read, so that the advice fits it."""

from pathlib import Path

from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.traces.trace import Unreadable
from llmeval_tui.core.traces.values import snake_case

_AS_JSON = "Export the traces as JSON or JSON Lines instead."
_TO_SERVE = "Send the spans to `llmeval traces serve` with the OTLP/HTTP exporter."
_INSPECT = (
    "an Inspect log",
    'Save its samples as JSON Lines: each is a transcript, with its own "messages".',
)
COMPRESSED = (".gz", ".zst", ".bz2", ".xz", ".zip")
_BY_SUFFIX = {
    ".eval": _INSPECT,
    **dict.fromkeys((".csv", ".tsv", ".xlsx", ".xls"), ("a table", _AS_JSON)),
    **dict.fromkeys((".parquet", ".arrow", ".feather"), ("a Parquet or Arrow table", _AS_JSON)),
    **dict.fromkeys((".db", ".sqlite", ".sqlite3"), ("a database", _AS_JSON)),
    **dict.fromkeys((".pb", ".binpb", ".protobuf"), ("binary protobuf", _TO_SERVE)),
    **dict.fromkeys((".yaml", ".yml"), ("YAML", "Rules go after --checks; traces are JSON.")),
    **dict.fromkeys((".html", ".htm"), ("a web page", _AS_JSON)),
    **dict.fromkeys((*COMPRESSED, ".tar", ".tgz"), ("an archive", "Unpack it first.")),
}
_BY_START = {b"\x1f\x8b": ".gz", b"PK\x03\x04": ".zip", b"PAR1": ".parquet", b"SQLite": ".db"}


def file_advice(path: Path) -> str | None:
    """What a file in which nothing could be read is, and what to do, if it is of a known kind."""
    suffix = path.suffix.lower()
    if suffix not in _BY_SUFFIX and path.is_file():
        with path.open("rb") as file:
            start = file.read(8)
        suffix = next((kind for sign, kind in _BY_START.items() if start.startswith(sign)), "")
    if suffix not in _BY_SUFFIX:
        return None
    kind, fix = _BY_SUFFIX[suffix]
    return f"{path} is {kind}, which cannot be read as traces. {fix}"


def refuse_other_format(record: Json, messages_key: str) -> None:
    """Raises Unreadable for a record that is known to be something else than a transcript."""
    if not isinstance(record, dict) or messages_key.partition(".")[0] in record:
        return
    match record:
        case {"context": {"trace_id": _, "span_id": _}}:
            kind, fix = "the output of OpenTelemetry's console exporter", _TO_SERVE
        case {"resource_spans": _}:
            raise Unreadable(
                'invalid OTLP: "resource_spans" should be "resourceSpans"',
                "OTLP/JSON spells every key in lowerCamelCase.",
            )
        case {"eval": dict(), "version": _}:
            kind, fix = _INSPECT
        case {"run_id": _, "schema": _}:
            kind, fix = "a report of llmeval", "Grade its run again with `llmeval rescore`."
        case {"evalId": _, "results": _}:
            kind, fix = "a file of promptfoo's results", "Give transcripts or spans instead."
        case {"traceId": _, "localEndpoint": _}:
            kind, fix = "a span in Zipkin's format", _TO_SERVE
        case {"traces": [{"traceID": _}, *_]}:
            kind, fix = "a list of Tempo's search results", "Export each trace itself."
        case {"projectId": _, "timestamp": _} | {"project_id": _, "timestamp": _}:
            kind, fix = "a Langfuse trace without its observations", "Export the observations."
        case _ if _has_spans(record):
            kind, fix = "a span or a trace in an unknown format", _TO_SERVE
        case _:
            return
    raise Unreadable(f"this is {kind}, which cannot be graded", fix)


def _has_spans(record: dict[str, Json]) -> bool:
    values = [value for value in record.values() if isinstance(value, list) and value]
    inner = [value[0] for value in values if isinstance(value[0], dict)]
    if any("role" in item for item in inner):
        return False
    keys = {snake_case(key) for item in (record, *inner) for key in item}
    return bool(keys & {"span_id", "spans", "parent_span_id"})
