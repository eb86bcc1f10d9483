import json

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.providers import pacing
from llmeval_tui.core.providers.transport import Http
from llmeval_tui.core.targets.http_agent import HttpAgent
from tests.support.resources import resources_in

TOKEN = "t0ken-of-the-agent"
AWKWARD = '"}, \n{{ n }} ${AGENT_TOKEN} \ud83d'


@pytest.fixture
def received():
    return []


@pytest.fixture
async def run(tmp_path, monkeypatch, received):
    monkeypatch.setenv("AGENT_TOKEN", TOKEN)
    monkeypatch.setattr(pacing, "FIRST_BACKOFF_S", 0.001)
    pending = []

    async def answer(request):
        received.append((request.headers, await request.json()))
        reply = pending.pop(0)
        return web.Response(status=reply) if isinstance(reply, int) else web.Response(text=reply)

    async def run(*replies, **settings):
        pending[:] = [json.dumps(reply) if isinstance(reply, dict) else reply for reply in replies]
        spec = Spec(provider="http", url=str(server.make_url("/")), **settings)
        agent = HttpAgent(spec, resources_in(tmp_path, http=http, pacer=pacing.Pacer(1, 1, 30)))
        return await agent.run(Prompt(input=AWKWARD, case_id="one", variables={"n": [1, 2]}))

    app = web.Application()
    app.router.add_post("/", answer)
    http = Http(1)
    async with TestServer(app) as server:
        yield run
        await http.aclose()


async def test_the_body_is_filled_once_and_after_parsing(run, received):
    body = {"q": ["Ask: {{ input }}", "{{n}}", "{{ case_id }} {{ n }}"], "k": "${AGENT_TOKEN}"}
    await run("ok", body=body, headers={"Authorization": "Bearer ${AGENT_TOKEN}"})
    [(headers, sent)] = received
    assert sent == {"q": [f"Ask: {AWKWARD}", [1, 2], "one [1, 2]"], "k": TOKEN}
    assert headers["Authorization"] == f"Bearer {TOKEN}"


async def test_by_default_the_case_goes_in_and_a_report_comes_out(run, received):
    outcome = await run({"output": "done", "steps": [], "usage": "light"})
    assert (received[0][1]["input"], received[0][1]["vars"]) == (AWKWARD, {"n": [1, 2]})
    assert (outcome.text, outcome.steps, outcome.usage) == ("done", (), None)
    assert outcome.elapsed_ms > 0


@pytest.mark.parametrize(
    ("reply", "what"),
    [
        ('data: {"delta": "MA"}\n\ndata: {"delta": "PLE"}\n\n', "an event stream"),
        (": hello\r\n\r\nevent: token\r\ndata: MA\r\n\r\n", "an event stream"),
        ('{"delta": "MA"}\n{"delta": "PLE"}\n', "a stream of JSON"),
        ('0:"MA"\n0:"PLE"\n', "a stream of JSON"),
        ("\n<!DOCTYPE html><title>Sign in</title>", "a web page"),
    ],
)
async def test_a_stream_or_a_page_is_graded_only_on_request(run, reply, what):
    assert f"The reply is {what}" in (await run(reply)).failure.message
    assert (await run(reply, output_pointer="")).text == reply


@pytest.mark.parametrize(
    ("reply", "pointer", "text"),
    [
        ("data: none was found", None, "data: none was found"),
        ("<b>Yes</b>", None, "<b>Yes</b>"),
        ("plain", None, "plain"),
        ('"quoted"', None, "quoted"),
        ("1.10", None, "1.10"),
        ('{"a": 1.10}', "", '{"a": 1.10}'),
        ('{"output": [{"a": 0}]}', "/output/0", '{"a": 0}'),
    ],
)
async def test_where_the_answer_is(run, reply, pointer, text):
    outcome = await run(reply, output_pointer=pointer)
    assert (outcome.text, outcome.steps, outcome.failure) == (text, None, None)


async def test_steps_and_usage_are_found_beside_the_answer(run):
    usage = {"prompt_tokens": 3, "completion_tokens": 1}
    reply = {"text": "done", "log": [{"tool": "search"}], "usage": usage}
    outcome = await run(reply, output_pointer="/text", steps_pointer="/log")
    assert (outcome.text, outcome.steps[0].tool, outcome.usage) == ("done", "search", Usage(3, 1))


@pytest.mark.parametrize(
    ("reply", "settings", "words"),
    [
        ({"error": "down"}, {}, "Set output_pointer"),
        ("", {}, "wrote nothing"),
        ("<html>", {"output_pointer": "/text"}, "output_pointer finds nothing"),
        ({"text": None}, {"output_pointer": "/text"}, "no answer"),
        ({"output": "done"}, {"steps_pointer": "/log"}, "steps_pointer finds nothing"),
    ],
)
async def test_a_reply_without_an_answer_is_an_error(run, reply, settings, words):
    outcome = await run(reply, **settings)
    assert not outcome.answered
    assert words in outcome.failure.message


@pytest.mark.parametrize(
    ("text", "words"),
    [("{{ inptu }}", '"inptu"'), ("{{ input | upper }}", "only plain"), ("${UNSET}", "not set")],
)
async def test_a_body_that_cannot_be_filled_is_not_sent(run, received, text, words):
    assert words in (await run(body={"q": text})).failure.message
    assert not received


async def test_attempts_are_counted(run):
    recovered, failed = await run(503, "ok"), await run(503, 503)
    assert (recovered.text, recovered.attempts) == ("ok", 2)
    assert (failed.answered, failed.attempts) == (False, 2)
