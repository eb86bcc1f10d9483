"""Embeddings over each wire format that has them."""

from pathlib import Path

import httpx
import pytest

from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.providers.base import CallError
from llmeval_tui.core.providers.embedding import Embedder
from llmeval_tui.core.providers.keys import Keys
from llmeval_tui.core.providers.transport import Http
from tests.support.wire import Canned, request_for, spec_for


async def embed(server, wire, **fields):
    spec, http = spec_for(wire, **fields), Http(1, httpx.MockTransport(server._answer))
    request = request_for(spec, turns=(Message("user", "one"), Message("user", "two")))
    return await Embedder(spec, Keys(Path(__file__).parent), http).complete(request)


async def test_openai(monkeypatch):
    monkeypatch.setenv("MY_KEY", "secret-key")
    data = [{"embedding": [3, 4]}, {"embedding": [2.0, 0]}]
    server = Canned({"data": data, "usage": {"prompt_tokens": 7, "total_tokens": 7}})
    reply = await embed(server, "chat", api_key_env="MY_KEY", params={"dimensions": 2})
    assert (float(reply.text), reply.usage.total_tokens) == (0.6, 7)
    assert server.request.url.path == "/embeddings"
    assert server.request.headers["authorization"] == "Bearer secret-key"
    assert (server.body["input"], server.body["dimensions"]) == (["one", "two"], 2)


async def test_a_hosted_model_has_its_listed_price(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "secret-key")
    server = Canned({"data": [{"embedding": [1]}] * 2, "usage": {"prompt_tokens": 1000}})
    reply = await embed(server, "chat", base_url=None, model="text-embedding-3-small")
    assert reply.cost_usd == pytest.approx(0.00002)


async def test_ollama_is_told_not_to_cut_a_long_text():
    server = Canned({"embeddings": [[1, 0], [0, 1]], "prompt_eval_count": 4})
    reply = await embed(server, "ollama")
    assert (float(reply.text), reply.usage.input_tokens) == (0, 4)
    assert (server.request.url.path, server.body["truncate"]) == ("/api/embed", False)


@pytest.mark.parametrize(
    "vectors",
    [[], [[1]], [[1], [1, 2]], [[0], [1]], [[], []], [["a"], ["b"]], [[[1]], [[1]]], None],
)
async def test_what_is_not_two_vectors_is_an_error(vectors):
    with pytest.raises(CallError, match="usable vector"):
        await embed(Canned({"embeddings": vectors}), "ollama")
