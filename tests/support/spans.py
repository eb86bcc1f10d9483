"""Builders of OTLP/JSON for tests."""

import json

from llmeval_tui.core.traces.otlp import encode_attributes


def span(number, attributes=None, *, parent=1, trace=1, start=None, end=None, **fields):
    """Span 1 is the root. The others follow one another, in the order of their numbers."""
    start = number if start is None else start
    end = end or (900 if number == 1 else start + 0.5)
    return {
        "traceId": f"{trace:032x}",
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent != number else "",
        "startTimeUnixNano": str(int((trace * 1000 + start) * 10**9)),
        "endTimeUnixNano": str(int((trace * 1000 + end) * 10**9)),
        "attributes": encode_attributes(attributes or {}),
        **fields,
    }


def agent(number=1, attributes=None, **fields):
    return span(number, {"gen_ai.operation.name": "invoke_agent", **(attributes or {})}, **fields)


def chat(number, *parts, finish=None, extra=None, **fields):
    """With no parts, a model call whose content is withheld."""
    output = json.dumps([{"role": "assistant", "parts": parts}]) if parts else None
    attributes = {
        "gen_ai.operation.name": "chat",
        "gen_ai.output.messages": output,
        "gen_ai.response.finish_reasons": [finish] if finish else None,
        "gen_ai.usage.input_tokens": 10,
        "gen_ai.usage.output_tokens": 2,
    }
    return span(number, attributes | (extra or {}), **fields)


def tool(number, name, call_id=None, args=None, extra=None, **fields):
    attributes = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": name,
        "gen_ai.tool.call.id": call_id,
        "gen_ai.tool.call.arguments": None if args is None else json.dumps(args),
    }
    return span(number, attributes | (extra or {}), **fields)


def asks(name, call_id=None, **args):
    return {"type": "tool_call", "id": call_id, "name": name, "arguments": args}


def says(text):
    return {"type": "text", "content": text}


def request(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def write_lines(path, *records):
    """Text is written as it is, and anything else as JSON."""
    lines = (record if isinstance(record, str) else json.dumps(record) for record in records)
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


def tools_of(trace):
    return [step.tool for step in trace.outcome.steps if step.tool]
