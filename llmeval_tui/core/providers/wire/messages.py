"""Anthropic's Messages API."""

from collections import defaultdict
from itertools import groupby

from llmeval_tui.core.model.attachment import Attachment
from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.providers.base import Bill, Reply, Request, ToolCall, ToolResult, Turn
from llmeval_tui.core.providers.wire.base import (
    Fields,
    Wire,
    content_of,
    describe,
    only_set,
    parse_arguments,
    spoken,
    usage_of,
)
from llmeval_tui.core.providers.wire.effort import budget_of, claude_thinking, effort_problems
from llmeval_tui.core.providers.wire.schemas import anthropic_schema
from llmeval_tui.core.providers.wire.stop_reasons import finish_of

DEFAULT_MAX_TOKENS = 8192
"""The API requires a cap."""

_DELTAS = ("text", "thinking", "signature", "partial_json")


def write(request: Request) -> Fields:
    spec = request.spec
    thinking, effort = claude_thinking(spec)
    body = only_set(
        model=spec.model,
        max_tokens=spec.max_output_tokens or DEFAULT_MAX_TOKENS + (budget_of(spec) or 0),
        system=_system(request),
        messages=_messages(request.turns),
        stream=spec.stream or None,
        temperature=spec.temperature,
        tools=[describe(tool, "input_schema") for tool in request.tools] or None,
        thinking=thinking,
    )
    output = only_set(effort=effort)
    if request.response_schema is not None:
        schema = anthropic_schema(request.response_schema)
        output["format"] = {"type": "json_schema", "schema": schema}
    return body | only_set(output_config=output or None)


def _system(request: Request) -> Json:
    if request.instructions and request.spec.cache_mode == "prefix":
        cache = {"type": "ephemeral"}
        return [{"type": "text", "text": request.instructions, "cache_control": cache}]
    return request.instructions or None


def _messages(turns: tuple[Turn, ...]) -> list[Fields]:
    """The results of one turn's calls all go into one user message."""
    messages: list[Fields] = []
    for are_results, group in groupby(spoken(turns), key=lambda turn: isinstance(turn, ToolResult)):
        written = [_written(turn) for turn in group]
        messages += [{"role": "user", "content": written}] if are_results else written
    return messages


def _written(turn: Turn) -> Fields:
    if isinstance(turn, Message):
        return {"role": turn.role, "content": content_of(turn, _part, "text")}
    if isinstance(turn, ToolResult):
        result = {"tool_use_id": turn.call.id, "content": turn.content, "is_error": turn.failed}
        return {"type": "tool_result", **result}
    blocks: list[Fields] = [{"type": "text", "text": turn.text}] if turn.text else []
    for call in turn.tool_calls:
        blocks.append(
            {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}
        )
    return {"role": "assistant", "content": [_sendable(block) for block in turn.echo or blocks]}


def _part(attachment: Attachment) -> Fields:
    source = {"type": "base64", "media_type": attachment.media_type, "data": attachment.base64()}
    return {"type": "document" if attachment.is_pdf else "image", "source": source}


def _sendable(block: Fields) -> Fields:
    """The API takes only an object as a call's input, even where the model wrote none."""
    broken = block["type"] == "tool_use" and not isinstance(block.get("input"), dict)
    return {**block, "input": {}} if broken else block


def read(reply: Fields) -> Reply:
    blocks = reply["content"] or []
    thoughts = [block.get("thinking", "") for block in blocks if block["type"] == "thinking"]
    return Reply(
        text="".join(block["text"] for block in blocks if block["type"] == "text"),
        finish=finish_of(reply.get("stop_reason")),
        tool_calls=tuple(_call(block) for block in blocks if block["type"] == "tool_use"),
        server_calls=tuple(_call(block) for block in blocks if block["type"].endswith("_tool_use")),
        reasoning="\n\n".join(filter(None, thoughts)) or None,
        stop_reason=reply.get("stop_reason"),
        echo=blocks,
    )


def _call(block: Fields) -> ToolCall:
    return ToolCall(block["id"], block["name"], parse_arguments(block.get("input")))


def bill(reply: Fields) -> Bill:
    usage = reply.get("usage") or {}
    counts = {
        "cache_write_1h_tokens": (usage.get("cache_creation") or {}).get(
            "ephemeral_1h_input_tokens"
        ),
        "web_searches": (usage.get("server_tool_use") or {}).get("web_search_requests"),
    }
    terms = {"speed": usage.get("speed")}
    return Bill(_usage(usage), reply.get("model"), terms=terms, counts=counts)


def _usage(usage: Fields) -> Usage | None:
    if usage.get("input_tokens") is None:
        return None
    cache_read = usage.get("cache_read_input_tokens") or 0
    cache_write = usage.get("cache_creation_input_tokens") or 0
    return usage_of(
        usage["input_tokens"] + cache_read + cache_write,
        usage.get("output_tokens"),
        cache_read,
        cache_write,
        (usage.get("output_tokens_details") or {}).get("thinking_tokens"),
    )


class MessagesJoiner:
    def __init__(self) -> None:
        self.ended = False
        self._stopped = False
        self._reply: Fields = {}
        self._blocks: dict[int, Fields] = {}
        self._pieces: defaultdict[tuple[int, str], list[str]] = defaultdict(list)

    def add(self, event: Fields) -> str | None:
        match event.get("type"):
            case "content_block_delta":
                delta = event["delta"]
                names = [name for name in _DELTAS if delta.get(name)]
                for name in names:
                    self._pieces[event["index"], name].append(delta[name])
                return delta.get("text", "") if names else None
            case "content_block_start":
                self._blocks[event["index"]] = event["content_block"]
            case "message_start":
                self._reply = event["message"]
                # At this point the count of output tokens is only a placeholder.
                (self._reply.get("usage") or {}).pop("output_tokens", None)
            case "message_delta":
                counts = only_set(**event.get("usage") or {})
                self._reply |= event["delta"]
                self._reply["usage"] = (self._reply.get("usage") or {}) | counts
            case "message_stop":
                self.ended = self._stopped = True
        return None

    def reply(self) -> Fields | None:
        if not self._stopped:
            return None
        blocks = {index: dict(block) for index, block in self._blocks.items()}
        for (index, name), pieces in self._pieces.items():
            if name == "partial_json":
                blocks[index]["input"] = parse_arguments("".join(pieces))
            else:
                blocks[index][name] = (blocks[index].get(name) or "") + "".join(pieces)
        return {**self._reply, "content": list(blocks.values())}


WIRE = Wire(
    "/v1/messages",
    write,
    read,
    bill,
    MessagesJoiner,
    path_starts=("/v1",),
    headers={"anthropic-version": "2023-06-01"},  # Later versions reject `temperature`.
    key_header="x-api-key",
    problems=effort_problems,
)
