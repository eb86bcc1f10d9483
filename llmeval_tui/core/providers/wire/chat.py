"""OpenAI's Chat Completions, as OpenRouter, SGLang and other compatible servers also speak it."""

from collections import defaultdict

from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.model.providers import VENDORS
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import sha256_of
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.providers.addresses import quirks_of
from llmeval_tui.core.providers.base import Completion, Request, ToolCall, ToolResult, Turn
from llmeval_tui.core.providers.faults import reported_error
from llmeval_tui.core.providers.wire.base import (
    Fields,
    Finish,
    Wire,
    arguments_text,
    describe,
    finish_of,
    only_set,
    parse_arguments,
    usage_of,
)
from llmeval_tui.core.providers.wire.schemas import openai_schema

_FINISH: dict[str, Finish] = {
    "stop": "complete",
    "eos": "complete",
    "tool_calls": "complete",
    "length": "truncated",
    "model_length": "truncated",
    "content_filter": "refused",
}
_TEXTS = ("content", "refusal", "reasoning", "reasoning_content")


def write(request: Request) -> Fields:
    spec, vendor = request.spec, VENDORS[request.spec.provider]
    body = only_set(
        model=spec.model,
        messages=[*_system(request), *map(_message, request.turns)],
        temperature=spec.temperature,
        reasoning_effort=spec.reasoning_effort or None,
        tools=[{"type": "function", "function": describe(tool)} for tool in request.tools] or None,
        response_format=_response_format(request),
    )
    if spec.max_output_tokens:
        body[spec.max_tokens_field or quirks_of(spec).cap_field] = spec.max_output_tokens
    if spec.stream:
        body |= {"stream": True, "stream_options": {"include_usage": True}}
    if spec.cache_mode == "prefix" and vendor.prefix_cache == "key":
        body["prompt_cache_key"] = sha256_of(request.instructions)
    if vendor.nests_effort and (effort := body.pop("reasoning_effort", None)):
        body["reasoning"] = {"effort": effort}
    return body


def _response_format(request: Request) -> Fields | None:
    if request.response_schema is None:
        return None
    if not quirks_of(request.spec).takes_json_schema:
        return {"type": "json_object"}
    return {"type": "json_schema", "json_schema": openai_schema(request.response_schema)}


def _system(request: Request) -> list[Fields]:
    if not request.instructions:
        return []
    content: Json = request.instructions
    spec = request.spec
    if spec.cache_mode == "prefix" and VENDORS[spec.provider].prefix_cache == "marker":
        content = [{"type": "text", "text": content, "cache_control": {"type": "ephemeral"}}]
    return [{"role": "system", "content": content}]


def _message(turn: Turn) -> Json:
    if isinstance(turn, Message):
        return {"role": turn.role, "content": turn.content}
    if isinstance(turn, ToolResult):
        return {"role": "tool", "tool_call_id": turn.call.id, "content": turn.content}
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": arguments_text(call.arguments)},
        }
        for call in turn.tool_calls
    ]
    return turn.echo or only_set(role="assistant", content=turn.text, tool_calls=calls or None)


def read(reply: Fields) -> Completion:
    choice = reply["choices"][0]
    reason = choice.get("finish_reason")
    if choice.get("error") or reason in ("error", "insufficient_system_resource"):
        raise reported_error(choice.get("error") or reason)
    message = choice["message"]
    calls = message.get("tool_calls") or []
    for index, call in enumerate(calls):
        call["id"] = str(call.get("id") or f"call_{index}")
    cost = (reply.get("usage") or {}).get("cost")
    return Completion(
        text=_text(message.get("content")) or message.get("refusal") or "",
        finish="refused" if message.get("refusal") else finish_of(reason, _FINISH),
        tool_calls=tuple(map(tool_call, calls)),
        reasoning=message.get("reasoning") or message.get("reasoning_content") or None,
        usage=_usage(reply.get("usage") or {}),
        model=reply.get("model"),
        stop_reason=reason,
        echo=message,
        cost_usd=cost if isinstance(cost, int | float) else None,
    )


def tool_call(call: Fields) -> ToolCall:
    function = call["function"]
    return ToolCall(call["id"], function["name"], parse_arguments(function.get("arguments")))


def _text(content: Json) -> Json:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content


def _usage(usage: Fields) -> Usage | None:
    read, written = usage.get("prompt_tokens"), usage.get("completion_tokens")
    if isinstance(read, int) and isinstance(written, int):
        # Gemini leaves thinking out of `completion_tokens`, but not out of the total.
        written = max(written, (usage.get("total_tokens") or 0) - read)
    cache = usage.get("prompt_tokens_details") or {}
    return usage_of(
        read,
        written,
        cache.get("cached_tokens") or usage.get("prompt_cache_hit_tokens"),
        cache.get("cache_write_tokens"),
        (usage.get("completion_tokens_details") or {}).get("reasoning_tokens"),
    )


class ChatJoiner:
    def __init__(self) -> None:
        self.ended = False
        self._reply: Fields = {}
        self._reason: str | None = None
        self._texts: defaultdict[str, list[str]] = defaultdict(list)
        self._calls: list[Fields] = []
        self._call_at: dict[int | None, Fields] = {}
        self._details: list[Fields] = []

    def add(self, event: Fields) -> str | None:
        for name in ("model", "usage"):
            if event.get(name):
                self._reply[name] = event[name]
        if not event.get("choices"):
            return None
        choice = event["choices"][0]
        self._reason = choice.get("finish_reason") or self._reason
        delta = choice.get("delta") or {}
        generated = bool(delta.get("tool_calls"))
        for name in _TEXTS:
            if delta.get(name):
                self._texts[name].append(_text(delta[name]))
                generated = True
        for part in delta.get("tool_calls") or ():
            self._add_call(part)
        for part in delta.get("reasoning_details") or ():
            self._add_detail(part)
        return (_text(delta.get("content")) or "") if generated else None

    def _add_call(self, part: Fields) -> None:
        index, function = part.pop("index", None), part.pop("function", None) or {}
        call = self._call_at.get(index)
        # Gemini sends no index: there, a new id is a new call.
        if call is None or (part.get("id") and part["id"] != call.get("id")):
            call = {"type": "function", "function": {"name": "", "arguments": ""}}
            self._call_at[index] = call
            self._calls.append(call)
        call.update({name: value for name, value in part.items() if value})
        call["function"]["name"] = function.get("name") or call["function"]["name"]
        call["function"]["arguments"] += arguments_text(function.get("arguments") or "")

    def _add_detail(self, part: Fields) -> None:
        """OpenRouter streams a block of reasoning in pieces, and wants it back whole."""
        last = self._details[-1] if self._details else {}
        if "data" in part or any(part.get(key) != last.get(key) for key in ("type", "index")):
            self._details.append(part)
            return
        for name, value in part.items():
            if value:
                last[name] = (
                    (last.get(name) or "") + value if name in ("text", "summary") else value
                )

    def reply(self) -> Fields | None:
        if self._reason is None:
            return None
        message = only_set(
            role="assistant",
            **{"content": ""} | {name: "".join(pieces) for name, pieces in self._texts.items()},
            tool_calls=self._calls or None,
            reasoning_details=self._details or None,
        )
        return {**self._reply, "choices": [{"message": message, "finish_reason": self._reason}]}


WIRE = Wire("/chat/completions", write, read, ChatJoiner)
