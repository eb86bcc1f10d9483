"""What is sent, and where. The transport is canned, so no address here is contacted."""

from contextlib import suppress

import pytest

from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.providers.base import CallError, Completion, ToolCall, ToolResult
from tests.support.wire import FORMATS, WEATHER, Canned, spec_for

ASKED = [{"role": "user", "content": "Hi"}]
SCHEMA = {
    "type": "object",
    "properties": {"minimum": {"type": "number", "maximum": 1}},
    "required": ["minimum"],
    "additionalProperties": False,
}


async def sent(spec, **fields):
    server = Canned({}, 500)
    with suppress(CallError):
        await server.ask(spec, **fields)
    return server


@pytest.mark.parametrize(
    ("wire", "path", "body"),
    [
        ("chat", "/chat/completions", {"messages": ASKED}),
        ("responses", "/responses", {"input": ASKED, "store": False}),
        ("messages", "/v1/messages", {"messages": ASKED, "max_tokens": 8192}),
        (
            "ollama",
            "/api/chat",
            {"messages": ASKED, "stream": False, "truncate": False, "shift": False},
        ),
    ],
)
async def test_only_what_is_set_is_sent(wire, path, body):
    server = await sent(spec_for(wire, max_output_tokens=0, reasoning_effort=""))
    assert (server.request.url.path, server.body) == (path, {"model": "m", **body})


@pytest.mark.parametrize(
    ("wire", "expected"),
    [
        ("chat", {"temperature": 0, "max_tokens": 9, "reasoning_effort": "low"}),
        ("responses", {"temperature": 0, "max_output_tokens": 9, "reasoning": {"effort": "low"}}),
        ("messages", {"temperature": 0, "max_tokens": 9, "output_config": {"effort": "low"}}),
        ("ollama", {"options": {"temperature": 0, "num_predict": 9}, "think": "low"}),
    ],
)
async def test_settings(wire, expected):
    spec = spec_for(wire, temperature=0, max_output_tokens=9, reasoning_effort="low")
    server = await sent(spec, instructions="Be brief.")
    assert server.body.items() >= expected.items()
    assert b"Be brief." in server.request.content


async def test_params_merge_into_the_body(monkeypatch):
    monkeypatch.setenv("KEEP", "5m")
    params = {"options": {"num_ctx": 8192}, "shift": None, "keep_alive": "${KEEP}"}
    body = (await sent(spec_for("ollama", temperature=1, params=params))).body
    assert (body["options"], body["keep_alive"]) == ({"temperature": 1, "num_ctx": 8192}, "5m")
    assert "shift" not in body


async def test_vendor_blocks():
    spec = spec_for("chat", provider="openrouter", openrouter={"only": ["a"], "sort": ""})
    body = (await sent(spec)).body
    assert body["provider"] == {"require_parameters": True, "only": ["a"]}
    assert body["plugins"] == [{"id": "context-compression", "enabled": False}]
    assert (await sent(spec_for("chat", provider="sglang", sglang={"top_k": 3}))).body["top_k"] == 3
    own = {"format": "json", "temperature": 0, "keep_alive_seconds": 60}
    body = (await sent(spec_for("ollama", ollama=own))).body
    assert (body["format"], body["options"], body["keep_alive"]) == ("json", {"temperature": 0}, 60)


@pytest.mark.parametrize(
    ("wire", "fields", "mark"),
    [
        ("chat", {}, b"prompt_cache_key"),
        ("responses", {}, b"prompt_cache_key"),
        ("messages", {}, b"cache_control"),
        ("chat", {"provider": "openrouter"}, b"cache_control"),
    ],
)
async def test_prefix_caching(wire, fields, mark):
    for mode in ("default", "prefix"):
        server = await sent(spec_for(wire, cache_mode=mode, **fields), instructions="Rules")
        assert (mark in server.request.content) == (mode == "prefix")


async def test_response_schema():
    body = {wire: (await sent(spec_for(wire), response_schema=SCHEMA)).body for wire in FORMATS}
    named = {"name": "answer", "schema": SCHEMA, "strict": True}
    assert body["chat"]["response_format"] == {"type": "json_schema", "json_schema": named}
    assert body["responses"]["text"]["format"] == {"type": "json_schema", **named}
    assert body["ollama"]["format"] == SCHEMA
    assert body["messages"]["output_config"]["format"]["schema"]["properties"] == {
        "minimum": {"type": "number", "description": '{"maximum":1}'}
    }
    loose = await sent(spec_for("chat"), response_schema={**SCHEMA, "required": []})
    assert loose.body["response_format"]["json_schema"]["strict"] is False


A, B = ToolCall("1", "a", {}), ToolCall("2", "b", {})


@pytest.mark.parametrize(
    ("wire", "echo", "expected"),
    [
        (
            "chat",
            {"signed": 1},
            [
                {"signed": 1},
                {"role": "tool", "tool_call_id": "1", "content": "ok"},
                {"role": "tool", "tool_call_id": "2", "content": "no"},
            ],
        ),
        (
            "responses",
            [{"signed": 1}],
            [
                {"signed": 1},
                {"type": "function_call_output", "call_id": "1", "output": "ok"},
                {"type": "function_call_output", "call_id": "2", "output": "no"},
            ],
        ),
        (
            "messages",
            [{"type": "thinking"}],
            [
                {"role": "assistant", "content": [{"type": "thinking"}]},
                {
                    "role": "user",
                    "content": [
                        {"type": "tool_result", "tool_use_id": i, "content": c, "is_error": e}
                        for i, c, e in (("1", "ok", False), ("2", "no", True))
                    ],
                },
            ],
        ),
        (
            "ollama",
            {"signed": 1},
            [
                {"signed": 1},
                {"role": "tool", "tool_name": "a", "tool_call_id": "1", "content": "ok"},
                {"role": "tool", "tool_name": "b", "tool_call_id": "2", "content": "no"},
            ],
        ),
    ],
)
async def test_a_turn_is_echoed_and_followed_by_its_results(wire, echo, expected):
    turn = Completion(tool_calls=(A, B), echo=echo)
    turns = (Message("user", "Hi"), turn, ToolResult(A, "ok"), ToolResult(B, "no", failed=True))
    body = (await sent(spec_for(wire), turns=turns, tools=(WEATHER,))).body
    assert body.get("messages", body.get("input")) == ASKED + expected
    assert len(body["tools"]) == 1


@pytest.mark.parametrize(
    ("wire", "base", "target"),
    [
        ("chat", "/v1/", "/v1/chat/completions"),
        ("chat", "/v1/chat/completions", "/v1/chat/completions"),
        ("chat", "/d?api-version=1", "/d/chat/completions?api-version=1"),
        ("messages", "/v1", "/v1/messages"),
        ("ollama", "/v1", "/api/chat"),
    ],
)
async def test_base_url_as_users_write_it(wire, base, target):
    server = await sent(spec_for(wire, base_url=f"http://127.0.0.1:8080{base}"))
    assert server.request.url.raw_path.decode() == target


@pytest.mark.parametrize(
    ("base_url", "header"),
    [
        (None, "Bearer default-key"),
        ("https://api.openai.com/v1/", "Bearer default-key"),
        ("http://api.openai.com/v1", None),
        ("https://api.openai.com.example/v1", None),
        ("http://127.0.0.1:8080/v1", None),
    ],
)
async def test_default_key_goes_only_to_its_own_host(monkeypatch, base_url, header):
    monkeypatch.setenv("OPENAI_API_KEY", "default-key")
    server = await sent(spec_for("chat", base_url=base_url))
    assert server.request.headers.get("authorization") == header


async def test_openai_gets_the_newer_name_of_the_cap(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "default-key")
    body = (await sent(spec_for("chat", base_url=None, max_output_tokens=9))).body
    assert (body["max_completion_tokens"], body.get("max_tokens")) == (9, None)


async def test_named_key_and_headers(monkeypatch):
    monkeypatch.setenv("MINE", "my-key\n")
    spec = spec_for("messages", api_key_env="MINE", headers={"X-Team": "a ${MINE}"})
    headers = (await sent(spec)).request.headers
    assert (headers["x-api-key"], headers["x-team"]) == ("my-key", "a my-key")
    assert headers["anthropic-version"] == "2023-06-01"


@pytest.mark.parametrize("value", ["", "line\nbreak", "“quoted”"])
async def test_missing_or_unusable_key_is_fatal_and_not_quoted(monkeypatch, value):
    monkeypatch.setenv("ANTHROPIC_API_KEY", value)
    with pytest.raises(CallError, match=r"ANTHROPIC_API_KEY is not set|x-api-key holds") as caught:
        await Canned({}).ask(spec_for("messages", base_url=None))
    failure = caught.value.failure
    assert (failure.category, failure.fatal) == (Category.INITIALIZATION_FAILED, True)
    assert not value or value not in failure.message


@pytest.mark.parametrize(
    ("model", "cap", "thinking", "max_tokens"),
    [
        ("claude-haiku-4-5", None, {"type": "enabled", "budget_tokens": 2048}, 10240),
        ("claude-sonnet-4-20250514", 3000, {"type": "enabled", "budget_tokens": 1500}, 3000),
        ("claude-3-7-sonnet-latest", 1025, {"type": "enabled", "budget_tokens": 1024}, 1025),
        ("claude-sonnet-4-6", None, {"type": "adaptive"}, 8192),
        ("claude-opus-5", 9, {"type": "adaptive"}, 9),
    ],
)
async def test_claude_thinks_by_budget_up_to_4_5(model, cap, thinking, max_tokens):
    spec = spec_for("messages", model=model, reasoning_effort="low", max_output_tokens=cap)
    body = (await sent(spec)).body
    assert (body["thinking"], body["max_tokens"]) == (thinking, max_tokens)
    assert ("output_config" in body) == (thinking["type"] == "adaptive")


@pytest.mark.parametrize(("model", "asked"), [("my-deployment", True), ("gpt-4.1", False)])
async def test_a_tool_loop_on_responses_asks_for_reasoning_that_it_can_send_back(model, asked):
    body = (await sent(spec_for("responses", model=model), tools=(WEATHER,))).body
    assert (body.get("include") == ["reasoning.encrypted_content"]) == asked
