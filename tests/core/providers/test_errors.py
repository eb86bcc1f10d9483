"""What a server's error is taken to mean, in the shapes that vendors send."""

import gzip
import json
import tracemalloc
import zlib

import pytest

from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.providers.base import CallError
from tests.support.wire import WEATHER, Canned, chat_reply, request_for, spec_for, sse

SETUP = Category.INITIALIZATION_FAILED


async def error_of(server, **spec):
    with pytest.raises(CallError) as caught:
        await server.ask(spec_for("chat", **spec), tools=(WEATHER,))
    return caught.value


def said(message, **fields):
    return {"error": {"message": message, "type": "invalid_request_error", **fields}}


def upstream(raw):
    return said("Provider returned error", metadata={"raw": raw})


@pytest.mark.parametrize(
    ("status", "body", "category"),
    [
        (400, said("Bad.", code="tool_use_failed"), Category.MALFORMED),
        (400, said("Your credit balance is 4.", code="json_validate_failed"), Category.MALFORMED),
        (500, {"error": "error parsing tool call: raw='context length'"}, Category.MALFORMED),
        (
            424,
            {"message": "Model produced invalid sequence as part of ToolUse."},
            Category.MALFORMED,
        ),
        (400, said("max_tokens or model output limit was reached."), Category.INCOMPLETE),
        (200, {"error": {"code": "bio_policy", "message": "Stopped."}}, Category.REFUSED),
        (400, said("No.", innererror={"code": "ResponsibleAIPolicyViolation"}), Category.REFUSED),
        (400, {"error": "This model's maximum prompt length is 9."}, Category.CONTEXT_OVERFLOW),
        (400, {"message": "Input is too long for requested model."}, Category.CONTEXT_OVERFLOW),
        (
            400,
            upstream(json.dumps(said("x", code="context_length_exceeded"))),
            Category.CONTEXT_OVERFLOW,
        ),
        (429, said("Request too large for m."), Category.RATE_LIMITED),
        (413, said("TPM: Limit 6000, Requested 9000."), Category.RATE_LIMITED),
        (
            400,
            said("Bad.", failed_generation="We do not support unknown models."),
            Category.RUN_FAILED,
        ),
        (400, said("Cannot read 'your credit balance is low'."), Category.RUN_FAILED),
        (400, said("messages.0: `temperature` is no role"), Category.RUN_FAILED),
        (400, said("Empty.", param="messages[0].content"), Category.RUN_FAILED),
        (400, said("The tools of this shop are sold out."), Category.RUN_FAILED),
    ],
)
async def test_an_error_of_one_case_is_not_sent_again_and_stops_no_other(status, body, category):
    error = await error_of(Canned(body, status, {"x-should-retry": "no"}), temperature=0)
    assert (error.failure.category, error.retryable, error.failure.fatal) == (
        category,
        False,
        False,
    )


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (400, said("`temperature` is deprecated for this model.")),
        (400, said("Invalid name.", param="tools[0].function.name")),
        (400, upstream("top_k must be under 41")),
        (422, {"message": {"detail": [{"loc": ["body", "top_k"], "msg": "Extra inputs"}]}}),
    ],
)
async def test_a_bad_setting_stops_the_configuration_unless_it_has_worked(status, body):
    spec = spec_for("chat", temperature=0, params={"top_k": 50})
    server = Canned(body, status)
    provider, request = server.provider(spec), request_for(spec, tools=(WEATHER,))
    with pytest.raises(
        CallError, match=r"(temperature|tools|top_k).* that setting.* params"
    ) as first:
        await provider.complete(request)
    server.reply, server.status = chat_reply(), 200
    await provider.complete(request)
    server.reply, server.status = body, status
    with pytest.raises(CallError) as later:
        await provider.complete(request)
    assert (first.value.failure.fatal, later.value.failure.fatal) == (True, False)


@pytest.mark.parametrize(
    ("status", "body", "advice"),
    [
        (407, b"<html>Log in</html>", "HTTPS_PROXY=http://USER:PASSWORD@"),
        (400, [{"error": {"message": "No.", "details": [{"reason": "API_KEY_INVALID"}]}}], "key"),
        (404, said("No.", code="DeploymentNotFound"), "model's name"),
        (400, {"message": "The provided model identifier is invalid."}, "model's name"),
    ],
)
async def test_advice_for_a_setup_that_cannot_work(status, body, advice):
    raw = body if isinstance(body, bytes) else json.dumps(body).encode()
    error = await error_of(Canned(raw, status))
    assert (error.failure.category, error.retryable, advice in str(error)) == (SETUP, False, True)


@pytest.mark.parametrize(
    ("error", "wait_s"),
    [
        ({"details": [{"retryDelay": "37s"}]}, 37),
        ({"message": "Limit 30, Used 29, Requested 5. Please try again in 250ms."}, 0.25),
    ],
)
async def test_a_wait_in_the_body_is_kept(error, wait_s):
    got = await error_of(Canned({"error": error}, 429))
    assert (got.retryable, got.retry_after_s) == (True, wait_s)


async def test_a_daily_quota_is_known_by_its_id():
    details = [{"violations": [{"quotaId": "GenerateRequestsPerDayPerProject"}]}]
    error = await error_of(Canned({"error": {"message": "Slow.", "details": details}}, 429))
    assert error.failure.category is Category.QUOTA_EXHAUSTED


async def test_a_garbled_call_reported_inside_a_stream_is_the_models_doing():
    error = await error_of(Canned(sse(said("x", code="tool_use_failed"))), stream=True)
    assert error.failure.category is Category.MALFORMED


async def test_stacked_compression_is_read_within_the_limit():
    headers = {"content-encoding": "deflate, gzip"}
    small = gzip.compress(zlib.compress(json.dumps(chat_reply()).encode()))
    assert (await Canned(small, headers=headers).ask(spec_for("chat"))).text == "Hello"
    deflater = zlib.compressobj()
    first, more = (
        deflater.compress(b" " * 2**20) + deflater.flush(zlib.Z_FULL_FLUSH) for _ in "12"
    )
    tracemalloc.start()
    error = await error_of(Canned(gzip.compress(first + more * 500), headers=headers))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "64 MiB" in str(error) and peak < 100 * 2**20


async def test_compression_that_is_cut_or_unknown_gives_no_answer():
    body = json.dumps(chat_reply()).encode()
    cut = Canned(gzip.compress(body)[:-4], headers={"content-encoding": "gzip"})
    assert (await error_of(cut)).retryable
    assert "compression" in str(await error_of(Canned(body, headers={"content-encoding": "br"})))
