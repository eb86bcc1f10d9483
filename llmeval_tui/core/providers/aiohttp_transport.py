"""An httpx transport on aiohttp, whose pool stays quick with hundreds of connections.

What is the same for every request is set on the session, once.
"""

import ssl
from base64 import b64encode
from collections.abc import AsyncIterator

import aiohttp
import httpx
from multidict import CIMultiDict
from yarl import URL

_CONNECT_S = 10.0
_ERRORS: dict[type[Exception], type[httpx.TransportError]] = {
    aiohttp.ClientHttpProxyError: httpx.ProxyError,
    aiohttp.ClientConnectorError: httpx.ConnectError,
    aiohttp.ConnectionTimeoutError: httpx.ConnectTimeout,
}
"""Those of a request that reached no server."""


class AiohttpTransport(httpx.AsyncBaseTransport):
    """It follows no redirect, keeps no cookie, inflates nothing and never queues a request."""

    def __init__(self, tls: ssl.SSLContext, idle_s: float, proxy: httpx.Proxy | None) -> None:
        self._proxy = URL(str(proxy.url), encoded=True) if proxy else None
        login = b64encode(b":".join(proxy.raw_auth)).decode() if proxy and proxy.raw_auth else None
        self._proxy_login = {"proxy-authorization": f"Basic {login}"} if login else None
        self._tls, self._idle_s = tls, idle_s
        self._session: aiohttp.ClientSession | None = None

    def _open(self) -> aiohttp.ClientSession:
        """On first use, since it needs the event loop."""
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=self._idle_s, ssl=self._tls),
            cookie_jar=aiohttp.DummyCookieJar(),
            auto_decompress=False,
            timeout=aiohttp.ClientTimeout(connect=_CONNECT_S, sock_connect=_CONNECT_S),
        )

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        self._session = self._session or self._open()
        headers = CIMultiDict(request.headers.multi_items())
        if self._proxy_login and request.url.scheme == "http":  # Sent with no tunnel.
            headers.update(self._proxy_login)
        try:
            reply = await self._session.request(
                request.method,
                URL(str(request.url), encoded=True),
                headers=headers,
                data=request.content,
                allow_redirects=False,
                proxy=self._proxy,
                proxy_headers=self._proxy_login,
            )
        except aiohttp.ClientError as error:
            raise _for_httpx(error) from error
        return httpx.Response(reply.status, headers=reply.raw_headers, stream=_Body(reply))

    async def aclose(self) -> None:
        if self._session:
            await self._session.close()


class _Body(httpx.AsyncByteStream):
    def __init__(self, reply: aiohttp.ClientResponse) -> None:
        self._reply = reply

    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            while chunk := await self._reply.content.readany():
                yield chunk
        except aiohttp.ClientError as error:
            raise _for_httpx(error) from error

    async def aclose(self) -> None:
        if not self._reply.closed:  # One that has all come has given its connection back.
            self._reply.close()


def _for_httpx(error: aiohttp.ClientError) -> httpx.TransportError:
    kind = next((ours for of, ours in _ERRORS.items() if isinstance(error, of)), httpx.ReadError)
    return kind(str(error) or type(error).__name__)
