"""A provider over a canned server, which opens no socket."""

import json
from pathlib import Path

import httpx

from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.tool import Tool
from llmeval_tui.core.providers.base import Request
from llmeval_tui.core.providers.connect import Remote
from llmeval_tui.core.providers.keys import Keys
from llmeval_tui.core.providers.transport import Http

FORMATS = {
    "chat": {"provider": "openai"},
    "responses": {"provider": "openai", "api": "responses"},
    "messages": {"provider": "anthropic"},
    "ollama": {"provider": "ollama"},
}
WEATHER = Tool(
    name="get_weather",
    description="Get the current weather for a city",
    parameters={"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
)


def spec_for(wire, **fields):
    local = {"model": "m", "base_url": "http://127.0.0.1:8080"}
    return Spec.model_validate({**FORMATS[wire], **local, **fields})


def request_for(spec, text="Hi", **fields):
    return Request(spec=spec, **{"instructions": "", "turns": (Message("user", text),), **fields})


def sse(*events):
    lines = (event if isinstance(event, str) else json.dumps(event) for event in events)
    return "".join(f"data: {line}\n\n" for line in lines).encode()


def chat_reply(content="Hello", finish="stop", usage=None, **message):
    message = {"role": "assistant", "content": content, **message}
    return {"choices": [{"message": message, "finish_reason": finish}], "usage": usage}


def chat_delta(finish=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish}]}


class Canned:
    """Answers with JSON, with bytes or with an iterable of chunks, and keeps the last request."""

    def __init__(self, reply, status=200, headers=None):
        self.reply, self.status, self.headers = reply, status, headers

    @property
    def body(self):
        return json.loads(self.request.content)

    def provider(self, spec):
        return Remote(spec, Keys(Path(__file__).parent), Http(1, httpx.MockTransport(self._answer)))

    async def ask(self, spec, text="Hi", **fields):
        return await self.provider(spec).complete(request_for(spec, text, **fields))

    def _answer(self, request):
        self.request = request
        if isinstance(self.reply, dict):
            return httpx.Response(self.status, json=self.reply, headers=self.headers)
        return httpx.Response(self.status, content=self._chunks(), headers=self.headers)

    async def _chunks(self):
        for chunk in [self.reply] if isinstance(self.reply, bytes) else self.reply:
            yield chunk
