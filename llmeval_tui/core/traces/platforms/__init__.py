"""The exports of tracing platforms, each turned into the spans that OTLP gives."""
