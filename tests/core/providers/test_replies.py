"""Replies in shapes that hosted providers document."""

import email.utils
import gzip
import itertools
import json
import time
from codecs import BOM_UTF8

import pytest

from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.providers.base import CallError
from tests.support.wire import FORMATS, Canned, chat_delta, chat_reply, spec_for, sse

CHAT, STREAMED = spec_for("chat"), spec_for("chat", stream=True)


async def error_of(server, spec=CHAT):
    with pytest.raises(CallError) as caught:
        await server.ask(spec)
    return caught.value


def said(*parts, **fields):
    return {"type": "message", "content": list(parts), **fields}


@pytest.mark.parametrize(
    ("reply", "text", "reasoning"),
    [
        (chat_reply("\n<think>\nhm\n</think>\n\nYes"), "Yes", "hm"),
        (chat_reply("<think>hm", "length"), "", "hm"),
        (chat_reply('{"a": "<think>x</think>"}'), '{"a": "<think>x</think>"}', None),
        (chat_reply("Yes", reasoning_content="hm"), "Yes", "hm"),
        (chat_reply(None, "length", reasoning="hm"), "", "hm"),
    ],
)
async def test_reasoning_is_kept_apart(reply, text, reasoning):
    completion = await Canned(reply).ask(CHAT)
    assert (completion.text, completion.reasoning) == (text, reasoning)


async def test_commentary_is_not_the_answer():
    output = [
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "hm"}]},
        said({"type": "output_text", "text": "Looking."}, phase="commentary"),
        said({"type": "output_text", "text": "Yes"}),
    ]
    reply = await Canned({"status": "completed", "output": output}).ask(spec_for("responses"))
    assert (reply.text, reply.reasoning, reply.echo) == ("Yes", "hm", output)


@pytest.mark.parametrize(
    ("wire", "reply"),
    [
        ("chat", chat_reply(None, refusal="No")),
        ("chat", chat_reply("", "content_filter")),
        ("messages", {"content": [], "stop_reason": "refusal"}),
        ("responses", {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}),
        (
            "responses",
            {"status": "completed", "output": [said({"type": "refusal", "refusal": "No"})]},
        ),
    ],
)
async def test_refusal(wire, reply):
    assert (await Canned(reply).ask(spec_for(wire))).finish == "refused"


@pytest.mark.parametrize("reason", ["abort", None])
async def test_unknown_stop_reason_is_no_success(reason):
    assert "stopped for a reason" in str(await error_of(Canned(chat_reply(finish=reason))))


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        (
            {
                "prompt_tokens": 1000,
                "completion_tokens": 100,
                "prompt_tokens_details": {"cached_tokens": 800},
                "completion_tokens_details": {"reasoning_tokens": 40},
            },
            Usage(1000, 100, 800, 0, 40),
        ),
        ({"prompt_tokens": 10, "completion_tokens": 5, "total_tokens": 65}, Usage(10, 55)),
        ({"prompt_tokens": 0, "completion_tokens": 0}, None),
        ({"prompt_tokens": 10}, None),
        ({"prompt_tokens": "10", "completion_tokens": -1}, None),
    ],
)
async def test_usage(usage, expected):
    assert (await Canned(chat_reply(usage=usage)).ask(CHAT)).usage == expected


async def test_openrouters_cost_yields_to_the_suites_prices():
    server = Canned(chat_reply(usage={"cost": 0.5}))
    prices = {"input_per_million": 1, "output_per_million": 1}
    assert (await server.ask(spec_for("chat", provider="openrouter"))).cost_usd == 0.5
    assert (
        await server.ask(spec_for("chat", provider="openrouter", prices=prices))
    ).cost_usd is None


def call_part(arguments, name=None, **fields):
    return chat_delta(tool_calls=[{"function": {"name": name, "arguments": arguments}, **fields}])


async def test_interleaved_parallel_calls_and_broken_arguments():
    stream = sse(
        call_part('{"x"', "a", index=0, id="1"),
        call_part("{oops", "b", index=1, id="2"),
        call_part(": 1}", index=0),
        chat_delta("tool_calls"),
    )
    calls = (await Canned(stream).ask(STREAMED)).tool_calls
    assert [(c.id, c.name, c.arguments) for c in calls] == [
        ("1", "a", {"x": 1}),
        ("2", "b", "{oops"),
    ]


async def test_gemini_calls_without_index_keep_their_signature():
    stream = sse(
        call_part("{}", "a", id="1", extra_content={"signature": "s"}),
        call_part("", "b", id="2"),
        chat_delta("stop"),
    )
    reply = await Canned(stream).ask(STREAMED)
    assert [(call.name, call.arguments) for call in reply.tool_calls] == [("a", {}), ("b", {})]
    assert reply.echo["tool_calls"][0]["extra_content"] == {"signature": "s"}


async def test_streamed_reasoning_details_are_joined():
    parts = [{"text": "a"}, {"text": "b"}, {"text": "", "signature": "s"}]
    deltas = (chat_delta(reasoning_details=[{"type": "t", "index": 0, **p}]) for p in parts)
    reply = await Canned(sse(*deltas, chat_delta("stop"))).ask(STREAMED)
    assert reply.echo["reasoning_details"] == [
        {"type": "t", "index": 0, "text": "ab", "signature": "s"}
    ]


async def test_streamed_thinking_keeps_its_signature():
    block = {"type": "thinking", "thinking": ""}
    stream = sse(
        {"type": "message_start", "message": {"usage": {"input_tokens": 2, "output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": {"thinking": "hm"}},
        {"type": "content_block_delta", "index": 0, "delta": {"signature": "s"}},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "end_turn"},
            "usage": {"input_tokens": None, "cache_creation_input_tokens": 5, "output_tokens": 9},
        },
        {"type": "message_stop"},
    )
    reply = await Canned(stream).ask(spec_for("messages", stream=True))
    assert reply.echo == [{"type": "thinking", "thinking": "hm", "signature": "s"}]
    assert (reply.reasoning, reply.usage) == ("hm", Usage(7, 9, cache_write_tokens=5))


async def test_text_survives_being_sent_byte_by_byte():
    raw = 'data: {"choices": [{"delta": {"content": "é\u2028"}}]}\n\n'.encode()
    halves = (chat_delta(content=half) for half in ("\ud83d", "\ude00", "\ud83d"))
    stream = b": keep-alive\n\n" + raw + sse(*halves, chat_delta("stop"))
    reply = await Canned([bytes([byte]) for byte in stream]).ask(STREAMED)
    assert reply.text == "é\u2028😀\ud83d"


async def test_server_that_does_not_stream_is_still_read():
    reply = await Canned(chat_reply()).ask(STREAMED)
    assert (reply.text, reply.first_token_ms) == ("Hello", None)


@pytest.mark.parametrize(
    ("wire", "stream"),
    [
        ("chat", sse(chat_delta(content="Hel"), {"error": {"code": 502, "message": "down"}})),
        ("chat", sse(chat_delta(content="Hel"), chat_delta(), "[DONE]")),
        ("messages", sse({"type": "error", "error": {"type": "overloaded_error"}})),
        ("responses", sse({"type": "error", "code": "server_error", "message": "down"})),
        ("responses", sse({"type": "response.failed", "response": {"status": "failed"}})),
        ("ollama", b'{"error": "down"}\n'),
    ],
)
async def test_failure_inside_a_stream_is_retried(wire, stream):
    assert (await error_of(Canned(stream), spec_for(wire, stream=True))).retryable


@pytest.mark.parametrize("wire", FORMATS)
@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    "body", [b"", b"<html>", b"[]", b"{}", b"data: 5\n\n", b'{"choices": null}', b"[" * 10**5]
)
async def test_nonsense_is_a_call_error(wire, stream, body):
    error = await error_of(Canned(body), spec_for(wire, stream=stream))
    assert not error.failure.category.final


async def test_sizes_are_bounded():
    endless = itertools.repeat(b"x" * 2**22)
    assert "64 MiB" in str(await error_of(Canned(endless), STREAMED))
    assert "4 MiB" in str(await error_of(Canned(chat_reply("x" * (2**22 + 1)))))


@pytest.mark.parametrize(
    ("status", "error", "category", "retryable", "fatal"),
    [
        (429, {"code": "rate_limit_exceeded"}, Category.RATE_LIMITED, True, False),
        (200, {"code": 429, "message": "slow"}, Category.RATE_LIMITED, True, False),
        (429, {"type": "insufficient_quota"}, Category.QUOTA_EXHAUSTED, False, True),
        (429, {"details": "enforced_spend_limit_reached"}, Category.QUOTA_EXHAUSTED, False, True),
        (402, "pay", Category.QUOTA_EXHAUSTED, False, True),
        (529, "overloaded", Category.RUN_FAILED, True, False),
        (400, {"code": "content_filter"}, Category.REFUSED, False, False),
        (400, {"code": "context_length_exceeded"}, Category.CONTEXT_OVERFLOW, False, False),
        (400, {"code": "unsupported_parameter"}, Category.INITIALIZATION_FAILED, False, True),
        (403, "Your input was flagged", Category.REFUSED, False, False),
        (403, "Your account was flagged", Category.INITIALIZATION_FAILED, False, True),
        (503, "no memory for this context size", Category.RUN_FAILED, True, False),
        (308, "moved", Category.INITIALIZATION_FAILED, False, True),
    ],
)
async def test_error_status(status, error, category, retryable, fatal):
    got = await error_of(Canned({"error": error}, status))
    assert (got.failure.category, got.retryable, got.failure.fatal) == (category, retryable, fatal)


@pytest.mark.parametrize(
    ("headers", "wait_s"),
    [
        ({"retry-after": "1.5"}, 1.5),
        ({"retry-after": "9", "retry-after-ms": "250"}, 0.25),
        ({"retry-after": "soon"}, None),
        ({"retry-after": "nan"}, None),
        ({"retry-after": "Sun Nov  6 08:49:37 1994"}, 0),
        ({"retry-after": "Fri, 31 Dec 99999999999999999999 23:59:59 GMT"}, None),
    ],
)
async def test_retry_after(headers, wait_s):
    assert (await error_of(Canned({}, 429, headers))).retry_after_s == wait_s


async def test_retry_after_as_a_date_and_the_servers_own_advice():
    date = email.utils.formatdate(time.time() + 60, usegmt=True)
    error = await error_of(Canned({}, 503, {"retry-after": date, "x-should-retry": "false"}))
    assert 50 < error.retry_after_s <= 60
    assert not error.retryable


@pytest.mark.parametrize(
    ("spec", "body"),
    [
        (CHAT, json.dumps(chat_reply("Hello")).encode()),
        (STREAMED, sse(chat_delta(content="Hel"), chat_delta("stop", content="lo"), "[DONE]")),
    ],
)
async def test_compression_and_a_byte_order_mark_change_nothing(spec, body):
    zipped = {"content-encoding": "gzip"}
    assert (await Canned(gzip.compress(body), headers=zipped).ask(spec)).text == "Hello"
    assert (await Canned(BOM_UTF8 + body).ask(spec)).text == "Hello"
    assert (await error_of(Canned(body, headers=zipped))).retryable


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (chat_reply(reasoning={"a": 1}), "where text belongs"),
        (chat_reply() | {"model": 4}, "where text belongs"),
        (chat_reply(tool_calls=[{"function": {"name": None}}]), "where text belongs"),
        (chat_reply(None, "tool_calls"), "holds no call"),
    ],
)
async def test_malformed_reply_is_an_error(reply, message):
    assert message in str(await error_of(Canned(reply)))


async def test_absurd_token_count_is_unknown():
    reply = chat_reply(usage={"prompt_tokens": 10**30, "completion_tokens": 1})
    assert (await Canned(reply).ask(CHAT)).usage is None


async def test_redirect_says_where_it_leads():
    error = await error_of(Canned({}, 307, {"location": "/v2/chat"}))
    assert "a redirect to /v2/chat, which is not followed" in str(error)


YES = {"type": "output_text", "text": "Yes"}
THOUGHT = {"type": "reasoning", "summary": []}


@pytest.mark.parametrize(
    ("done", "final"), [([], []), ([], [THOUGHT]), ([THOUGHT, said(YES)], [THOUGHT])]
)
async def test_an_answer_that_was_streamed_counts_though_the_last_event_lacks_it(done, final):
    stream = sse(
        {"type": "response.output_text.delta", "delta": "Yes"},
        *({"type": "response.output_item.done", "item": item} for item in done),
        {"type": "response.completed", "response": {"status": "completed", "output": final}},
    )
    reply = await Canned(stream).ask(spec_for("responses", stream=True))
    assert (reply.text, reply.finish) == ("Yes", "complete")


@pytest.mark.parametrize(
    ("item", "text", "finish"),
    [
        (said({"type": "text", "text": "Yes"}), "Yes", "complete"),
        (said(YES, status="incomplete"), "Yes", "truncated"),
        (said({"type": "refusal", "refusal": ""}), "", "refused"),
        (said({"type": "output_text", "text": "<think>hm"}), "", "truncated"),
    ],
)
async def test_a_completed_response_is_read_by_what_it_holds(item, text, finish):
    reply = await Canned({"status": "completed", "output": [item]}).ask(spec_for("responses"))
    assert (reply.text, reply.finish) == (text, finish)


async def test_placeholder_token_counts_are_unknown():
    stream = sse(
        {"type": "message_start", "message": {"usage": {"input_tokens": 9, "output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": "A"}},
        {"type": "message_delta", "delta": {"stop_reason": "end_turn"}},
        {"type": "message_stop"},
    )
    assert (await Canned(stream).ask(spec_for("messages", stream=True))).usage is None
    uncounted = chat_reply(usage={"prompt_tokens": 9, "completion_tokens": 0})
    assert (await Canned(uncounted).ask(CHAT)).usage is None


async def test_a_ping_need_not_be_json():
    stream = b"event: ping\ndata: ping\n\n" + sse(chat_delta("stop", content="Yes"))
    assert (await Canned(stream).ask(STREAMED)).text == "Yes"


@pytest.mark.parametrize(
    "message",
    ["Output blocked by content filtering policy", "Access is limited for safety reasons."],
)
async def test_a_filter_that_answers_with_an_error_is_a_refusal(message):
    error = {"error": {"type": "invalid_request_error", "message": message}}
    for server in Canned(error, 400), Canned(sse(error)):
        assert (await error_of(server, STREAMED)).failure.category is Category.REFUSED


@pytest.mark.parametrize("reason", ["eos_token", "end_turn", "STOP", "stop_sequence", "COMPLETE"])
async def test_other_names_for_a_normal_stop(reason):
    assert (await Canned(chat_reply(finish=reason)).ask(CHAT)).finish == "complete"


@pytest.mark.parametrize(("cap", "finish"), [(None, "complete"), (9, "complete"), (5, "truncated")])
async def test_a_stream_with_no_stop_reason_is_whole_if_it_ends_with_its_usage(cap, finish):
    usage = {"choices": [], "usage": {"prompt_tokens": 20, "completion_tokens": 5}}
    spec = spec_for("chat", stream=True, max_output_tokens=cap)
    events = [chat_delta(content="Yes"), usage]
    assert (await Canned(sse(*events, "[DONE]")).ask(spec)).finish == finish
    assert (await error_of(Canned(sse(*events)), spec)).retryable


async def test_mistrals_thinking_and_cached_tokens():
    parts = [
        {"type": "thinking", "thinking": [{"type": "text", "text": "hm"}]},
        {"type": "text", "text": "Yes"},
    ]
    usage = {"prompt_tokens": 20, "completion_tokens": 5, "num_cached_tokens": 16}
    stream = sse(
        chat_delta(content=parts[:1]), chat_delta("stop", content="Yes") | {"usage": usage}
    )
    for server, spec in (Canned(chat_reply(parts, usage=usage)), CHAT), (Canned(stream), STREAMED):
        reply = await server.ask(spec)
        assert (reply.text, reply.reasoning, reply.usage) == ("Yes", "hm", Usage(20, 5, 16))
        assert reply.echo["content"] == parts


@pytest.mark.parametrize("fields", [{}, {"id": ""}, {"index": 0}])
@pytest.mark.parametrize(
    ("parts", "calls"),
    [
        ([('{"x": 1}', "a"), ('{"x": 2}', "a")], [("a", {"x": 1}), ("a", {"x": 2})]),
        ([("", "a"), ("", "b"), ("{}", None)], [("a", {}), ("b", {})]),
        ([('{"x": {}', "a"), ("}", "a")], [("a", {"x": {}})]),
        ([("{}", "a"), ("{}", None)], [("a", "{}{}")]),
    ],
)
async def test_streamed_calls_without_ids_are_told_apart_by_their_names(fields, parts, calls):
    stream = sse(*(call_part(*part, **fields) for part in parts), chat_delta("tool_calls"))
    reply = await Canned(stream).ask(STREAMED)
    assert [(call.name, call.arguments) for call in reply.tool_calls] == calls


async def test_a_call_in_the_old_form_is_not_taken_for_an_empty_answer():
    call = {"name": "delete", "arguments": "{}"}
    assert "function_call" in str(await error_of(Canned(chat_reply(None, function_call=call))))
    stream = sse(chat_delta("stop", function_call=call))
    assert "function_call" in str(await error_of(Canned(stream), STREAMED))


async def test_calls_that_responses_runs_itself_are_seen():
    output = [{"type": "web_search_call", "id": "1", "action": {"query": "x"}}, said(YES)]
    reply = await Canned({"status": "completed", "output": output}).ask(spec_for("responses"))
    assert [(c.name, c.arguments) for c in reply.server_calls] == [("web_search", {"query": "x"})]


@pytest.mark.parametrize(("upstream", "cost"), [(0.5, 0.75), (None, None)])
async def test_with_ones_own_key_openrouters_cost_is_only_its_fee(upstream, cost):
    usage = {"cost": 0.25, "is_byok": True, "cost_details": {"upstream_inference_cost": upstream}}
    reply = await Canned(chat_reply(usage=usage)).ask(spec_for("chat", provider="openrouter"))
    assert reply.cost_usd == cost
