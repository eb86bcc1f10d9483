"""From a spec to the provider that calls its server."""

import json
from codecs import BOM_UTF8
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.providers.base import CallError, Completion, Provider, Request
from llmeval_tui.core.providers.faults import reported_error
from llmeval_tui.core.providers.fix_ups import reviewed
from llmeval_tui.core.providers.keys import Keys
from llmeval_tui.core.providers.scripted import Scripted
from llmeval_tui.core.providers.settings import is_local
from llmeval_tui.core.providers.transport import Http
from llmeval_tui.core.providers.vendors import (
    VENDORS,
    base_url_of,
    is_at_azure,
    is_at_vendor,
    wire_of,
)
from llmeval_tui.core.providers.wire.base import Fields, Wire
from llmeval_tui.core.providers.wire.chat import CHAT
from llmeval_tui.core.providers.wire.messages import API_VERSION, MESSAGES
from llmeval_tui.core.providers.wire.ollama import OLLAMA
from llmeval_tui.core.providers.wire.responses import RESPONSES
from llmeval_tui.core.providers.wire.stream import Stream

WIRES = {"chat": CHAT, "responses": RESPONSES, "messages": MESSAGES, "ollama": OLLAMA}

_KEY_HEADERS = frozenset({"authorization", "x-api-key", "api-key"})


def connect(spec: Spec, keys: Keys, http: Http) -> Provider:
    """The provider for a model or a script. A missing key is a fatal `CallError`."""
    if spec.provider == "scripted":
        return Scripted()
    wire = WIRES[wire_of(spec)]
    url = _url(keys.expand_url(base_url_of(spec)), wire)
    return _Remote(wire, url, _headers(spec, keys), _expanded(spec.params, keys), http)


@dataclass(frozen=True, slots=True, repr=False)
class _Remote:
    wire: Wire
    url: str
    headers: dict[str, str]
    params: Fields
    http: Http

    async def complete(self, request: Request) -> Completion:
        body = _merged(self.wire.write(request), self.params)
        try:
            if request.spec.stream:
                completion = await self._streamed(request, body)
            else:
                completion = self._read(_parsed(await self.http.post(self.url, self.headers, body)))
            return reviewed(completion, request, body)
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
            raise CallError(
                f"The reply is not in the format of {self.wire.path} ({type(error).__name__}: "
                f"{error}). Check that provider and base_url fit this server."
            ) from error

    async def _streamed(self, request: Request, body: Fields) -> Completion:
        stream = Stream(self.wire, request.on_text)
        if (whole := await self.http.stream(self.url, self.headers, body, stream.feed)) is not None:
            return self._read(_parsed(whole))
        completion = self._read(stream.reply())
        # The two halves of an emoji can arrive in separate events.
        text = completion.text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        return replace(completion, text=text, first_token_ms=stream.first_token_ms)

    def _read(self, reply: Fields) -> Completion:
        if reply.get("error"):
            raise reported_error(reply["error"])
        return self.wire.read(reply)


def _parsed(body: bytes) -> Json:
    try:
        return json.loads(body.removeprefix(BOM_UTF8).decode(errors="replace"))
    except json.JSONDecodeError:
        if body.lstrip()[:1] in (b"{", b""):
            raise CallError("The reply ended before the answer did.", retryable=True) from None
        raise CallError(
            "The reply is not JSON. Check that base_url is the address of an API, not a web page.",
            Category.INITIALIZATION_FAILED,
            fatal=True,
        ) from None


def _url(base_url: str, wire: Wire) -> str:
    """Append the wire's path, without doubling a part of it that `base_url` already has."""
    parts = urlsplit(base_url)
    path = parts.path.rstrip("/").removesuffix(wire.path)
    if wire in (MESSAGES, OLLAMA):
        path = path.removesuffix("/v1")
    if wire is OLLAMA:
        path = path.removesuffix("/api")
    return parts._replace(path=path + wire.path).geturl()


def _headers(spec: Spec, keys: Keys) -> dict[str, str]:
    given = keys.expand_headers(spec.headers)
    headers = {"anthropic-version": API_VERSION} if wire_of(spec) == "messages" else {}
    if key := _key(spec, keys, has_own=not _KEY_HEADERS.isdisjoint(given)):
        if wire_of(spec) == "messages":
            headers["x-api-key"] = key
        elif is_at_azure(spec):
            headers["api-key"] = key
        else:
            headers["authorization"] = f"Bearer {key}"
    return headers | given


def _key(spec: Spec, keys: Keys, *, has_own: bool) -> str | None:
    if spec.api_key_env:
        return keys.require(spec.api_key_env)
    if has_own or not is_at_vendor(spec):
        return None
    variable = VENDORS[spec.provider].key_variable
    return keys.get(variable) if is_local(spec) else keys.require(variable)


def _expanded(value: Json, keys: Keys) -> Json:
    if isinstance(value, dict):
        return {name: _expanded(item, keys) for name, item in value.items()}
    if isinstance(value, list):
        return [_expanded(item, keys) for item in value]
    return keys.expand(value) if isinstance(value, str) else value


def _merged(ours: Json, theirs: Json) -> Json:
    """`params` laid over a body: objects merge, lists join, and null removes a field."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        merged = ours | {name: _merged(ours.get(name), value) for name, value in theirs.items()}
        return {name: value for name, value in merged.items() if value is not None}
    if isinstance(ours, list) and isinstance(theirs, list):
        return ours + theirs
    return theirs
