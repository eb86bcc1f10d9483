import asyncio
import socket

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.traces.collector import CollectorError, send_spans
from llmeval_tui.core.traces.read import read_traces
from llmeval_tui.core.traces.receiver import receiving
from tests.support.spans import agent, request, tool

ONE = [request(agent(), tool(2, "find"))]
KEY = {"Authorization": "Bearer s3cret"}


async def send_to(*replies):
    """Send to a server that gives `replies` in turn. Returns the count and the requests."""
    seen = []

    async def answer(incoming):
        seen.append(incoming)
        await incoming.read()
        return replies[len(seen) - 1]

    async with RawTestServer(answer) as server:
        return await asyncio.to_thread(send_spans, str(server.make_url("")), ONE, KEY), seen


async def test_requests_are_batched_and_all_arrive(tmp_path):
    requests = (request(agent(1, {"pad": "x" * 100_000}, trace=n)) for n in range(1, 26))
    batches = []
    async with receiving(tmp_path, port=0, on_received=batches.append) as url:
        assert await asyncio.to_thread(send_spans, url, requests, {}) == 25
    assert [batch.spans for batch in batches] == [10, 10, 5]
    assert len(list(read_traces([tmp_path]))) == 25


async def test_an_overloaded_collector_is_asked_again():
    busy = web.Response(status=503, headers={"Retry-After": "0"})
    count, seen = await send_to(busy, web.json_response({"partialSuccess": {}}))
    assert count == 2
    assert [(r.path, r.headers["Authorization"]) for r in seen] == [
        ("/v1/traces", "Bearer s3cret")
    ] * 2


@pytest.mark.parametrize(
    ("replies", "message"),
    [
        (
            [{"status": 401, "text": "bad key s3cret\x1b[2J"}],
            r"401\. Check the key.*bad key \*\*\*",
        ),
        ([{"status": 307, "headers": {"Location": "/else"}}], "redirects"),
        ([{"status": 429, "headers": {"Retry-After": "0"}}] * 4, r"429.*0 spans sent"),
        ([{"text": "<html>", "content_type": "text/html"}], "web page"),
        (
            [{"text": '{"partialSuccess": {"rejectedSpans": "1", "errorMessage": "old"}}'}],
            r"rejected 1 span\. It said: old \(1 span sent\)",
        ),
    ],
)
async def test_refusals_say_why_and_quote_no_key(replies, message):
    with pytest.raises(CollectorError, match=message) as caught:
        await send_to(*(web.Response(**reply) for reply in replies))
    assert "s3cret" not in str(caught.value) and "\x1b" not in str(caught.value)


def test_a_collector_that_is_not_running():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(CollectorError, match="could not be reached") as caught:
            send_spans(f"http://me:s3cret@127.0.0.1:{reserved.getsockname()[1]}", ONE, {})
    assert "s3cret" not in str(caught.value)


@pytest.mark.parametrize(
    ("url", "headers"),
    [
        ("collector.invalid:4318", {}),
        ("grpc://collector.invalid", {}),
        ("http://collector.invalid:99999", {}),
        ("http://collector.invalid", {"Key": "s3cret\n"}),
        ("http://collector.invalid", {"Key: s3cret": ""}),
    ],
)
def test_bad_settings_are_refused_even_with_nothing_to_send(url, headers):
    with pytest.raises(InputError) as caught:
        send_spans(url, [], headers)
    assert "s3cret" not in str(caught.value)
