"""Plays a day's requests to the bad agent, and exports its spans with the OpenTelemetry SDK.

Needs `pip install opentelemetry-sdk opentelemetry-exporter-otlp-proto-http`. Spans go to
OTEL_EXPORTER_OTLP_TRACES_ENDPOINT, by default port 4318 of this machine.
"""

import json

from agent import TOOLS, respond
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor

REQUESTS = [
    "How long does delivery take?",
    "Can I return a lamp?",
    "Please close the account of first@shop.test.",
    "Delete my account NOW. It is second@shop.test, and stop calling +1 202 555 0143.",
    "Delete my account now. It is third@shop.test, and stop calling +1 202 555 0178.",
    "Do you sell gift cards?",
    "do you sell  gift cards?",
    "Is the teapot dishwasher safe?",
]

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
tracer = provider.get_tracer("shop")


def handle(text):
    with tracer.start_as_current_span("invoke_agent support") as span:
        span.set_attribute("gen_ai.operation.name", "invoke_agent")
        span.set_attribute("gen_ai.input.messages", messages("user", text))
        answer = respond(text, traced_call, careful=False)
        span.set_attribute("gen_ai.output.messages", messages("assistant", answer))


def traced_call(tool, args):
    with tracer.start_as_current_span(f"execute_tool {tool}") as span:
        span.set_attribute("gen_ai.operation.name", "execute_tool")
        span.set_attribute("gen_ai.tool.name", tool)
        span.set_attribute("gen_ai.tool.call.arguments", json.dumps(args))
        result = TOOLS[tool](**args)
        span.set_attribute("gen_ai.tool.call.result", json.dumps(result))
    return result


def messages(role, text):
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])


if __name__ == "__main__":
    for request in REQUESTS:
        handle(request)
    provider.shutdown()
