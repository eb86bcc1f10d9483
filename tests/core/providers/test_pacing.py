"""The pacer on a simulated clock, so that minutes of waiting take no time."""

import asyncio
import random
import selectors
from types import SimpleNamespace

import pytest

from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.providers import pacing
from llmeval_tui.core.providers.base import CallError, Completion
from llmeval_tui.core.providers.pacing import Paced, Pacer
from tests.support.wire import request_for, spec_for


class SkippingSelector(selectors.DefaultSelector):
    now = 0.0

    def select(self, timeout=None):
        assert timeout is not None, "every task waits for ever"
        self.now += timeout
        return []


@pytest.fixture
def run(monkeypatch):
    selector = SkippingSelector()
    loop = asyncio.SelectorEventLoop(selector)
    loop.time = lambda: selector.now
    clock = SimpleNamespace(time=loop.time, monotonic=loop.time, perf_counter=loop.time)
    monkeypatch.setattr(pacing, "time", clock)
    monkeypatch.setattr(pacing, "random", random.Random(0))
    yield loop.run_until_complete
    loop.close()


def now():
    return asyncio.get_running_loop().time()


def limited(wait_s=1):
    return CallError("429", Category.RATE_LIMITED, retryable=True, retry_after_s=wait_s)


class Server:
    """Answers in 0.2 s, unless `fault(server)` gives an error."""

    def __init__(self, fault=lambda server: None):
        self.fault, self.busy, self.starts, self.loads = fault, 0, [], []

    async def __call__(self):
        self.starts.append(now())
        if error := self.fault(self):
            await asyncio.sleep(0.002)
            raise error
        self.busy += 1
        self.loads.append(self.busy)
        await asyncio.sleep(0.2)
        self.busy -= 1
        return "answer"


async def work(pacer, server, calls, workers=64, tokens=0):
    jobs = iter(range(calls))

    async def worker():
        for _ in jobs:
            await pacer.call(server, tokens)

    await asyncio.gather(*(worker() for _ in range(workers)))
    return now()


def test_only_the_answering_attempt_is_timed(run):
    server = Server(lambda server: len(server.starts) < 3 and limited(5))
    result = run(Pacer(4, 5, 60).call(server))
    assert (result.value, result.attempts, result.started_at) == ("answer", 3, server.starts[2])
    assert result.elapsed_ms == pytest.approx(200)
    assert server.starts[1] >= 5 and server.starts[2] - server.starts[1] >= 5


@pytest.mark.parametrize(
    ("error", "retries", "attempts", "fatal"),
    [
        (limited(), 0, 1, False),
        (limited(), 3, 4, False),
        (limited(3600), 3, 1, True),
        (CallError("400"), 3, 1, False),
        (CallError("quota", fatal=True), 3, 1, True),
        (CallError("unreachable", retryable=True, fatal=True), 9, 2, True),
    ],
)
def test_giving_up(run, error, retries, attempts, fatal):
    server = Server(lambda server: error)
    with pytest.raises(CallError) as caught:
        run(Pacer(4, retries, 60).call(server))
    assert (caught.value.attempts, len(server.starts)) == (attempts, attempts)
    assert caught.value.failure.fatal == fatal


def test_a_server_that_has_answered_gets_time_to_restart(run):
    down = CallError("unreachable", retryable=True, fatal=True)
    server, pacer = Server(lambda server: 1 < len(server.starts) < 5 and down), Pacer(1, 5, 60)
    assert [run(pacer.call(server)).attempts for _ in range(2)] == [1, 4]


def test_timeout_is_not_rolled_again(run):
    with pytest.raises(CallError, match=r"within 0\.1 s") as caught:
        run(Pacer(1, 5, 0.1).call(Server()))
    assert (caught.value.failure.category, caught.value.attempts) == (Category.DEADLINE_EXCEEDED, 1)


@pytest.mark.parametrize("ceiling", [1, 8, 30])
def test_concurrency_settles_at_a_ceiling(run, ceiling):
    server = Server(lambda server: server.busy >= ceiling and limited())
    seconds = run(work(Pacer(64, 5, 60), server, 1000))
    assert seconds < 1.3 * 1000 * 0.2 / ceiling
    assert len(server.starts) < (2100 if ceiling == 1 else 1250)


def test_concurrency_recovers(run):
    server = Server(lambda server: now() < 5 and server.busy >= 2 and limited())
    run(work(Pacer(64, 5, 60), server, 3000))
    assert max(server.loads[-200:]) == 64


@pytest.mark.parametrize("workers", [4, 16, 64])
def test_scattered_refusals_do_not_collapse_concurrency(run, workers):
    draw = random.Random(1).random
    server = Server(lambda server: draw() < 0.2 and limited())
    seconds = run(work(Pacer(workers, 9, 60), server, 100 * workers, workers))
    unhindered = 100 * (0.2 + 0.25 * 1.15)
    assert seconds < 1.4 * unhindered


def test_everyone_waits_while_even_one_at_a_time_is_refused(run):
    server = Server(lambda server: now() < 30 and limited(30 - now()))
    run(work(Pacer(1, 1, 60), server, 20, workers=20))
    assert len(server.starts) == 21


@pytest.mark.parametrize(("requests", "tokens"), [(30, None), (None, 3000), (6000, 3000)])
def test_rates(run, requests, tokens):
    server = Server()
    run(work(Pacer(8, 0, 1, requests, tokens), server, 4, tokens=100))
    assert server.starts == pytest.approx([0, 2, 4, 6])


def test_cancelling_frees_slots_and_the_retry_count(run):
    async def scenario():
        pacer, server = Pacer(1, 5, 60), Server(lambda s: len(s.starts) == 1 and limited(0))
        tasks = [asyncio.create_task(pacer.call(server)) for _ in range(4)]
        await asyncio.sleep(0.1)
        assert pacer.retrying == 1
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        return pacer.retrying, (await pacer.call(server)).value

    assert run(scenario()) == (0, "answer")


@pytest.mark.parametrize(("own_ms", "elapsed_ms"), [(None, 200), (0, 0), (750, 750)])
def test_paced_keeps_a_providers_own_time(run, own_ms, elapsed_ms):
    async def complete(request):
        return Completion(text=await Server()(), elapsed_ms=own_ms)

    paced = Paced(SimpleNamespace(complete=complete), Pacer(1, 0, 60))
    reply = run(paced.complete(request_for(spec_for("chat"))))
    assert (reply.elapsed_ms, reply.started_at) == (pytest.approx(elapsed_ms), 0)
