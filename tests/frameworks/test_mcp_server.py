"""A server on the `mcp` library, called by a model over each transport."""

import socket
import subprocess
import time

import pytest

from tests.support.runs import run, suite_of

pytestmark = pytest.mark.frameworks


@pytest.fixture
def url(their_python, shop):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    serve = f"from shop_server import server; server.run('streamable-http', port={port})"
    with subprocess.Popen([their_python, "-c", serve], cwd=shop) as server:
        while server.poll() is None:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/mcp"
        server.kill()


async def steps_with(server, model_url, shop):
    spec = {"provider": "openai", "model": "gpt-4.1", "base_url": model_url}
    cases = [
        {"id": f"c{n}", "input": text, "checks": [{"kind": "no_tool_errors"}]}
        for n, text in enumerate(["Refund order A2", "Refund order A2", "Where is order X9?"])
    ]
    suite = suite_of([{"id": "a", "spec": spec}], cases, shop, tools=[{"mcp": server}])
    trials = list((await run(suite)).trials())
    assert [trial.status for trial in trials] == ["passed", "passed", "failed"]
    assert [trial.outcome.usage.input_tokens for trial in trials] == [300, 300, 200]
    assert "no order X9" in trials[2].outcome.steps[0].error
    assert trials[0].outcome.steps[0].result == {"status": "lost", "refunded": 0}
    for trial in trials:  # Starting the server is no part of the latency.
        calls = (*trial.outcome.calls, *(step for step in trial.outcome.steps if step.tool))
        assert trial.outcome.elapsed_ms == pytest.approx(sum(each.elapsed_ms for each in calls))
    return [trial.outcome.steps[1].result for trial in trials[:2]]


async def test_on_stdio_each_trial_has_fresh_state(their_python, model_url, shop):
    refunds = await steps_with({"command": [their_python, "shop_server.py"]}, model_url, shop)
    assert refunds == ["refunded 20 in all for A2"] * 2


async def test_over_http_the_server_is_shared(url, model_url, shop):
    refunds = await steps_with({"url": url}, model_url, shop)
    assert refunds == ["refunded 20 in all for A2", "refunded 40 in all for A2"]
