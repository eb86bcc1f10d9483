"""Sending spans to an OTLP/HTTP collector."""

import re
import time
from collections.abc import Iterable, Iterator, Mapping

import httpx

from llmeval_tui.core.model.codec import to_json
from llmeval_tui.core.model.errors import InputError, LlmevalError
from llmeval_tui.core.model.limits import MIB
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import counted, excerpt, plain
from llmeval_tui.core.traces.otlp import TRACES_PATH, raw_spans

_BATCH_BYTES = MIB
_TIMEOUT_SECONDS = 30
_RETRY_WAITS_SECONDS = (0.5, 1, 2)
_MAX_WAIT_SECONDS = 30
_RETRIED = (429, 502, 503, 504)
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"(?:[!-~](?:[ -~]*[!-~])?)?")
_FIXES = {
    401: "Check the key in the headers.",
    403: "Check the key in the headers.",
    404: f"The path is usually {TRACES_PATH}.",
    413: "Raise the collector's size limit, or leave out the content.",
    415: "It must accept OTLP as JSON; an OpenTelemetry Collector in front of it can convert.",
}


class CollectorError(LlmevalError):
    """The collector did not take every span."""


class _Refused(Exception):
    def __init__(self, reason: str, said: str = "", accepted: int = 0) -> None:
        super().__init__(reason)
        self.said = said
        self.accepted = accepted


def send_spans(
    url: str, requests: Iterable[dict[str, Json]], headers: Mapping[str, str] | None = None
) -> int:
    """Send OTLP/JSON requests in batches, and return how many spans the collector took.

    A URL with no path gets the standard one. Redirects are not followed.
    """
    endpoint = _endpoint(url)
    headers = _checked(headers or {})
    sent = 0
    with httpx.Client(headers=headers, timeout=_TIMEOUT_SECONDS) as client:
        for body, spans in _batches(requests):
            try:
                _check_reply(_post(client, endpoint, body), spans)
            except _Refused as refusal:
                said = _without_secrets(refusal.said, endpoint, headers)
                raise CollectorError(
                    f"the collector at {endpoint.netloc.decode()} {refusal}"
                    + (f" It said: {plain(excerpt(said, 200))}" if said else "")
                    + f" ({counted(sent + refusal.accepted, 'span')} sent)"
                ) from None
            sent += spans
    return sent


def _endpoint(url: str) -> httpx.URL:
    try:
        endpoint = httpx.URL(url)
    except httpx.InvalidURL:
        endpoint = httpx.URL()
    valid_port = 0 < (endpoint.port or 1) < 2**16
    if endpoint.scheme not in ("http", "https") or not endpoint.host or not valid_port:
        raise InputError("a collector's address is an HTTP URL, such as http://localhost:4318.")
    return endpoint.copy_with(path=TRACES_PATH) if endpoint.path == "/" else endpoint


def _checked(headers: Mapping[str, str]) -> Mapping[str, str]:
    """httpx would refuse these too, but in words that quote the value."""
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name):
            raise InputError("a header's name must be one word, such as Authorization.")
        if not _HEADER_VALUE.fullmatch(value):
            raise InputError(f"the header {name} must be one line of ASCII, with no outer spaces.")
    return headers


def _batches(requests: Iterable[dict[str, Json]]) -> Iterator[tuple[str, int]]:
    """Bodies of about `_BATCH_BYTES`, each with its number of spans. No request is split."""
    resources: list[str] = []
    size = spans = 0
    for request in requests:
        encoded = [to_json(resource) for resource in request["resourceSpans"]]
        added = sum(map(len, encoded))
        if resources and size + added > _BATCH_BYTES:
            yield _body(resources), spans
            resources, size, spans = [], 0, 0
        resources += encoded
        size += added
        spans += sum(1 for _ in raw_spans(request))
    if resources:
        yield _body(resources), spans


def _body(resources: list[str]) -> str:
    return '{"resourceSpans":[' + ",".join(resources) + "]}"


def _post(client: httpx.Client, endpoint: httpx.URL, body: str) -> httpx.Response:
    waits = list(_RETRY_WAITS_SECONDS)
    while True:
        asked = ""
        try:
            reply = client.post(
                endpoint, content=body, headers={"Content-Type": "application/json"}
            )
            if reply.status_code not in _RETRIED or not waits:
                return reply
            asked = reply.headers.get("Retry-After", "")
        except httpx.RequestError as error:
            if isinstance(error, httpx.ConnectError | httpx.TimeoutException) or not waits:
                raise _Refused(
                    f"could not be reached: {str(error).rstrip('.') or type(error).__name__}."
                    " Check that it is running, and that this is its HTTP port (4318, not 4317)."
                ) from None
        wait = waits.pop(0)
        time.sleep(min(float(asked), _MAX_WAIT_SECONDS) if asked.isdecimal() else wait)


def _check_reply(reply: httpx.Response, spans: int) -> None:
    try:
        answer = reply.json()
    except (ValueError, RecursionError):
        answer = None
    if not reply.is_success:
        fix = "Give the address that it redirects to." if reply.is_redirect else ""
        reason = f"answered {reply.status_code}. {_FIXES.get(reply.status_code, fix)}".strip()
        said = answer.get("message") if isinstance(answer, dict) else None
        raise _Refused(reason, str(said or reply.text))
    if reply.headers.get("Content-Type", "").startswith("text/html"):
        raise _Refused(f"answered with a web page, so it is no OTLP endpoint. {_FIXES[404]}")
    match answer:
        case {"partialSuccess": {"rejectedSpans": count} as partial} if str(count).isdecimal():
            if rejected := min(int(count), spans):
                said = str(partial.get("errorMessage", ""))
                raise _Refused(f"rejected {counted(rejected, 'span')}.", said, spans - rejected)


def _without_secrets(text: str, endpoint: httpx.URL, headers: Mapping[str, str]) -> str:
    """A server may quote the key that it refuses."""
    for value in (*headers.values(), endpoint.password, *endpoint.params.values()):
        for secret in value.split()[-1:]:
            text = text.replace(secret, "***")
    return text
