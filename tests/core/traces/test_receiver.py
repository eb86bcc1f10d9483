import asyncio
import gzip
import json
import os
import sys

import httpx
import pytest
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.trace import StatusCode

from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.traces.read import read_traces
from llmeval_tui.core.traces.receiver import receiving
from tests.support.spans import agent, request, tool, tools_of

BODY = json.dumps(request(agent(), tool(2, "find")), indent=2).encode()
JSON = {"Content-Type": "application/json"}
GZIP = JSON | {"Content-Encoding": "gzip"}


async def post(url, body=BODY, headers=JSON):
    async with httpx.AsyncClient(trust_env=False, verify=False) as client:
        return await client.post(url, content=body, headers=headers)


def run_agent(url, compression):
    provider = TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter(url, compression=compression)))
    start = provider.get_tracer("test").start_as_current_span
    with start("agent", attributes={"gen_ai.operation.name": "invoke_agent"}) as root:
        for name in ("confirm", "delete"):
            attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name}
            with start(name, attributes=attributes) as span:
                if name == "delete":
                    span.set_status(StatusCode.ERROR, "locked")
    provider.shutdown()
    return f"{root.get_span_context().trace_id:032x}"


@pytest.mark.parametrize("compression", list(Compression))
async def test_the_sdk_exporter_is_received_and_reads_back(tmp_path, compression):
    seen = []
    async with receiving(tmp_path / "in", port=0, on_received=seen.append) as url:
        assert url.startswith("http://127.0.0.1:")
        trace_id = await asyncio.to_thread(run_agent, url, compression)
        (trace,) = read_traces([tmp_path / "in"])
    assert trace.id == trace_id and not trace.outcome.steps_incomplete
    assert [(s.tool, s.error) for s in trace.outcome.steps] == [
        ("confirm", None),
        ("delete", "locked"),
    ]
    assert [(batch.spans, batch.trace_ids) for batch in seen] == [(1, {trace_id})] * 3
    assert trace_id in seen[0].path.read_text()


async def test_a_batch_sent_twice_counts_once_and_a_cut_line_swallows_nothing(tmp_path):
    path = tmp_path / "t.jsonl"
    path.write_text('{"resourceSpans": [{"sco')
    async with receiving(path, port=0) as url:
        replies = await asyncio.gather(post(url), post(url, gzip.compress(BODY), GZIP))
    assert [(reply.status_code, reply.json()) for reply in replies] == [(200, {})] * 2
    problem, trace = read_traces([path])
    assert problem.line == 1 and trace.origin.endswith(":2")
    assert len(path.read_text().splitlines()) == 3


@pytest.mark.parametrize(
    ("body", "headers", "status", "said"),
    [
        (b"{}", JSON, 200, b"{}"),
        (b"", {"Content-Type": "application/x-protobuf"}, 200, b""),
        (b"{", JSON, 400, b"not valid JSON"),
        (b'{"spans": []}', JSON, 400, b"resourceSpans"),
        (json.dumps(request({"name": "x"})).encode(), JSON, 400, b"traceId"),
        (b"\xff\xff", {"Content-Type": "application/x-protobuf"}, 400, b"not a valid Export"),
        (BODY, GZIP, 400, b"compressed"),
        (BODY, {"Content-Type": "text/plain"}, 415, b"application/json"),
        (b" " * 5001, JSON, 413, b"5,000 bytes"),
        (gzip.compress(BODY + b" " * 10**6), GZIP, 413, b"5,000 bytes"),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
async def test_empty_and_bad_requests_write_nothing(tmp_path, body, headers, status, said):
    async with receiving(tmp_path, port=0, max_body_bytes=5000) as url:
        reply = await post(url, body, headers)
    assert reply.status_code == status and said in reply.content
    assert list(tmp_path.iterdir()) == []


async def test_logs_are_not_acknowledged(tmp_path):
    async with receiving(tmp_path, port=0) as url:
        assert (await post(url.replace("traces", "logs"))).status_code == 404


async def test_what_cannot_be_made_durable_is_not_acknowledged(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    seen = []
    path = tmp_path / "t.jsonl"
    async with receiving(path, port=0, on_received=seen.append) as url:
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", full)
            assert (await post(url)).status_code == 503
        assert (path.read_bytes(), seen) == (b"", [])
        assert (await post(url)).status_code == 200
    assert tools_of(*read_traces([path])) == ["find"]


async def test_a_port_in_use(tmp_path):
    async with receiving(tmp_path, port=0) as url:
        with pytest.raises(InputError, match=r"cannot listen on 127\.0\.0\.1"):
            async with receiving(tmp_path, port=httpx.URL(url).port):
                pass


async def test_a_document_is_not_appended_to(tmp_path):
    (tmp_path / "t.json").write_bytes(BODY)
    with pytest.raises(InputError, match="not JSON Lines"):
        async with receiving(tmp_path / "t.json", port=0):
            pass
    assert (tmp_path / "t.json").read_bytes() == BODY


async def test_the_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "llmeval_tui.core.traces.protobuf", raising=False)
    monkeypatch.setitem(sys.modules, "google.protobuf.json_format", None)
    with pytest.raises(InputError, match=r'needs the "serve" extra.*opentelemetry-proto'):
        async with receiving(tmp_path, port=0):
            pass
