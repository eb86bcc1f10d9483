"""Real sockets, all to servers that the tests start on loopback."""

import asyncio
import re
import shutil
import socket
import ssl
import subprocess
from base64 import b64encode
from contextlib import suppress

import pytest

from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.providers import pacing
from llmeval_tui.core.providers.base import CallError
from llmeval_tui.core.providers.connect import Remote
from llmeval_tui.core.providers.keys import Keys
from llmeval_tui.core.providers.pacing import Paced, Pacer
from llmeval_tui.core.providers.transport import Http
from tests.support.wire import chat_delta, request_for, spec_for, sse

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\nConnection: close\r\n\r\n{}"
STREAM = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n"


@pytest.fixture
async def http():
    http = Http(64)
    yield http
    await http.aclose()


@pytest.fixture
async def serve():
    """Starts a server that sends `reply`, then `then` over and over; None hangs up."""
    servers, tasks = [], []

    async def start(reply, then=None, tls=None):
        async def answer(reader, writer):
            tasks.append(asyncio.current_task())
            with suppress(asyncio.CancelledError, ConnectionError):
                start.heads.append(await reader.readuntil(b"\r\n\r\n"))
                writer.write(reply)
                while then is not None:
                    writer.write(then)
                    await writer.drain()
                    await asyncio.sleep(0.01)
            writer.close()

        servers.append(await asyncio.start_server(answer, "127.0.0.1", 0, ssl=tls))
        return servers[-1].sockets[0].getsockname()[1]

    start.heads = []
    yield start
    for task in tasks:
        task.cancel()
    for server in servers:
        server.close()


@pytest.mark.parametrize("stream", [False, True])
async def test_every_case_is_answered_once_under_faults(
    http, start_mock, tmp_path, monkeypatch, stream
):
    monkeypatch.setattr(pacing, "FIRST_BACKOFF_S", 0.01)
    mock = start_mock(
        latency_ms=10, rate_limit_share=0.2, error_share=0.03, drop_share=0.03, retry_after=0
    )
    spec = spec_for("chat", base_url=mock.base_url, stream=stream)
    provider = Paced(Remote(spec, Keys(tmp_path), http), Pacer(16, 9, 30))
    replies = await asyncio.gather(
        *(provider.complete(request_for(spec, f"q{n}")) for n in range(200))
    )
    assert [r.text for r in replies] == [
        f"You asked about q{n} and that is all." for n in range(200)
    ]
    stats = mock.stats()
    assert (stats["ok"], stats["duplicates"]) == (200, 0)
    assert sum(reply.attempts for reply in replies) == stats["requests"]
    assert min(stats["rate_limited"], stats["errors"], stats["dropped"]) > 0


async def stream_from(port, http, tmp_path, timeout_s):
    spec = spec_for("chat", base_url=f"http://127.0.0.1:{port}", stream=True)
    provider = Paced(Remote(spec, Keys(tmp_path), http), Pacer(1, 0, timeout_s))
    http.open()
    return await provider.complete(request_for(spec))


@pytest.mark.parametrize(
    ("reply", "then"),
    [(b"", b""), (STREAM, b""), (STREAM, b": ping\n\n"), (STREAM, sse(chat_delta(content="a")))],
    ids=["hang", "stall", "pings", "endless"],
)
async def test_unfinished_stream_times_out(http, serve, tmp_path, reply, then):
    with pytest.raises(CallError) as caught:
        await stream_from(await serve(reply, then), http, tmp_path, 0.1)
    assert caught.value.failure.category is Category.DEADLINE_EXCEEDED


async def test_finished_stream_need_not_be_closed(http, serve, tmp_path):
    port = await serve(STREAM + sse(chat_delta("stop", content="Hi"), "[DONE]"), b"")
    assert (await stream_from(port, http, tmp_path, 30)).text == "Hi"


async def test_llama_cpps_connections_are_not_reused_after_a_stream(http, serve, tmp_path):
    body = sse(chat_delta("stop", content="Hi"), "[DONE]")
    head = b"HTTP/1.1 200 OK\r\nServer: llama.cpp\r\nContent-Length: %d\r\n\r\n" % len(body)
    port = await serve(head + body, b"")  # It answers only a connection's first request.
    for _ in range(3):
        assert (await stream_from(port, http, tmp_path, 5)).text == "Hi"


@pytest.mark.parametrize("reply", [b"", OK[:-1], b"not http\r\n\r\n"])
async def test_broken_connection_is_retryable_and_not_fatal(http, serve, reply):
    with pytest.raises(CallError, match="broke") as caught:
        await http.post(f"http://127.0.0.1:{await serve(reply)}", {}, {})
    assert (caught.value.retryable, caught.value.failure.fatal) == (True, False)


async def test_unreachable_server_is_fatal(http):
    with socket.socket() as deaf, pytest.raises(CallError, match="Start the server") as caught:
        deaf.bind(("127.0.0.1", 0))
        await http.post(f"http://127.0.0.1:{deaf.getsockname()[1]}", {}, {})
    assert caught.value.failure.fatal


async def test_proxy_is_used_except_for_this_machine(http, serve, monkeypatch):
    port = await serve(OK)
    monkeypatch.setenv("http_proxy", f"127.0.0.1:{port}")
    monkeypatch.setenv("no_proxy", "")
    # 127.1 is the same server, under a name that is not exempt.
    for host in ("127.1", "127.0.0.1"):
        assert await http.post(f"http://{host}:{port}/a", {}, {}) == b"{}"
    assert [head.split()[1].decode() for head in serve.heads] == [f"http://127.1:{port}/a", "/a"]


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_a_proxy_that_wants_a_login_says_so(http, serve, monkeypatch, scheme):
    port = await serve(b"HTTP/1.1 407 Log in\r\nContent-Length: 0\r\n\r\n")
    monkeypatch.setenv(f"{scheme}_proxy", f"127.0.0.1:{port}")
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(CallError, match="The proxy wants a login") as caught:
        await http.post(f"{scheme}://127.1:{port}/a", {}, {})
    assert (caught.value.failure.fatal, caught.value.retryable) == (True, False)


@pytest.mark.parametrize(("scheme", "method"), [("http", b"POST"), ("https", b"CONNECT")])
async def test_a_proxy_is_given_its_login(http, serve, monkeypatch, scheme, method):
    port = await serve(b"HTTP/1.1 403 No\r\nContent-Length: 0\r\n\r\n")
    monkeypatch.setenv(f"{scheme}_proxy", f"http://me:p%40ss@127.0.0.1:{port}")
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(CallError):
        await http.post(f"{scheme}://127.1:{port}/a", {}, {})
    [head] = serve.heads
    assert head.startswith(method)
    assert re.findall(rb"(?i)authorization: Basic (\S+)", head) == [b64encode(b"me:p@ss")]


async def test_a_redirect_is_not_followed_and_a_cookie_is_not_kept(http, serve):
    moved = "HTTP/1.1 307 Moved\r\nLocation: /é\r\nSet-Cookie: a=1\r\nConnection: close\r\n\r\n"
    port = await serve(moved.encode())
    for _ in range(2):
        with pytest.raises(CallError, match="/é"):
            await http.post(f"http://localhost:{port}/a", {}, {})
    assert [head.split()[1] for head in serve.heads] == [b"/a", b"/a"]
    assert b"cookie" not in serve.heads[1].lower()


async def test_one_connection_serves_calls_in_turn(http):
    connections = []

    async def answer(reader, writer):
        connections.append(writer)
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while await reader.readuntil(b"{}"):
                writer.write(OK.replace(b"close", b"keep-alive"))
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        assert [await http.post(url, {}, {}) for _ in range(3)] == [b"{}"] * 3
        await http.aclose()
        await connections[0].wait_closed()
    assert len(connections) == 1


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
async def test_certificates_are_checked_against_ssl_cert_file(http, serve, tmp_path, monkeypatch):
    command = (
        "openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=test "
        "-addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(command.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    url = f"https://127.0.0.1:{await serve(OK, tls=tls)}"
    with pytest.raises(CallError, match=r"CERTIFICATE_VERIFY_FAILED.* set SSL_CERT_FILE") as caught:
        await http.post(url, {}, {})
    assert (caught.value.failure.fatal, caught.value.retryable) == (True, False)

    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    trusting = Http(1)
    assert await trusting.post(url, {}, {}) == b"{}"
    await trusting.aclose()


def test_missing_certificate_file(tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "none"))
    with pytest.raises(InputError, match="SSL_CERT_FILE"):
        Http(1).open()
