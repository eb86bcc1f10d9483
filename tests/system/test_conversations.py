import json

import pytest

from llmeval_tui.core.api.runs import find_run
from tests.support.runs import served

USER = {"goal": "Talk.", "max_turns": 2}


def write(bench, server, count):
    """Each conversation takes three calls of the candidate and two of its user."""
    user = served("u", server, model="customer")
    bench.write(server, count, users=[user], defaults={"user": USER, "state": {"n": 0}})


def test_killed_mid_conversation_a_run_resumes_to_the_report_of_an_unbroken_one(bench, start_mock):
    server, concurrency = start_mock(latency_ms=20), 4
    write(bench, server, 60)
    process = bench.start("run", "suite.json", f"--concurrency={concurrency}")
    bench.wait_for_trials(10)
    process.kill()
    process.communicate()
    assert 10 <= len(list(find_run("latest").rows())) < 60
    assert bench.llmeval("resume").returncode == 0
    assert server.stats()["requests"] <= (60 + concurrency) * 5
    assert bench.report("export") == bench.report("run", "suite.json", "--concurrency=64")


def test_both_sides_are_retried_and_shards_keep_their_conversations(bench, start_mock):
    server = start_mock(error_share=0.05, drop_share=0.05)
    write(bench, server, 6)
    for shard in 1, 2:
        bench.llmeval("run", "suite.json", f"--shard={shard}/2", f"--output={shard}.json")
    stats = server.stats()
    assert (stats["ok"], stats["duplicates"]) == (30, 0)
    assert stats["errors"] + stats["dropped"] > 0
    merged = bench.report("merge", "1.json", "2.json")
    talks = [(len(r["conversation"]), r["simulated_user"]["calls"]) for r in merged["results"]]
    assert talks == [(3, 2)] * 6


@pytest.mark.real_model
def test_a_real_model_on_both_sides_loses_no_finished_trial_to_a_kill(bench, llama_url):
    spec = {"provider": "openai", "model": "smollm2-135m", "temperature": 0}
    spec |= {"base_url": llama_url.removesuffix("/v1") + "/v1", "max_output_tokens": 200}
    suite = {
        "id": "real",
        "run": {"timeout": 300},
        "configurations": [{"id": "bot", "spec": spec}],
        "users": [{"id": "customer", "spec": spec}],
        "defaults": {
            "instructions": "Answer in one short sentence.",
            "user": {"goal": "Say thank you, in a few words.", "max_turns": 1},
            "checks": [{"kind": "word_count", "min": 1}],
        },
        "cases": [
            {"id": name, "input": f"What is the capital of {name}?"}
            for name in ("France", "Italy", "Spain")
        ],
    }
    (bench.folder / "suite.json").write_text(json.dumps(suite))
    process = bench.start("run", "suite.json")
    bench.wait_for_trials(1)
    process.kill()
    process.communicate()
    finished = [trial for trial in find_run("latest").trials() if trial.status != "error"]
    assert 1 <= len(finished) < 3
    bench.llmeval("resume")
    trials = list(find_run("latest").trials())
    assert all(trial in trials for trial in finished)
    assert [trial.status for trial in trials] == ["passed"] * 3
    assert all(trial.outcome.simulation.usage.output_tokens for trial in trials)
    assert any(len(trial.outcome.conversation) == 2 for trial in trials)
