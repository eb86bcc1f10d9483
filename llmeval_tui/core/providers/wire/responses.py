"""OpenAI's Responses API."""

from collections.abc import Iterator

from llmeval_tui.core.model.attachment import Attachment
from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import sha256_of
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.providers.base import Bill, Reply, Request, ToolCall, ToolResult, Turn
from llmeval_tui.core.providers.faults import reported_error
from llmeval_tui.core.providers.wire.base import (
    Fields,
    Problem,
    Wire,
    arguments_text,
    content_of,
    describe,
    file_fields,
    only_set,
    parse_arguments,
    usage_of,
)
from llmeval_tui.core.providers.wire.schemas import openai_schema
from llmeval_tui.core.providers.wire.stop_reasons import finish_of

_TERMINAL = ("response.completed", "response.incomplete", "response.failed")


def write(request: Request) -> Fields:
    spec = request.spec
    tools = [{"type": "function", **describe(tool), "strict": False} for tool in request.tools]
    body = only_set(
        model=spec.model,
        instructions=request.instructions or None,
        input=[item for turn in request.turns for item in _items(turn)],
        store=False,
        stream=spec.stream or None,
        temperature=spec.temperature,
        max_output_tokens=spec.max_output_tokens or None,
        reasoning={"effort": spec.reasoning_effort} if spec.reasoning_effort else None,
        tools=tools or None,
        include=["reasoning.encrypted_content"] if tools and _may_reason(spec) else None,
        prompt_cache_key=sha256_of(request.instructions) if spec.cache_mode == "prefix" else None,
    )
    if request.response_schema is not None:
        body["text"] = {"format": {"type": "json_schema", **openai_schema(request.response_schema)}}
    return body


def _may_reason(spec: Spec) -> bool:
    """Nothing is stored, so a tool loop must send reasoning back itself. Azure gives it only when
    asked, and models that never reason have refused the question.
    """
    return not (spec.model or "").startswith(("gpt-3", "gpt-4"))


def _items(turn: Turn) -> list[Json]:
    if isinstance(turn, Message):
        return [_message(turn.role, content_of(turn, _part, "input_text"))]
    if isinstance(turn, ToolResult):
        return [{"type": "function_call_output", "call_id": turn.call.id, "output": turn.content}]
    calls = [
        {
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": arguments_text(call.arguments),
        }
        for call in turn.tool_calls
    ]
    return turn.echo or ([_message("assistant", turn.text), *calls] if turn.text else calls)


def _message(role: str, content: Json) -> Fields:
    """llama.cpp takes the assistant's only with its type."""
    return only_set(type="message" if role == "assistant" else None, role=role, content=content)


def _part(attachment: Attachment) -> Fields:
    if attachment.is_pdf:
        return {"type": "input_file", **file_fields(attachment)}
    return {"type": "input_image", "image_url": attachment.data_url(), "detail": "auto"}


def read(reply: Fields) -> Reply:
    if reply["status"] == "failed":
        raise reported_error(reply.get("error") or "failed")
    reason = (reply.get("incomplete_details") or {}).get("reason") or reply["status"]
    items = reply.get("output") or []
    messages = list(filter(_is_answer, items))
    parts = [part for item in messages for part in item.get("content") or ()]
    refusals = [part["refusal"] for part in parts if part["type"] == "refusal"]
    text = "".join(part["text"] for part in parts if part["type"] in ("output_text", "text"))
    finish = "refused" if refusals else finish_of(reason)
    if finish == "complete" and any(item.get("status") == "incomplete" for item in messages):
        finish = "truncated"
    thoughts = [
        part["text"]
        for item in items
        if item["type"] == "reasoning"
        for part in item.get("content") or item.get("summary") or ()
    ]
    return Reply(
        text=text or "".join(refusals),
        finish=finish,
        tool_calls=tuple(
            ToolCall(item["call_id"], item["name"], parse_arguments(item.get("arguments")))
            for item in items
            if item["type"] == "function_call"
        ),
        server_calls=tuple(
            _server_call(item)
            for item in items
            if item["type"].endswith("_call") and item["type"] != "function_call"
        ),
        reasoning="\n\n".join(thoughts) or None,
        stop_reason=reason,
        echo=items,
    )


def _is_answer(item: Fields) -> bool:
    return item["type"] == "message" and item.get("phase") != "commentary"


def _server_call(item: Fields) -> ToolCall:
    name = item.get("name") or item["type"].removesuffix("_call")
    arguments = item.get("arguments") or item.get("action")
    return ToolCall(item.get("id") or "", name, arguments and parse_arguments(arguments))


def bill(reply: Fields) -> Bill:
    terms = {"service_tier": reply.get("service_tier")}
    return Bill(_usage(reply.get("usage") or {}), reply.get("model"), terms=terms)


def _usage(usage: Fields) -> Usage | None:
    cache = usage.get("input_tokens_details") or {}
    return usage_of(
        usage.get("input_tokens"),
        usage.get("output_tokens"),
        cache.get("cached_tokens"),
        cache.get("cache_write_tokens"),
        (usage.get("output_tokens_details") or {}).get("reasoning_tokens"),
    )


class ResponsesJoiner:
    def __init__(self) -> None:
        self.ended = False
        self._items: list[Fields] = []
        self._pieces: list[str] = []
        self._reply: Fields | None = None

    def add(self, event: Fields) -> str | None:
        kind = event.get("type", "")
        if kind.endswith(".delta") and event.get("delta"):
            piece: str = event["delta"] if kind == "response.output_text.delta" else ""
            self._pieces.append(piece)
            return piece
        if kind == "response.output_item.done":
            self._items.append(event["item"])
        elif kind in _TERMINAL:
            response = event["response"]
            self._reply = {**response, "output": self._output(response.get("output") or [])}
            self.ended = True
        return None

    def reply(self) -> Fields | None:
        return self._reply

    def _output(self, final: list[Fields]) -> list[Fields]:
        """Some servers leave out of their last event what they have already streamed."""
        items = final if len(final) >= len(self._items) else self._items
        if any(item["type"] == "message" for item in items):
            return items
        content = [{"type": "output_text", "text": "".join(self._pieces), "annotations": []}]
        said = {"type": "message", "role": "assistant", "content": content}
        return [*items, said] if any(self._pieces) else items


def problems(spec: Spec) -> Iterator[Problem]:
    if spec.max_tokens_field:
        yield ("max_tokens_field",), '"max_tokens_field" has no effect on Responses', "Remove it."


WIRE = Wire("/responses", write, read, bill, ResponsesJoiner, problems=problems)
