"""From a spec to the provider that calls its server."""

import json
from codecs import BOM_UTF8
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from urllib.parse import quote, urlsplit

from llmeval_tui.core.model.codec import from_json, to_json
from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.model.providers import VENDORS
from llmeval_tui.core.model.record import changed
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.providers.addresses import (
    endpoint_of,
    has_key_header,
    key_variables,
    quirks_of,
    region_of,
    required_key,
)
from llmeval_tui.core.providers.base import Bill, CallError, Completion, Reply, Request
from llmeval_tui.core.providers.cloud_logins import log_in
from llmeval_tui.core.providers.faults import RejectedError, reported_error
from llmeval_tui.core.providers.fix_ups import reviewed
from llmeval_tui.core.providers.keys import Keys
from llmeval_tui.core.providers.prices import billed_usd
from llmeval_tui.core.providers.transport import Http
from llmeval_tui.core.providers.wire.base import OWN_PARAMS, Fields, Wire, wire_of
from llmeval_tui.core.providers.wire.stream import Stream

_UNREADABLE = (ValueError, LookupError, TypeError, AttributeError, RecursionError)


class Remote:
    """A model at a server. A missing key is a fatal `CallError` at once."""

    def __init__(self, spec: Spec, keys: Keys, http: Http, wire: Wire | None = None) -> None:
        self._wire = wire or wire_of(spec)
        self._base_url = keys.expand_url(endpoint_of(spec))
        if not urlsplit(self._base_url).path:
            self._base_url += VENDORS[spec.provider].default_path
        self._given = keys.expand_headers(spec.headers)
        self._key = _key(spec, keys)
        self._login = log_in(spec, keys)
        self._key_header = self._wire.key_header or quirks_of(spec).key_header
        self._extras = _vendor_fields(spec)
        self._params = _expanded(spec.params, keys)
        self._http = http
        self._has_answered = False

    async def complete(self, request: Request) -> Completion:
        wire = self._wire
        body = _merged(wire.write(request) | self._extras, self._params)
        content = to_json(body).encode()
        # Or each call in flight would hold its attachments twice.
        body = {name: value for name, value in body.items() if name not in OWN_PARAMS}
        spec = request.spec
        path = (spec.stream and wire.stream_path) or wire.path
        url = _url(
            self._base_url, path, wire.path_starts, spec.model, spec.project, region_of(spec)
        )
        headers = {**wire.headers, **self._credentials(), **self._given}
        if self._login:
            headers |= await self._login.headers(url, content)
        stream = Stream(wire, request.on_text) if request.spec.stream else None
        reply = None
        try:
            whole = await self._http.post(url, headers, content, stream.feed if stream else None)
            reply = stream.reply() if stream and not whole else _parsed(whole)
            completion = reviewed(self._read(request.spec, reply, stream), request, body)
        except (CallError, *_UNREADABLE) as caught:
            error = self._explained(caught, body)
            started = stream is not None and stream.first_token_ms is not None
            error.bill = self._failed_bill(request.spec, reply, started) or error.bill
            raise error from None
        self._has_answered = True
        return completion

    def _credentials(self) -> dict[str, str]:
        if self._key and self._key_header:
            return {self._key_header: self._key}
        return {"authorization": f"Bearer {self._key}"} if self._key else {}

    def _read(self, spec: Spec, fields: Fields, stream: Stream | None) -> Reply:
        if fields.get("error"):
            with suppress(CallError, *_UNREADABLE):
                # OpenRouter follows a cut-off answer with an error that says the same.
                if self._wire.read(fields).finish in ("truncated", "refused"):
                    fields = {**fields, "error": None}
        if fields.get("error"):
            raise reported_error(fields["error"])
        reply, bill = self._wire.read(fields), self._wire.bill(fields)
        text = reply.text
        if stream:  # The two halves of an emoji can arrive in separate events.
            text = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
        if bill.usage and not bill.usage.output_tokens and (text or reply.tool_calls):
            bill = replace(bill, usage=None)  # This server does not count them.
        return changed(
            reply,
            text=text,
            usage=bill.usage,
            model=bill.model,
            cost_usd=billed_usd(spec, bill),
            first_token_ms=stream.first_token_ms if stream else None,
        )

    def _explained(self, error: Exception, body: Fields) -> CallError:
        if not isinstance(error, CallError):
            return CallError(
                f"The reply is not in the format of {self._wire.path} ({type(error).__name__}: "
                f"{error}). Check that provider and base_url fit this server."
            )
        # Settings that have served another case are not what is wrong with this one.
        suspects = set() if self._has_answered else _settings_in(body)
        if isinstance(error, RejectedError) and error.blames & suspects:
            return error.as_bad_setting()
        return error

    def _failed_bill(self, spec: Spec, fields: Json, started: bool) -> Bill | None:
        """None if nothing shows that the model ran."""
        with suppress(*_UNREADABLE):
            if (bill := self._wire.bill(fields)).usage:
                return Bill(bill.usage, cost_usd=billed_usd(spec, bill))
        answered = isinstance(fields, dict) and not fields.get("error")
        return Bill() if started or answered else None


def _settings_in(body: Fields) -> set[str]:
    """The names of the fields that every case sends alike, and of theirs."""
    names = body.keys() - OWN_PARAMS
    return names.union(*(body[name] for name in names if isinstance(body[name], dict)))


def _parsed(body: bytes) -> Json:
    try:
        return from_json(body.removeprefix(BOM_UTF8).decode(errors="replace"))
    except json.JSONDecodeError:
        if body.lstrip()[:1] in (b"{", b""):
            error = CallError("The reply ended before the answer did.", retryable=True)
            error.bill = Bill()
            raise error from None
        raise CallError(
            "The reply is not JSON. Check that base_url is the address of an API, not a web page.",
            Category.INITIALIZATION_FAILED,
            fatal=True,
        ) from None


@lru_cache(maxsize=256)
def _url(base_url: str, path: str, path_starts: tuple[str, ...], *names: str | None) -> str:
    """Append a wire's path, without doubling a part of it that `base_url` already has."""
    model, project, region = (quote(name or "", safe="") for name in names)
    path, _, query = path.format(model=model, project=project, region=region).partition("?")
    parts = urlsplit(base_url)
    start = parts.path.rstrip("/")
    for doubled in (path, *path_starts):
        start = start.removesuffix(doubled)
    query = "&".join(filter(None, (parts.query, query)))
    return parts._replace(path=start + path, query=query).geturl()


def _key(spec: Spec, keys: Keys) -> str | None:
    if has_key_header(spec) and not spec.api_key_env:
        return None
    key = next(filter(None, map(keys.get, key_variables(spec))), None)
    variable = required_key(spec)
    return keys.require(variable) if variable and not key else key


def _vendor_fields(spec: Spec) -> Fields:
    """What the vendor is always sent, and the spec's block of its own settings."""
    vendor = VENDORS[spec.provider]
    written = (getattr(spec, vendor.name) if vendor.block else None) or {}
    block = {name: value for name, value in written.items() if value not in (None, "", [], {})}
    fields: Fields = _merged(
        dict(vendor.always_sent), {vendor.block_field: block} if vendor.block_field else block
    )
    return fields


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
