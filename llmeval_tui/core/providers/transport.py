"""JSON POSTs, straight on an httpx transport: the client layer above it only adds CPU here."""

from __future__ import annotations

import asyncio
import ssl
import sys
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, cast

from llmeval_tui.core.model.codec import to_json
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.providers.base import Bill, CallError
from llmeval_tui.core.providers.compression import decoded
from llmeval_tui.core.providers.faults import PROXY_FIX, refused_request

if TYPE_CHECKING:
    import httpx

Feed = Callable[[bytes], bool]

_HEADERS = {
    "content-type": "application/json",
    "accept-encoding": "identity",
    "user-agent": "llmeval-tui",
}
_IDLE_S = 4.0
"""Under the 5 s after which many servers drop an idle connection."""
_LINGER_S = 0.05
_SPARE_FILES = 256


class Http:
    """The connections of one run. Every failure, an error status included, is a `CallError`.

    The pool never queues, since that wait would be measured as latency: callers bound their
    own concurrency, and `connections` is how many sockets to make room for.
    """

    def __init__(self, connections: int, transport: httpx.AsyncBaseTransport | None = None) -> None:
        self._connections = connections
        self._given = transport
        self._pools: dict[tuple[str | None, bool, bool], httpx.AsyncBaseTransport] = {}
        self._hangs_up: set[bytes] = set()
        self._route = lru_cache(maxsize=256)(self._find_route)
        self._headers = lru_cache(maxsize=256)(_checked_headers)

    def open(self, *, secure: bool = True) -> None:
        """Do the slow imports and set-up now, so that the first call is not timed with them.

        Certificates are loaded only if some calls may be `secure`.
        """
        if not self._given:
            self._pool(None, reuse=True, secure=secure)

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        import httpx

        try:
            return httpx.create_ssl_context()
        except OSError as error:
            raise InputError(
                f"Cannot load the certificates in SSL_CERT_FILE or SSL_CERT_DIR: {error}."
            ) from None

    async def aclose(self) -> None:
        self._route.cache_clear()
        while self._pools:
            await self._pools.popitem()[1].aclose()

    async def post(
        self, url: str, headers: Mapping[str, str], body: Json, feed: Feed | None = None
    ) -> bytes:
        """Send `body` as JSON, unless it is bytes, and return the body of a successful reply.

        A reply that is a stream goes to `feed` instead, until that returns True for the last chunk.
        """
        import httpx

        request, transport = self._prepare(url, headers, body)
        response = None
        try:
            response = await transport.handle_async_request(request)
            if feed:
                self._note_server(request.url, response)
            stream = cast("httpx.AsyncByteStream", response.stream)
            try:
                chunks = decoded(stream, response.headers.get("content-encoding", ""))
                return await _read(request, response, chunks, feed)
            finally:
                await stream.aclose()
        except httpx.RequestError as error:
            lost = _lost(request.url.netloc.decode(), error)
            lost.bill = Bill() if response is not None and response.is_success else None
            raise lost from None

    def _note_server(self, url: httpx.URL, response: httpx.Response) -> None:
        """llama.cpp promises keep-alive but hangs up after a stream, losing the next request."""
        if response.headers.get("server") == "llama.cpp" and url.netloc not in self._hangs_up:
            self._hangs_up.add(url.netloc)
            self._route.cache_clear()

    def _prepare(
        self, url: str, headers: Mapping[str, str], body: Json
    ) -> tuple[httpx.Request, httpx.AsyncBaseTransport]:
        import httpx

        fields = self._headers(*headers.items())
        address, transport = self._route(url)
        content = body if isinstance(body, bytes) else to_json(body).encode()
        # Given `content`, httpx would work out the host and the length, which aiohttp does anyway.
        request = httpx.Request("POST", address, headers=fields, stream=httpx.ByteStream(content))
        request.headers.encoding = "ascii"
        request.read()
        return request, transport

    def _find_route(self, url: str) -> tuple[httpx.URL, httpx.AsyncBaseTransport]:
        import httpx

        try:
            address = httpx.URL(url)
        except httpx.InvalidURL:
            address = httpx.URL()
        if address.scheme not in ("http", "https") or not address.host:
            raise _unusable("The URL is not a valid http:// or https:// address.")
        if self._given:
            return address, self._given
        proxy, reuse = _proxy_for(address), address.netloc not in self._hangs_up
        secure = address.scheme == "https" or (proxy or "").startswith("https")
        return address, self._pool(proxy, reuse=reuse, secure=secure)

    def _pool(self, proxy: str | None, *, reuse: bool, secure: bool) -> httpx.AsyncBaseTransport:
        import httpx

        from llmeval_tui.core.providers.aiohttp_transport import AiohttpTransport

        if (key := (proxy, reuse, secure)) not in self._pools:
            _allow_open_files(self._connections + _SPARE_FILES)
            self._pools[key] = AiohttpTransport(
                # A bare context trusts no one, and takes no time to make.
                tls=self._tls if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
                idle_s=_IDLE_S if reuse else 0,
                proxy=httpx.Proxy(proxy) if proxy else None,
            )
        return self._pools[key]


def _checked_headers(*given: tuple[str, str]) -> httpx.Headers:
    import httpx

    fields = dict(_HEADERS)
    for name, value in given:
        if not ((name + value).isascii() and (name + value).isprintable()):
            raise _unusable(f"The header {name} holds a line break or a non-ASCII character.")
        fields[name.lower()] = value
    return httpx.Headers(fields)


async def _read(
    request: httpx.Request,
    response: httpx.Response,
    chunks: AsyncIterator[bytes],
    feed: Feed | None,
) -> bytes:
    succeeded = 200 <= response.status_code < 300
    if feed and succeeded and "application/json" not in response.headers.get("content-type", ""):
        async for chunk in chunks:
            if feed(chunk):
                await _linger(chunks)
                break
        return b""
    body = b"".join([chunk async for chunk in chunks])
    if not succeeded:
        server = request.url.netloc.decode()
        raise refused_request(server, response.status_code, response.headers, body)
    return body


async def _linger(chunks: AsyncIterator[bytes]) -> None:
    """Wait briefly for the end of a finished stream, which keeps its connection usable."""
    import httpx

    with suppress(TimeoutError, httpx.RequestError, CallError):
        async with asyncio.timeout(_LINGER_S):
            async for _ in chunks:
                pass


def _lost(server: str, error: Exception) -> CallError:
    import httpx

    reason = str(error) or type(error).__name__
    if fix := _setup_fix(error.__cause__ or error):
        message = f"Cannot connect to {server}: {reason}. {fix}"
        return CallError(message, Category.INITIALIZATION_FAILED, fatal=True)
    if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
        return CallError(
            f"Cannot reach {server}: {reason}. Start the server, or check its URL and any proxy.",
            Category.INITIALIZATION_FAILED,
            retryable=True,
            fatal=True,
        )
    return CallError(f"The connection to {server} broke: {reason}", retryable=True)


def _setup_fix(cause: BaseException) -> str | None:
    """For a connection that would fail the same way every time."""
    import aiohttp

    if isinstance(cause, aiohttp.ClientConnectorCertificateError):
        return (
            "Its certificate is not trusted. For a company's own authority or proxy, set "
            "SSL_CERT_FILE to a PEM file that holds the authority's certificate."
        )
    if isinstance(cause, aiohttp.ClientConnectorSSLError) and "WRONG_VERSION" in str(cause):
        return "It does not speak TLS. Check whether its URL should start with http://."
    if isinstance(cause, aiohttp.ClientHttpProxyError) and cause.status < 500:
        refused = "The proxy does not let this through. Check HTTPS_PROXY and NO_PROXY."
        return PROXY_FIX if cause.status == 407 else refused
    return None


def _unusable(problem: str) -> CallError:
    return CallError(
        f"{problem} Check the variables that fill it.", Category.INITIALIZATION_FAILED, fatal=True
    )


def _proxy_for(url: httpx.URL) -> str | None:
    from urllib.request import getproxies, proxy_bypass

    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or url.host in ("localhost", "127.0.0.1", "::1"):
        return None
    if proxy_bypass(url.netloc.decode()):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    if not proxy.startswith(("http://", "https://")):
        raise _unusable("Only an http:// or https:// proxy can be used.")
    return proxy


def _allow_open_files(count: int) -> None:
    """Raise the soft limit, which is 256 on macOS."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < count:
            with suppress(ValueError, OSError):
                wanted = count if hard == resource.RLIM_INFINITY else min(count, hard)
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
