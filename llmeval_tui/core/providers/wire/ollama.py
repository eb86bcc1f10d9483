"""Ollama's native chat API."""

import re
from collections.abc import Iterator

from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.model.spec import OllamaSettings, Spec
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.providers.base import Bill, Reply, Request, ToolResult, Turn
from llmeval_tui.core.providers.wire.base import (
    OWN_PARAMS,
    Embeddings,
    Fields,
    Problem,
    Wire,
    describe,
    only_set,
    usage_of,
)
from llmeval_tui.core.providers.wire.chat import tool_call
from llmeval_tui.core.providers.wire.stop_reasons import finish_of

_THINK = {"": None, "none": False, "false": False, "true": True}
_PARAMS = re.compile("options|think|format|keep_alive|tools|(top_)?logprobs|truncate|shift")


def write(request: Request) -> Fields:
    spec = request.spec
    own = spec.ollama or OllamaSettings()
    system = [{"role": "system", "content": request.instructions}] if request.instructions else []
    options = only_set(
        temperature=own.temperature if spec.temperature is None else spec.temperature,
        num_predict=spec.max_output_tokens or None,
    )
    return only_set(
        model=spec.model,
        messages=[*system, *map(_message, request.turns)],
        stream=spec.stream,
        # Without these two, a prompt that is too long is cut and answered as if it were whole.
        truncate=False,
        shift=False,
        options=options or None,
        think=_THINK.get(spec.reasoning_effort or "", spec.reasoning_effort),
        format=request.response_schema or own.format or None,
        keep_alive=own.keep_alive_seconds,
        tools=[{"type": "function", "function": describe(tool)} for tool in request.tools] or None,
    )


def _message(turn: Turn) -> Json:
    if isinstance(turn, Message):
        images = [attachment.base64() for attachment in turn.attachments]
        return only_set(role=turn.role, content=turn.content, images=images or None)
    if isinstance(turn, ToolResult):
        call = {"tool_name": turn.call.name, "tool_call_id": turn.call.id}
        return {"role": "tool", **call, "content": turn.content}
    calls = [
        {"id": call.id, "function": {"name": call.name, "arguments": call.arguments}}
        for call in turn.tool_calls
    ]
    return turn.echo or only_set(role="assistant", content=turn.text, tool_calls=calls or None)


def read(reply: Fields) -> Reply:
    message = reply["message"]
    calls = enumerate(message.get("tool_calls") or ())
    return Reply(
        text=message.get("content") or "",
        finish=finish_of(reply.get("done_reason")),
        tool_calls=tuple(tool_call({"id": f"call_{index}", **call}) for index, call in calls),
        reasoning=message.get("thinking") or None,
        stop_reason=reply.get("done_reason"),
        echo=message,
    )


def bill(reply: Fields) -> Bill:
    usage = usage_of(reply.get("prompt_eval_count"), reply.get("eval_count"))
    return Bill(usage, reply.get("model"))


class OllamaJoiner:
    def __init__(self) -> None:
        self.ended = False
        self._last: Fields = {}
        self._content: list[str] = []
        self._thinking: list[str] = []
        self._calls: list[Fields] = []

    def add(self, event: Fields) -> str | None:
        self._last, self.ended = event, bool(event.get("done"))
        message = event.get("message") or {}
        content: str = message.get("content") or ""
        thinking, calls = message.get("thinking") or "", message.get("tool_calls") or []
        self._content.append(content)
        self._thinking.append(thinking)
        self._calls += calls
        return content if content or thinking or calls else None

    def reply(self) -> Fields | None:
        message = only_set(
            role="assistant",
            content="".join(self._content),
            thinking="".join(self._thinking) or None,
            tool_calls=self._calls or None,
        )
        return {**self._last, "message": message} if self._last.get("done") else None


def problems(spec: Spec) -> Iterator[Problem]:
    for name in spec.params:
        if not _PARAMS.fullmatch(name) and name not in OWN_PARAMS:
            fix = f"Write params: {{options: {{{name}: ...}}}}"
            yield ("params", name), f'Ollama would ignore "{name}" here', fix
    own = spec.ollama or OllamaSettings()
    if len({spec.temperature, own.temperature} - {None}) > 1:
        yield ("ollama", "temperature"), "the temperature is set twice", "Keep one of the two."
    if own.format and own.format != "json" and not isinstance(own.format, dict):
        yield ("ollama", "format"), "Ollama has no such format", 'Write "json" or a JSON Schema.'


EMBEDDINGS = Embeddings(
    "/api/embed",
    # Left to itself, it cuts a long text without a word.
    write=lambda spec, texts: {"model": spec.model, "input": texts, "truncate": False},
    read=lambda reply: reply["embeddings"],
    bill=lambda reply: Bill(usage_of(reply.get("prompt_eval_count"), 0), reply.get("model")),
)
WIRE = Wire(
    "/api/chat",
    write,
    read,
    bill,
    OllamaJoiner,
    "lines",
    ("/v1", "/api"),
    problems=problems,
    embeddings=EMBEDDINGS,
)
