"""OpenAI's Chat Completions, as OpenRouter, SGLang and other compatible servers also speak it."""

import math
from collections import defaultdict

from llmeval_tui.core.model.attachment import Attachment
from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.model.providers import VENDORS
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import sha256_of
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.providers.addresses import quirks_of
from llmeval_tui.core.providers.base import Bill, Reply, Request, ToolCall, ToolResult, Turn
from llmeval_tui.core.providers.faults import reported_error
from llmeval_tui.core.providers.wire.base import (
    Embeddings,
    Fields,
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
from llmeval_tui.core.providers.wire.stop_reasons import finish_of, lasting_reason

_TEXTS = ("content", "refusal", "reasoning", "reasoning_content")
_LEGACY_CALL = "it has a function_call, which tool_calls has replaced"
_CACHE_HITS = ("prompt_cache_hit_tokens", "num_cached_tokens", "cached_tokens")
"""As DeepSeek, Mistral and Together name them."""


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
        options = {"include_usage": True} if quirks_of(spec).takes_stream_options else None
        body |= only_set(stream=True, stream_options=options)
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
        return {"role": turn.role, "content": content_of(turn, _part, "text")}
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


def _part(attachment: Attachment) -> Fields:
    if attachment.is_pdf:
        return {"type": "file", "file": file_fields(attachment)}
    return {"type": "image_url", "image_url": {"url": attachment.data_url()}}


def read(reply: Fields) -> Reply:
    choice = reply["choices"][0]
    reason = choice.get("finish_reason")
    if choice.get("error") or reason in ("error", "insufficient_system_resource"):
        raise reported_error(choice.get("error") or reason)
    # Some servers, such as Snowflake's, give no reason. Counts of tokens show that they finished.
    finish = finish_of(reason or ("stop" if bill(reply).usage else None))
    message = choice["message"] if finish == "complete" else choice.get("message") or {}
    if message.get("function_call"):
        raise TypeError(_LEGACY_CALL)
    calls = message.get("tool_calls") or []
    for index, call in enumerate(calls):
        call["id"] = str(call.get("id") or f"call_{index}")
    return Reply(
        text=_text(message.get("content")) or message.get("refusal") or "",
        finish="refused" if message.get("refusal") else finish,
        tool_calls=tuple(map(tool_call, calls)),
        reasoning=message.get("reasoning")
        or message.get("reasoning_content")
        or _thinking(message.get("content"))
        or None,
        stop_reason=reason or None,
        echo=message,
    )


def tool_call(call: Fields) -> ToolCall:
    function = call["function"]
    return ToolCall(call["id"], function["name"], parse_arguments(function.get("arguments")))


def _text(content: Json) -> Json:
    if isinstance(content, list):
        return "".join(part["text"] for part in content if part.get("type") == "text")
    return content


def _thinking(content: Json) -> str:
    """Mistral's reasoning is a part of the content."""
    parts = content if isinstance(content, list) else ()
    return "".join(_text(part["thinking"]) for part in parts if part.get("type") == "thinking")


def bill(reply: Fields) -> Bill:
    usage = reply.get("usage") or (reply.get("x_groq") or {}).get("usage") or {}
    costs: list[Json] = [usage.get("cost")]
    if usage.get("is_byok"):  # OpenRouter's `cost` is then only its fee.
        costs.append((usage.get("cost_details") or {}).get("upstream_inference_cost"))
    known = all(type(cost) in (int, float) and 0 <= cost < math.inf for cost in costs)
    terms = {"service_tier": reply.get("service_tier")}
    return Bill(_usage(usage), reply.get("model"), sum(costs) if known else None, terms)


def _usage(usage: Fields) -> Usage | None:
    read, written = usage.get("prompt_tokens"), usage.get("completion_tokens")
    if isinstance(read, int) and isinstance(written, int):
        # Gemini leaves thinking out of `completion_tokens`, but not out of the total.
        written = max(written, (usage.get("total_tokens") or 0) - read)
    cache = usage.get("prompt_tokens_details") or {}
    return usage_of(
        read,
        written,
        cache.get("cached_tokens") or next(filter(None, map(usage.get, _CACHE_HITS)), None),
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
        self._thinking: list[str] = []
        self._counted = False

    def add(self, event: Fields) -> str | None:
        for name in ("model", "usage", "service_tier", "x_groq"):
            if event.get(name):
                self._reply[name] = event[name]
        self._counted = bool(event.get("usage")) and not event.get("choices")
        if not event.get("choices"):
            return None
        choice = event["choices"][0]
        if choice.get("error"):
            self._reply["error"] = choice["error"]
        self._reason = lasting_reason(self._reason, choice.get("finish_reason")) or None
        delta = choice.get("delta") or {}
        generated = bool(delta.get("tool_calls"))
        if thought := _thinking(delta.get("content")):
            self._thinking.append(thought)
        for name in _TEXTS:
            if delta.get(name):
                self._texts[name].append(_text(delta[name]))
                generated = True
        if delta.get("function_call"):
            raise TypeError(_LEGACY_CALL)
        for part in delta.get("tool_calls") or ():
            self._add_call(part)
        for part in delta.get("reasoning_details") or ():
            self._add_detail(part)
        return (_text(delta.get("content")) or "") if generated else None

    def _add_call(self, part: Fields) -> None:
        index, function = part.pop("index", None), part.pop("function", None) or {}
        call = self._call_at.get(index)
        if call is None or _begins_another(call, part.get("id"), function.get("name")):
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
        if self._reason is None and not (self.ended and self._counted):
            return None
        message = only_set(
            role="assistant",
            **{"content": ""} | {name: "".join(pieces) for name, pieces in self._texts.items()},
            tool_calls=self._calls or None,
            reasoning_details=self._details or None,
        )
        if self._thinking:
            thinking = [{"type": "text", "text": "".join(self._thinking)}]
            answer = [{"type": "text", "text": message["content"]}] if message["content"] else []
            message["content"] = [{"type": "thinking", "thinking": thinking}, *answer]
        return {**self._reply, "choices": [{"message": message, "finish_reason": self._reason}]}


def _begins_another(call: Fields, call_id: Json, name: Json) -> bool:
    """Some servers send no index, or the same for every call, and some no id either."""
    known = call["function"]
    if call_id and call.get("id"):
        return bool(call_id != call["id"])
    if not (name and known["name"]):
        return False
    whole = known["arguments"].rstrip().endswith("}")
    return name != known["name"] or (
        whole and isinstance(parse_arguments(known["arguments"]), dict)
    )


def _embeddings_bill(reply: Fields) -> Bill:
    return bill(reply | {"usage": (reply.get("usage") or {}) | {"completion_tokens": 0}})


EMBEDDINGS = Embeddings(
    "/embeddings",
    write=lambda spec, texts: {"model": spec.model, "input": texts, "encoding_format": "float"},
    read=lambda reply: [item["embedding"] for item in reply["data"]],
    bill=_embeddings_bill,
)
WIRE = Wire("/chat/completions", write, read, bill, ChatJoiner, embeddings=EMBEDDINGS)
