import pytest

from llmeval_tui.core.api.runs import list_runs


@pytest.fixture
def server(start_mock):
    return start_mock()


def run_shard(bench, shard, name, *more):
    bench.llmeval("run", "suite.json", f"--shard={shard}", f"--output={name}", *more)


def test_merged_shards_give_the_report_of_one_process_however_often(bench, server):
    bench.write(server, 40)
    for number in (1, 2, 3):  # Each in a process of its own, as on three machines.
        shard = f"--shard={number}/3", f"--output={number}.json"
        bench.finish(bench.start("run", "suite.json", *shard, "--repeats=2"))
    assert server.stats()["requests"] == 80
    whole = bench.report("run", "suite.json", "--repeats=2")
    assert bench.report("merge", "1.json", "2.json", "3.json") == whole
    assert bench.report("merge", "3.json", "1.json", "1.json", "2.json") == whole
    assert len(list_runs()) == 5


def test_a_shard_may_be_empty(bench, server):
    bench.write(server, 1)
    for number in (1, 2):
        run_shard(bench, f"{number}/2", f"{number}.json")
    assert bench.report("merge", "1.json", "2.json") == bench.report("run", "suite.json")


def test_merge_refuses_what_is_not_one_whole_run(bench, server):
    bench.write(server, 10)
    run_shard(bench, "1/2", "1.json")
    run_shard(bench, "1/2", "again.json")
    run_shard(bench, "2/2", "filtered.json", "--limit=8")
    bench.write(server, 11)
    run_shard(bench, "2/2", "edited.json")
    for other, cause in (
        ("1.json", "shard 2/2"),
        ("again.json", "different reports of shard 1"),
        ("filtered.json", "different filters"),
        ("edited.json", "different suites"),
    ):
        done = bench.llmeval("merge", "1.json", other)
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr
