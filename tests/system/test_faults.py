import json
import os
import random
import signal
import sys

import pytest

from llmeval_tui.core.api.runs import find_run, list_runs

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")


def test_killed_at_any_moment_a_run_resumes_to_the_report_of_an_unbroken_one(bench, start_mock):
    server, concurrency = start_mock(latency_ms=20), 8
    bench.write(server, 600)
    process = bench.start("run", "suite.json", f"--concurrency={concurrency}")
    for kills, moment in enumerate(sorted(random.Random(7).sample(range(1, 450), 3)), start=1):
        bench.wait_for_trials(moment)
        process.kill()
        process.communicate()
        assert list_runs()[0].done >= moment
        assert find_run("latest").info.status == "partial"
        assert server.stats()["duplicates"] <= concurrency * (kills - 1)
        process = bench.start("resume")
    assert bench.finish(process).returncode == 0
    assert server.stats()["requests"] <= 600 + concurrency * 3
    assert bench.report("export") == bench.report("run", "suite.json", "--concurrency=64")


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_exits_130_and_says_how_to_resume(bench, start_mock, number):
    bench.write(start_mock(latency_ms=50), 2000)
    process = bench.start("run", "suite.json", "--format=json")
    bench.wait_for_trials(3)
    process.send_signal(number)
    done = bench.finish(process)
    report = json.loads(done.stdout)
    assert (done.returncode, report["status"]) == (130, "partial")
    assert f"llmeval resume {report['run_id']}" in done.stderr
    assert len(report["results"]) == list_runs()[0].done >= 3


def test_refused_and_lost_requests_are_all_answered_none_twice_and_none_early(bench, start_mock):
    server = start_mock(rate_limit_share=0.2, error_share=0.03, drop_share=0.03, latency_ms=20)
    bench.write(server, 200)
    [candidate] = bench.report("run", "suite.json", "--concurrency=64")["candidates"]
    stats = server.stats()
    assert (candidate["scored"], candidate["errors"]) == (200, 0)
    assert (stats["ok"], stats["duplicates"], stats["early_retries"]) == (200, 0, 0)
    assert min(stats["rate_limited"], stats["errors"], stats["dropped"]) > 0


def test_hung_calls_time_out_and_only_they_are_asked_again(bench, start_mock):
    server = start_mock(hang_share=0.1, seed=1)
    bench.write(server, 40, gate={"min_pass_rate": 0.9})
    assert bench.llmeval("run", "suite.json", "--concurrency=40", "--timeout=2").returncode == 3
    errors = [row for row in find_run("latest").rows() if row.status == "error"]
    assert {row.error_category for row in errors} == {"deadline_exceeded"}
    bench.llmeval("resume")
    assert server.stats()["requests"] == 40 + len(errors)


def test_runs_at_once_share_a_new_store(bench, start_mock):
    bench.write(start_mock(latency_ms=5), 300)
    processes = [bench.start("run", "suite.json", "--concurrency=16") for _ in range(3)]
    assert [bench.finish(process).returncode for process in processes] == [0, 0, 0]
    assert [(run.done, run.info.status) for run in list_runs()] == [(300, "finished")] * 3


def test_a_running_run_can_be_read_but_not_resumed_or_deleted(bench, start_mock):
    bench.write(start_mock(latency_ms=50), 2000)
    process = bench.start("run", "suite.json")
    bench.wait_for_trials(1)
    assert json.loads(bench.llmeval("export", "--format=json").stdout)["status"] == "partial"
    assert "still running" in bench.llmeval("resume").stderr
    bench.llmeval("prune", find_run("latest").id, "--yes")
    assert (process.poll(), find_run("latest").info.status) == (None, "running")


@posix
def test_a_disk_that_fills_up_harms_no_run_and_the_run_resumes(bench, start_mock):
    def limit_file_size():
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (900_000, 900_000))

    bench.write(start_mock(), 1000)
    earlier = bench.report("run", "suite.json", "--limit=5")
    earlier_id = find_run("latest").id
    done = bench.finish(bench.start("run", "suite.json", preexec_fn=limit_file_size))
    assert done.returncode == 3
    assert "disk" in done.stderr
    assert bench.report("export", earlier_id) == earlier
    assert bench.report("resume")["candidates"][0]["scored"] == 1000


def test_a_store_that_cannot_be_made_is_refused_before_any_call(bench, start_mock, tmp_path):
    server = start_mock()
    bench.write(server, 1)
    home = tmp_path / "suite.json" / "store"
    process = bench.start("run", "suite.json", env={**os.environ, "LLMEVAL_HOME": str(home)})
    done = bench.finish(process)
    assert (done.returncode, server.stats()["requests"]) == (2, 0)
    assert "LLMEVAL_HOME" in done.stderr
