"""What unusual replies of a model come to in a whole run."""

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from llmeval_tui.core.api.running import prepare_resume
from llmeval_tui.core.providers import pacing
from tests.support.runs import DOLLAR_A_TOKEN, cases, hosted, run, suite_of
from tests.support.wire import chat_delta, chat_reply, sse

LOOKUP = [{"name": "lookup"}]
NO_SECRET = {"kind": "not_contains", "text": "secret"}
A_DOLLAR = {"prompt_tokens": 9, "completion_tokens": 1}


@pytest.fixture
async def server(monkeypatch):
    """Gives `server.replies` in turn, the last for ever. Each is a body, or that and a status."""

    async def answer(request):
        server.bodies.append(await request.json())
        reply = server.replies[min(len(server.bodies), len(server.replies)) - 1]
        if isinstance(reply, bytes):
            return web.Response(body=reply, content_type="text/event-stream")
        body, status = reply if isinstance(reply, tuple) else (reply, 200)
        return web.json_response(body, status=status)

    monkeypatch.setattr(pacing, "FIRST_BACKOFF_S", 0.001)
    app = web.Application()
    app.router.add_post("/{path:.*}", answer)
    async with TestServer(app) as server:
        server.bodies = []
        server.configuration = lambda **spec: hosted("a", base_url=str(server.make_url("")), **spec)
        yield server


def claude(stop, *blocks):
    usage = {"input_tokens": 9, "output_tokens": 1}
    return {"stop_reason": stop, "content": list(blocks), "usage": usage}


def only_trial(stored):
    [row] = stored.table().rows
    return stored.trial(row.key)


@pytest.mark.parametrize(
    ("reply", "category"),
    [
        (({"error": {"code": "tool_use_failed"}}, 400), "malformed_output"),
        (({"error": "error parsing tool call: raw='{'"}, 500), "malformed_output"),
        (chat_reply(None, "function_call_filter: MALFORMED_FUNCTION_CALL"), "malformed_output"),
        (chat_reply('<tool_call>\n{"name": lookup}\n</tool_call>'), "malformed_output"),
        ({"choices": [{"finish_reason": "content_filter: OTHER"}]}, "refused"),
        (sse(chat_delta("length"), {"error": {"code": 400, "message": "Limit"}}), "incomplete"),
    ],
)
async def test_what_the_model_did_wrong_fails_and_is_never_rolled_again(server, reply, category):
    server.replies = [reply, chat_reply()]
    configuration = server.configuration(stream=isinstance(reply, bytes))
    stored = await run(suite_of([configuration], cases(1, NO_SECRET), tools=LOOKUP))
    await prepare_resume(stored.id).go()
    trial = only_trial(stored)
    assert (trial.status, trial.error_category, len(server.bodies)) == ("failed", category, 1)


async def test_a_paused_turn_goes_on_and_its_providers_own_calls_are_steps(server):
    search = {"type": "server_tool_use", "id": "s", "name": "web_search", "input": {"q": "x"}}
    paused = claude("pause_turn", {"type": "text", "text": "Let me see. "}, search)
    server.replies = [paused, claude("end_turn", {"type": "text", "text": "Paris"})]
    configuration = server.configuration(provider="anthropic", prices=DOLLAR_A_TOKEN)
    rule = {"kind": "must_not_call", "tool": "web_search"}
    stored = await run(suite_of([configuration], cases(1, rule)))
    trial = only_trial(stored)
    assert server.bodies[1]["messages"][-1] == {"role": "assistant", "content": paused["content"]}
    assert (trial.status, trial.outcome.text) == ("failed", "Let me see. Paris")
    assert stored.info.spent_usd == 2


async def test_a_model_that_pauses_for_ever_reaches_the_step_cap(server):
    server.replies = [claude("pause_turn", {"type": "text", "text": "."})]
    suite = suite_of([server.configuration(provider="anthropic")], cases(1), run={"max_steps": 3})
    assert (only_trial(await run(suite)).error_category, len(server.bodies)) == ("step_limit", 3)


async def test_a_tool_loop_that_ends_in_a_garbled_call_has_no_known_cost(server):
    call = {"id": "1", "function": {"name": "lookup", "arguments": "{}"}}
    first = chat_reply(None, "tool_calls", A_DOLLAR, tool_calls=[call])
    server.replies = [first, ({"error": {"code": "tool_use_failed"}}, 400)]
    suite = suite_of([server.configuration(prices=DOLLAR_A_TOKEN)], cases(1), tools=LOOKUP)
    assert only_trial(await run(suite)).outcome.cost_usd is None
