"""OTLP's binary encoding. Importing this needs the `serve` extra."""

from google.protobuf.json_format import Error, MessageToDict
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTracePartialSuccess,
    ExportTraceServiceRequest,
)

from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.traces.otlp import hex_id, raw_spans
from llmeval_tui.core.traces.trace import Unreadable


def decode_request(body: bytes) -> Json:
    """The request as OTLP/JSON, whose ids are hex where protobuf's printer gives base64."""
    try:
        message = ExportTraceServiceRequest.FromString(body)
        request = MessageToDict(message, use_integers_for_enums=True)
        for span in raw_spans(request):
            for part in (span, *span.get("links", ())):
                for key in part.keys() & {"traceId", "spanId", "parentSpanId"}:
                    part[key] = hex_id(part[key])
    except (DecodeError, Error, ValueError):
        raise Unreadable("the body is not a valid ExportTraceServiceRequest") from None
    return request


def encode_status(message: str) -> bytes:
    """A google.rpc.Status. Its message is field 2, as here, which saves a dependency."""
    return ExportTracePartialSuccess(error_message=message).SerializeToString()
