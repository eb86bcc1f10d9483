"""An embedder in a run has the retries, prices, caps and reuse of any call."""

import json
import os

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from llmeval_tui.core.analysis.metrics import columns
from llmeval_tui.core.api.runs import OpenRun
from llmeval_tui.core.api.traces import prepare_check
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.traces.fields import TranscriptFields
from tests.support.runs import cases, run, scripted, suite_of

MEANING = {"kind": "similar", "id": "meaning", "text": "reference", "method": "embedding"}
PRICES = {"input_per_million": 1000, "output_per_million": 0}


@pytest.fixture
async def server():
    """Refuses with each of its `statuses` first, and keeps what it answered in `asked`."""

    async def embed(request):
        if served.statuses:
            return web.json_response({}, status=served.statuses.pop(), headers={"retry-after": "0"})
        served.asked.append((await request.json())["input"])
        data = [{"embedding": [1, 0]}, {"embedding": [3, 4]}]
        return web.json_response({"data": data, "usage": {"prompt_tokens": 10}})

    app = web.Application()
    app.router.add_post("/v1/embeddings", embed)
    async with TestServer(app) as served:
        served.asked, served.statuses = [], []
        served.spec = {"provider": "openai", "model": "m", "base_url": str(served.make_url("/v1"))}
        yield served


def suite_with(spec, count=2, check=MEANING, **fields):
    embedders = [{"id": "vectors", "spec": spec}]
    return suite_of([scripted("a", "answer")], cases(count, check), embedders=embedders, **fields)


async def report_on(suite, **options):
    return OpenRun.of(await run(suite, **options)).report


async def test_it_is_retried_priced_and_reused(server):
    server.statuses.append(429)
    suite = suite_with(server.spec | {"prices": PRICES})
    report = await report_on(suite)
    assert server.asked == [["reference", "answer"]] * 2
    assert (report.candidates[0].scores["meaning"].mean, report.info.spent_usd) == (0.6, 0.02)
    cells = {
        m.heading: m.of(report.candidates[0])
        for m in columns(report.info, report.candidates, "app")
    }
    assert cells["Embedding cost"] == 0.02 and "Judge cost" not in cells
    again = await report_on(suite, offline=True)
    assert (again.candidates[0].scores["meaning"].mean, again.info.spent_usd) == (0.6, 0)
    assert len(server.asked) == 2


async def test_a_cap_stops_it_and_needs_its_prices(server):
    gate = {"min_mean": {"meaning": 0.5}}
    suite = suite_with(server.spec | {"prices": PRICES}, 10, gate=gate)
    report = await report_on(suite, max_cost=0.035)
    assert len(server.asked) == 3 and report.decision.status == "undecided"
    with pytest.raises(InputError, match='prices of embedder "vectors" are unknown'):
        await run(suite_with(server.spec), max_cost=1)


async def test_a_refused_key_leaves_the_scores_missing(server):
    server.statuses += [401, 401]
    report = await report_on(suite_with(server.spec))
    score = report.candidates[0].scores["meaning"]
    assert (score.mean, score.missing, report.decision.status) == (None, 2, "undecided")
    assert 'Embedder "vectors"' in report.info.stopped["a"]


async def test_another_embedder_unpairs_the_cases(server):
    first = await run(suite_with(server.spec))
    report = await report_on(suite_with(server.spec | {"model": "other"}), baseline=first.id)
    assert report.comparisons[0].changed == ("c0", "c1")


async def test_a_suite_lends_it_to_a_check_of_traces(server, tmp_path):
    messages = [{"role": "user", "content": "Hello?"}, {"role": "assistant", "content": "Hi."}]
    (traces := tmp_path / "chats.jsonl").write_text(json.dumps({"messages": messages}))
    (rules := tmp_path / "rules.json").write_text(json.dumps([MEANING]))
    lender = suite_with(server.spec)
    prepared = prepare_check(
        [traces], rules, TranscriptFields(), judged_by=lender, on_problem=print
    )
    assert OpenRun.of(await prepared.go()).report.candidates[0].scores["meaning"].mean == 0.6


@pytest.mark.parametrize(
    ("spec", "check", "message"),
    [
        ({"provider": "anthropic"}, {}, 'provider "anthropic" gives no embeddings'),
        ({"temperature": 0}, {}, '"temperature" has no effect on an embedder'),
        ({}, {"embedder": "vector"}, 'unknown embedder "vector"'),
        ({}, {"embedder": "vectors", "method": "edit"}, "no effect without method: embedding"),
    ],
)
def test_what_cannot_work_is_refused(spec, check, message):
    with pytest.raises(InputError, match=message):
        suite_with({"provider": "openai", "model": "m"} | spec, check=MEANING | check)


@pytest.mark.real_model
async def test_a_real_model_puts_a_paraphrase_above_another_subject():
    if not (url := os.environ.get("LLMEVAL_TEST_EMBED_URL")):
        pytest.skip("needs a server of all-MiniLM-L6-v2: set LLMEVAL_TEST_EMBED_URL")
    answers = ["My parcel is late.", "The package has not arrived on time.", "Cats like fish."]
    spec = {"provider": "openai", "model": "minilm", "base_url": f"{url.removesuffix('/v1')}/v1"}
    suite = suite_of(
        [scripted(f"a{n}", text) for n, text in enumerate(answers)],
        cases(1, MEANING | {"text": answers[0]}),
        embedders=[{"id": "minilm", "spec": spec | {"prices": PRICES}}],
    )
    report = await report_on(suite)
    same, close, far = (c.scores["meaning"].mean for c in report.candidates)
    assert same > 0.99 and close > 0.4 and far < 0.2 and report.info.spent_usd > 0
