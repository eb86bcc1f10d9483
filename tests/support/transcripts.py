"""Builders of chat transcripts for tests."""

import json

RULES = """\
- {id: confirm-first, kind: called_before, first: confirm, then: delete}
- {id: no-loops, kind: no_loop, max: 2}
"""

SUITE = """\
# Kept by hand.
id: shop
revision: r9  # bumped on each change

configurations:
  - {id: agent, spec: {provider: scripted, replies: [{text: Done.}]}}

cases:
  # The first one.
  - id: hello
    input: Hello  THERE
    checks: [{kind: contains, text: Done}]
"""


def transcript(text, *calls, answer="Done.", **fields):
    """Each call is a tool's name, or (name, arguments, result)."""
    messages = [{"role": "user", "content": text}]
    for number, call in enumerate(calls):
        name, args, result = (call, {}, "ok") if isinstance(call, str) else call
        function = {"name": name, "arguments": json.dumps(args)}
        messages += [
            {"role": "assistant", "tool_calls": [{"id": f"c{number}", "function": function}]},
            {"role": "tool", "tool_call_id": f"c{number}", "content": result},
        ]
    return {"messages": [*messages, {"role": "assistant", "content": answer}], **fields}
