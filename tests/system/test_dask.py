import json
import os
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from llmeval_tui.core.api.runs import find_run
from tests.support.attachments import RED
from tests.support.runs import DOLLAR_A_TOKEN, cases, served

KEY = "only-on-the-workers-0123456789"
QUIET = {
    "DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED": "False",
    "DASK_DISTRIBUTED__ADMIN__TICK__INTERVAL": "500ms",
}
"""Or a worker samples itself a hundred times a second, even while it has nothing to do."""


@contextmanager
def started_cluster(folder):
    """A scheduler and two worker processes. Only the workers have the key."""
    from distributed import Client, LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=0, **options) as scheduler:
        address = scheduler.scheduler_address
        command = [sys.executable, "-m", "distributed.cli.dask_worker", address, "--no-nanny"]
        command += ["--nthreads=1", "--host=127.0.0.1", "--no-dashboard"]
        command += [f"--local-directory={folder}"]
        environment = {**os.environ, **QUIET, "WORKER_KEY": KEY, "LLMEVAL_HOME": str(folder)}
        workers = [subprocess.Popen(command, env=environment) for _ in range(2)]
        try:
            with Client(address) as client:
                client.wait_for_workers(2, timeout=120)
            yield address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with started_cluster(tmp_path_factory.mktemp("workers")) as started:
        yield started


def test_a_cluster_that_loses_a_worker_gives_the_report_of_one_process(bench, start_mock, tmp_path):
    server = start_mock(latency_ms=20)
    bench.write(server, 400, spec={"api_key_env": "WORKER_KEY"})
    with started_cluster(tmp_path) as (address, workers):
        process = bench.start("run", "suite.json", f"--dask={address}", "--concurrency=2")
        bench.wait_for_trials(64)
        workers[0].kill()
        assert bench.finish(process).returncode == 0
    assert server.stats()["duplicates"] <= 16
    spread = bench.report("export")
    (bench.folder / ".env").write_text(f"WORKER_KEY={KEY}")
    assert spread == bench.report("run", "suite.json", "--concurrency=64")


def test_workers_share_the_spend_cap_and_a_resume_asks_nothing_twice(bench, start_mock, cluster):
    server = start_mock()
    bench.write(server, 60, spec={"prices": DOLLAR_A_TOKEN, "max_output_tokens": 20})
    done = bench.llmeval("run", "suite.json", f"--dask={cluster[0]}", "--max-cost=150")
    assert done.returncode == 3
    assert 0 < find_run("latest").info.spent_usd <= 150
    assert bench.report("resume", "--max-cost=100000")["candidates"][0]["scored"] == 60
    assert server.stats()["requests"] == 60


def test_workers_share_the_daily_budget_with_later_runs(bench, start_mock, cluster):
    spec = {"prices": DOLLAR_A_TOKEN, "max_output_tokens": 20, "daily_budget_usd": 150}
    bench.write(start_mock(), 60, spec=spec)
    spent = []
    for _ in range(2):
        assert bench.llmeval("run", "suite.json", f"--dask={cluster[0]}").returncode == 3
        info = find_run("latest").info
        assert "daily_budget_usd" in info.stopped["a"]
        spent.append(info.spent_usd)
    assert 75 < sum(spent) <= 150


def test_workers_hold_conversations(bench, start_mock, cluster):
    server, defaults = start_mock(), {"user": {"goal": "Talk.", "max_turns": 1}}
    bench.write(server, 6, users=[served("u", server)], defaults=defaults)
    spread = bench.report("run", "suite.json", f"--dask={cluster[0]}")
    assert [len(result["conversation"]) for result in spread["results"]] == [2] * 6
    assert spread == bench.report("run", "suite.json")


def test_workers_have_workspaces_mcp_servers_and_attachments(bench, cluster):
    (bench.folder / "project").mkdir()
    (bench.folder / "red.png").write_bytes(RED)
    server = [sys.executable, str(Path(__file__).parents[2] / "benchmarks/mock_mcp_server.py")]
    replies = [{"tool_calls": [{"name": "write", "args": {"path": "made"}}]}, {"text": "done"}]
    check = {"kind": "command", "command": ["sh", "-c", "test -f made && grep -q red.png"]}
    suite = {
        "id": "test",
        "configurations": [{"id": "a", "spec": {"provider": "scripted", "replies": replies}}],
        "tools": [{"mcp": {"command": server, "env": {"PIDS": str(bench.folder / "pids")}}}],
        "defaults": {"workspace": "project", "attachments": ["red.png"]},
        "cases": cases(2, check),
    }
    (bench.folder / "suite.json").write_text(json.dumps(suite))
    spread = bench.report("run", "suite.json", f"--dask={cluster[0]}", "--with-outputs")
    left = [(result["status"], result["changes"][0]["content"]) for result in spread["results"]]
    assert left == [("passed", "call 1")] * 2


def test_an_unreachable_cluster_leaves_the_run_to_be_done_here(bench, start_mock, monkeypatch):
    monkeypatch.setattr("llmeval_tui.core.run.executing.cluster._CONNECT_S", 0.5)
    bench.write(start_mock(), 3)
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        done = bench.llmeval("run", "suite.json", f"--dask=127.0.0.1:{unused.getsockname()[1]}")
    assert (done.returncode, "--no-dask" in done.stderr) == (3, True)
    assert bench.report("resume", "--no-dask")["status"] == "finished"
