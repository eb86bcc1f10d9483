"""Amazon Bedrock's Converse API."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count, groupby

from llmeval_tui.core.model.attachment import Attachment
from llmeval_tui.core.model.codec import to_json
from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.tool import Tool
from llmeval_tui.core.providers.base import Bill, Reply, Request, ToolCall, ToolResult, Turn
from llmeval_tui.core.providers.wire.base import (
    Fields,
    Wire,
    only_set,
    parse_arguments,
    spoken,
    usage_of,
)
from llmeval_tui.core.providers.wire.effort import budget_of, claude_thinking, effort_problems
from llmeval_tui.core.providers.wire.messages import DEFAULT_MAX_TOKENS
from llmeval_tui.core.providers.wire.schemas import anthropic_schema
from llmeval_tui.core.providers.wire.stop_reasons import finish_of

_TAKES_STATUS = re.compile(r"claude|nova")
_TAKES_SCHEMA = re.compile(r"claude-[a-z]+-(4-[5-9]|[5-9])(?!\d)")
"""Other models refuse a request that has one. A judge's prompt spells out the format too."""


def write(request: Request) -> Fields:
    spec, model = request.spec, request.spec.model or ""
    thinking, effort = claude_thinking(spec) if "claude" in model else (None, spec.reasoning_effort)
    budget = budget_of(spec)
    cap = spec.max_output_tokens or (DEFAULT_MAX_TOKENS + budget if budget else None)
    output = only_set(effort=effort or None)
    if request.response_schema is not None and _TAKES_SCHEMA.search(model):
        schema = {"name": "answer", "schema": to_json(anthropic_schema(request.response_schema))}
        output["textFormat"] = {"type": "json_schema", "structure": {"jsonSchema": schema}}
    documents = count(1)
    return only_set(
        # Roles must alternate, so the results of one turn's calls go into one message.
        messages=[
            {
                "role": role,
                "content": [b for turn in group for b in _blocks(turn, model, documents)],
            }
            for role, group in groupby(spoken(request.turns), key=_role)
        ],
        system=_system(request),
        inferenceConfig=only_set(maxTokens=cap, temperature=spec.temperature) or None,
        toolConfig={"tools": list(map(_tool, request.tools))} if request.tools else None,
        outputConfig=output or None,
        additionalModelRequestFields=only_set(thinking=thinking) or None,
    )


def _system(request: Request) -> list[Fields] | None:
    if not request.instructions:
        return None
    cache = [{"cachePoint": {"type": "default"}}] if request.spec.cache_mode == "prefix" else []
    return [{"text": request.instructions}, *cache]


def _tool(tool: Tool) -> Fields:
    schema = {"json": tool.parameters}
    return {
        "toolSpec": only_set(
            name=tool.name, description=tool.description or None, inputSchema=schema
        )
    }


def _role(turn: Turn) -> str:
    if isinstance(turn, Message):
        return turn.role
    return "user" if isinstance(turn, ToolResult) else "assistant"


def _blocks(turn: Turn, model: str, documents: Iterator[int]) -> list[Fields]:
    if isinstance(turn, Message):
        files = [_file(each, documents) for each in turn.attachments]
        return files if files and not turn.content.strip() else [*files, {"text": turn.content}]
    if isinstance(turn, ToolResult):
        status = "error" if turn.failed and _TAKES_STATUS.search(model) else None
        content = [{"text": turn.content}]
        return [{"toolResult": only_set(toolUseId=turn.call.id, content=content, status=status)}]
    calls = [{"toolUseId": c.id, "name": c.name, "input": c.arguments} for c in turn.tool_calls]
    blocks = turn.echo or [{"text": turn.text}, *({"toolUse": call} for call in calls)]
    # Models write blank text beside a call, and the API refuses to take it back.
    return [_sendable(block) for block in blocks if block.get("text", "-").strip()]


def _file(attachment: Attachment, documents: Iterator[int]) -> Fields:
    fields = {"format": attachment.format, "source": {"bytes": attachment.base64()}}
    if attachment.is_pdf:  # No two in a request may have the same name.
        return {"document": {**fields, "name": f"document {next(documents)}"}}
    return {"image": fields}


def _sendable(block: Fields) -> Fields:
    """The API takes only an object as a call's input, even where the model wrote none."""
    broken = "toolUse" in block and not isinstance(block["toolUse"].get("input"), dict)
    return {"toolUse": {**block["toolUse"], "input": {}}} if broken else block


def read(reply: Fields) -> Reply:
    blocks = reply["output"]["message"]["content"] or []
    uses = [block["toolUse"] for block in blocks if "toolUse" in block]
    thoughts = (block.get("reasoningContent", {}).get("reasoningText", {}) for block in blocks)
    return Reply(
        text="".join(map(_text, blocks)),
        finish=finish_of(reply.get("stopReason")),
        tool_calls=tuple(_call(use) for use in uses if use.get("type") != "server_tool_use"),
        server_calls=tuple(_call(use) for use in uses if use.get("type") == "server_tool_use"),
        reasoning="\n\n".join(filter(None, (each.get("text") for each in thoughts))) or None,
        stop_reason=reply.get("stopReason"),
        echo=blocks,
    )


def _text(block: Fields) -> Json:
    cited = block.get("citationsContent", {}).get("content", ())
    return block.get("text") or "".join(part["text"] for part in cited)


def _call(use: Fields) -> ToolCall:
    return ToolCall(use["toolUseId"], use["name"], parse_arguments(use.get("input")))


def bill(reply: Fields) -> Bill:
    counts = reply.get("usage") or {}
    cached = counts.get("cacheReadInputTokens") or 0, counts.get("cacheWriteInputTokens") or 0
    known = counts.get("inputTokens") is not None
    read = counts["inputTokens"] + sum(cached) if known else None
    for_an_hour = (each for each in counts.get("cacheDetails") or () if each["ttl"] == "1h")
    return Bill(
        usage_of(read, counts.get("outputTokens"), *cached),
        terms={"service_tier": (reply.get("serviceTier") or {}).get("type")},
        counts={"cache_write_1h_tokens": sum(each["inputTokens"] for each in for_an_hour)},
    )


class ConverseJoiner:
    def __init__(self) -> None:
        self.ended = False
        self._reply: Fields = {}
        self._starts: dict[int, Fields] = {}
        self._deltas: defaultdict[int, list[Fields]] = defaultdict(list)

    def add(self, event: Fields) -> str | None:
        [(name, body)] = event.items()
        if name == "contentBlockDelta":
            self._deltas[body["contentBlockIndex"]].append(body["delta"])
            return str(body["delta"].get("text", ""))
        if name == "contentBlockStart":
            self._starts[body["contentBlockIndex"]] = body["start"]
        elif name in ("messageStop", "metadata"):
            self._reply |= body
            self.ended = {"stopReason", "usage"} <= self._reply.keys()
        return None

    def reply(self) -> Fields | None:
        if "stopReason" not in self._reply:
            return None
        indexes = sorted({*self._starts, *self._deltas})
        blocks = [b for n in indexes for b in _joined(self._starts.get(n, {}), self._deltas[n])]
        return self._reply | {"output": {"message": {"content": blocks}}}


def _joined(start: Fields, deltas: list[Fields]) -> Iterator[Fields]:
    """The blocks under one index. Should reasoning, text and a call share it, none is lost."""

    def pieces(name: str) -> list[Json]:
        return [delta[name] for delta in deltas if name in delta]

    if thoughts := pieces("reasoningContent"):
        yield {"reasoningContent": _reasoning(thoughts)}
    if pieces("text"):
        yield {"text": "".join(pieces("text"))}
    if "toolUse" in start:
        arguments = parse_arguments("".join(piece["input"] for piece in pieces("toolUse")))
        yield {"toolUse": {**start["toolUse"], "input": arguments}}
    elif pieces("toolUse"):
        raise LookupError("a tool call has no start")
    if "toolResult" in start:
        content = [part for piece in pieces("toolResult") for part in piece]
        yield {"toolResult": {**start["toolResult"], "content": content}}


def _reasoning(pieces: list[Fields]) -> Fields:
    text, signature, redacted = (
        "".join(piece.get(name) or "" for piece in pieces)
        for name in ("text", "signature", "redactedContent")
    )
    if redacted:
        return {"redactedContent": redacted}
    return {"reasoningText": only_set(text=text, signature=signature or None)}


WIRE = Wire(
    "/model/{model}/converse",
    write,
    read,
    bill,
    ConverseJoiner,
    stream_path="/model/{model}/converse-stream",
    framing="frames",
    problems=effort_problems,
)
