"""An MCP server that starts quickly and does what real ones do wrong.

It lists one tool a page, prints to standard output, and leaves a child running. It adds its
own id and that of a child to the file that PIDS names. Its arguments are further tools' names.
FAULT_SHARE is the share of calls on which it crashes or hangs.
"""

import json
import os
import random
import sys
import time
from pathlib import Path

TOOLS = ["count", "fail", "refuse", "crash", "hang", "data", "write", *sys.argv[1:]]
calls = 0


def text(words, **fields):
    return {"result": {"content": [{"type": "text", "text": str(words)}], **fields}}


def call(name, arguments, **_):
    global calls
    calls += 1
    if random.random() < float(os.environ.get("FAULT_SHARE", 0)):
        name = random.choice(["crash", "hang"])
    if name == "crash":
        sys.exit("out of memory")
    if name == "hang":
        time.sleep(60)
    if name == "write":
        time.sleep(arguments.get("after_s", 0))
        Path(arguments["path"]).write_text(f"call {calls}")
    return {
        "count": text(calls),
        "fail": text("no such order", isError=True),
        "refuse": {"error": {"code": -32602, "message": "bad arguments"}},
        "data": text('{"sent": true}', structuredContent={"sent": True}),
    }.get(name) or text(f"{name} {os.environ.get('GREETING')}")


def reply(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "test", "version": "1"}}
        return {"result": {"protocolVersion": "2025-06-18", **about}}
    if method == "tools/list":
        page = int(params.get("cursor") or 0)
        more = {"nextCursor": str(page + 1)} if page + 1 < len(TOOLS) else {}
        tools = [{"name": TOOLS[page], "inputSchema": {"type": "object"}}]
        return {"result": {"tools": tools, **more}}
    if method == "tools/call":
        return call(**params)
    return {"error": {"code": -32601, "message": "Method not found"}}


if "PIDS" in os.environ:
    child = os.posix_spawnp("sleep", ["sleep", "60"], os.environ)
    with Path(os.environ["PIDS"]).open("a") as pids:
        pids.write(f"{os.getpid()} {child}\n")
print("Listening on stdio.", flush=True)
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        answer = reply(request["method"], request.get("params") or {})
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
