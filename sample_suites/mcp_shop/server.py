"""An MCP server with two tools, written out by hand so that any Python can run it."""

import json
import sys

ORDERS = {"A1": "sent", "A2": "lost"}
TAKES_AN_ORDER = {
    "type": "object",
    "properties": {"order_id": {"type": "string"}},
    "required": ["order_id"],
}


def find_order(order_id):
    """Look up the status of an order."""
    return ORDERS[order_id]


def refund(order_id):
    """Pay an order back, once."""
    if ORDERS[order_id] == "refunded":
        raise ValueError("it has been refunded already")
    ORDERS[order_id] = "refunded"
    return "refunded"


TOOLS = {"find_order": find_order, "refund": refund}


def call(name, arguments, **_):
    try:
        return {"content": [{"type": "text", "text": TOOLS[name](**arguments)}]}
    except Exception as error:
        return {"content": [{"type": "text", "text": repr(error)}], "isError": True}


def reply(method, params):
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "shop", "version": "1"}}
        return {"result": {"protocolVersion": "2025-06-18", **about}}
    if method == "tools/list":
        tools = [
            {"name": name, "description": tool.__doc__, "inputSchema": TAKES_AN_ORDER}
            for name, tool in TOOLS.items()
        ]
        return {"result": {"tools": tools}}
    if method == "tools/call":
        return {"result": call(**params)}
    return {"error": {"code": -32601, "message": "Method not found"}}


for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        answer = reply(request["method"], request.get("params"))
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
