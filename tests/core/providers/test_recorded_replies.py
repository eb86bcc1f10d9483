"""The parsers on unedited replies of llama.cpp and Ollama."""

import asyncio
from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.providers.base import CallError
from tests.support.wire import Canned, spec_for

SERVERS = ("llama-cpp", "ollama")


def on_both(*names):
    return [f"{server}/{name}" for server in SERVERS for name in names]


ANSWERS = [
    *on_both("chat", "chat-stream-usage", "responses", "responses-stream"),
    *on_both("messages", "messages-stream"),
    *("ollama/api-chat", "ollama/api-chat-stream"),
]
TOOL_CALLS = [
    *on_both("chat-tool", "chat-tool-stream", "responses-tool", "responses-tool-stream"),
    *on_both("messages-tool", "messages-tool-stream"),
    *("ollama/api-chat-tool", "ollama/api-chat-tool-stream"),
]
STREAMS = [name for name in ANSWERS + TOOL_CALLS if "stream" in name]


def load(data, name):
    (path,) = (data / "wire").glob(f"{name}.*")
    return path.read_bytes()


def spec_of(name, **fields):
    wire = name.split("/")[1].split("-")[0].replace("api", "ollama")
    return spec_for(wire, stream="stream" in name, **fields)


@pytest.mark.parametrize("name", ANSWERS)
async def test_answer(data, name):
    pieces = []
    reply = await Canned(load(data, name)).ask(spec_of(name), on_text=pieces.append)
    assert reply.text.startswith("The capital of France is Paris")
    assert (reply.finish, reply.model, reply.usage.input_tokens) == ("complete", "smollm2-135m", 32)
    assert "".join(pieces) == (reply.text if "stream" in name else "")
    assert (reply.first_token_ms is not None) == ("stream" in name)


@pytest.mark.parametrize("name", TOOL_CALLS)
async def test_tool_call(data, name):
    reply = await Canned(load(data, name)).ask(spec_of(name))
    (call,) = reply.tool_calls
    assert (call.name, call.arguments) == ("get_weather", {"city": "Paris"})
    assert call.id.encode() in load(data, name)
    assert reply.usage.input_tokens == (185 if name.startswith("ollama") else 193)


@pytest.mark.parametrize(
    "name",
    [
        *on_both("chat-truncated", "chat-truncated-stream", "chat-tool-truncated"),
        *on_both("responses-truncated", "messages-truncated", "messages-truncated-stream"),
        "ollama/api-chat-truncated",
    ],
)
async def test_cut_off_answer_is_truncated_and_calls_nothing(data, name):
    reply = await Canned(load(data, name)).ask(spec_of(name, max_output_tokens=3))
    assert (reply.finish, reply.tool_calls) == ("truncated", ())


@pytest.mark.parametrize("name", on_both("chat-stream"))
async def test_missing_usage_is_unknown(data, name):
    assert (await Canned(load(data, name)).ask(spec_of(name))).usage is None


OVERFLOW, SETUP = Category.CONTEXT_OVERFLOW, Category.INITIALIZATION_FAILED


@pytest.mark.parametrize(
    ("name", "status", "category"),
    [
        *((f"llama-cpp/{w}-overflow", 400, OVERFLOW) for w in ("chat", "responses", "messages")),
        *((f"ollama/{w}-overflow", 200, OVERFLOW) for w in ("chat", "responses", "messages")),
        ("llama-cpp/chat-overflow-stream", 400, OVERFLOW),
        ("ollama/api-chat-overflow", 200, OVERFLOW),
        ("ollama/api-chat-overflow-no-truncate", 400, OVERFLOW),
        ("llama-cpp/chat-wrong-key", 401, SETUP),
        ("llama-cpp/messages-wrong-key", 401, SETUP),
        ("llama-cpp/api-chat", 404, SETUP),
        ("ollama/chat-unknown-model", 404, SETUP),
        ("ollama/api-chat-unknown-model", 404, SETUP),
        ("ollama/api-chat-think-unsupported", 400, SETUP),
        ("llama-cpp/chat-malformed-json", 500, Category.RUN_FAILED),
        ("llama-cpp/messages-bad-request", 500, Category.RUN_FAILED),
        ("ollama/chat-bad-request", 400, Category.RUN_FAILED),
        ("ollama/api-chat-no-messages", 200, Category.RUN_FAILED),
    ],
)
async def test_error_is_named_and_not_retried(data, name, status, category):
    with pytest.raises(CallError) as caught:
        await Canned(load(data, name), status).ask(spec_of(name), "word " * 3000)
    error = caught.value
    assert (error.failure.category, error.retryable) == (category, False)
    assert error.failure.fatal == (category is SETUP)


async def test_ignored_cap_is_reported(data):
    spec = spec_for("chat", max_output_tokens=3, max_tokens_field="max_completion_tokens")
    with pytest.raises(CallError, match="max_tokens_field: max_tokens"):
        await Canned(load(data, "ollama/chat-max-completion-tokens")).ask(spec)


@pytest.mark.parametrize("name", STREAMS)
@given(cuts=st.lists(st.floats(0, 1), max_size=40), crlf=st.booleans())
def test_any_split_gives_the_same_answer(data, name, cuts, crlf):
    whole = load(data, name)
    sent = whole.replace(b"\n", b"\r\n") if crlf else whole
    edges = sorted({0, len(sent), *(int(cut * len(sent)) for cut in cuts)})

    async def read(reply):
        return replace(await Canned(reply).ask(spec_of(name)), first_token_ms=None)

    assert asyncio.run(read([sent[a:b] for a, b in pairwise(edges)])) == asyncio.run(read(whole))


@pytest.mark.parametrize("name", STREAMS)
async def test_stream_cut_anywhere_is_retried_or_whole(data, name):
    sent = load(data, name)
    whole = await Canned(sent).ask(spec_of(name))
    for end in range(0, len(sent), 61):
        try:
            reply = await Canned(sent[:end]).ask(spec_of(name))
        except CallError as error:
            assert error.retryable
        else:
            assert (reply.text, reply.tool_calls) == (whole.text, whole.tool_calls)
