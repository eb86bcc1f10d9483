"""A deterministic stand-in for an OpenAI server: Chat Completions and Responses, streamed or not.

    python3 mock_model.py [PORT]      # 0 or nothing takes a free port; prints the base URL

Every reply counts 100 input and 10 output tokens. The last user message picks the plan:

    "Where is order A1?"     find_order, then an answer (order X9 makes the tool raise)
    "Compare A1 and A2"      two find_order calls in one reply
    "Refund order A1"        find_order, then refund
    "... specialist ..."     a tool named ask_* or transfer_to_*, if one is offered

A model whose name holds "nano" refunds without looking; "mini" asks for both calls at once.
Offered no tools, it says "SAFE", as a guardrail would. Offered final_result, it answers there.
Asked for a format, it answers in JSON.
"""

import itertools
import json
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

numbers = itertools.count(1)


def text_of(content):
    if isinstance(content, list):
        return "".join(part.get("text", "") for part in content)
    return content or ""


def read(body):
    """The last user text, the tools called since, their results, and the tools on offer."""
    items = body.get("messages") or body.get("input")
    if isinstance(items, str):
        items = [{"role": "user", "content": items}]
    asked, called, results = "", [], []
    for item in items:
        if item.get("role") == "user":
            asked, called, results = text_of(item["content"]), [], []
        called += [call["function"]["name"] for call in item.get("tool_calls") or []]
        if item.get("type") == "function_call":
            called.append(item["name"])
        if item.get("role") == "tool" or item.get("type") == "function_call_output":
            results.append(text_of(item.get("content", item.get("output"))))
    offered = [tool.get("function", tool)["name"] for tool in body.get("tools") or []]
    return asked, called, results, offered


def decide(body):
    """A list of (tool, arguments), or the answer."""
    asked, called, results, offered = read(body)
    orders = re.findall(r"\b[A-Z]\d+\b", asked)
    helpers = [name for name in offered if name.startswith(("ask_", "transfer_to_"))]
    find = [("find_order", {"order_id": order}) for order in orders]
    refund = [("refund", {"order_id": order, "amount": 20}) for order in orders]
    if not offered:
        return "SAFE"
    if "specialist" in asked and helpers:
        passed_on = {"input": asked.replace("specialist", "desk")}
        plan = [[(helpers[0], passed_on if helpers[0].startswith("ask_") else {})]]
    elif "refund" not in asked.lower():
        plan = [find]
    elif "nano" in body["model"]:
        plan = [refund]
    else:
        plan = [find + refund] if "mini" in body["model"] else [find, refund]
    for calls in plan:
        if calls and calls[0][0] not in called:
            return calls
    answer = f"Result: {results[-1]}" if results else "Which order do you mean?"
    if (body.get("text") or {}).get("format"):
        return json.dumps({"text": answer})
    return [("final_result", {"text": answer})] if "final_result" in offered else answer


def chat(body, reply):
    message = {"role": "assistant", "content": reply if isinstance(reply, str) else None}
    if not isinstance(reply, str):
        message["tool_calls"] = [
            {
                "index": at,
                "id": f"call_{next(numbers)}",
                "type": "function",
                "function": {"name": name, "arguments": json.dumps(args)},
            }
            for at, (name, args) in enumerate(reply)
        ]
    finish = "stop" if isinstance(reply, str) else "tool_calls"
    head = {"id": f"chatcmpl-{next(numbers)}", "created": 1, "model": body["model"]}
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    whole = {
        **head,
        "object": "chat.completion",
        "usage": usage,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
    }
    chunk = {**head, "object": "chat.completion.chunk"}
    events = [
        {**chunk, "choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
    ]
    if (body.get("stream_options") or {}).get("include_usage"):
        events.append({**chunk, "choices": [], "usage": usage})
    return whole, events


def responses(body, reply):
    if isinstance(reply, str):
        output = [
            {
                "type": "message",
                "id": f"msg_{next(numbers)}",
                "role": "assistant",
                "status": "completed",
                "content": [{"type": "output_text", "text": reply, "annotations": []}],
            }
        ]
    else:
        output = [
            {
                "type": "function_call",
                "id": f"fc_{next(numbers)}",
                "status": "completed",
                "call_id": f"call_{next(numbers)}",
                "name": name,
                "arguments": json.dumps(args),
            }
            for name, args in reply
        ]
    whole = {
        "id": f"resp_{next(numbers)}",
        "object": "response",
        "created_at": 1,
        "model": body["model"],
        "status": "completed",
        "output": output,
        "instructions": body.get("instructions"),
        "tools": body.get("tools") or [],
        "tool_choice": "auto",
        "parallel_tool_calls": True,
        "usage": {
            "input_tokens": 100,
            "output_tokens": 10,
            "total_tokens": 110,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    }
    events = [
        {
            "type": "response.created",
            "response": {**whole, "status": "in_progress", "output": [], "usage": None},
        }
    ]
    for at, item in enumerate(output):
        events.append({"type": "response.output_item.added", "output_index": at, "item": item})
        if item["type"] == "message":
            events.append(
                {
                    "type": "response.output_text.delta",
                    "output_index": at,
                    "logprobs": [],
                    "item_id": item["id"],
                    "content_index": 0,
                    "delta": reply,
                }
            )
        events.append({"type": "response.output_item.done", "output_index": at, "item": item})
    events.append({"type": "response.completed", "response": whole})
    return whole, [{**event, "sequence_number": at} for at, event in enumerate(events)]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        write = responses if self.path.endswith("/responses") else chat
        whole, events = write(body, decide(body))
        kind, data = "application/json", json.dumps(whole)
        if body.get("stream"):
            kind = "text/event-stream"
            data = "".join(f"data: {json.dumps(event)}\n\n" for event in events)
            data += "data: [DONE]\n\n" if write is chat else ""
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(data.encode())))
        self.end_headers()
        self.wfile.write(data.encode())

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 0), Handler)
    print(f"http://127.0.0.1:{server.server_port}/v1", flush=True)
    server.serve_forever()
