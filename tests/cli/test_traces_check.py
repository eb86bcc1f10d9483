import json
import shutil
from pathlib import Path

import pytest

from llmeval_tui.core.api.runs import list_runs, open_run
from tests.support.judges import scores
from tests.support.spans import write_lines
from tests.support.transcripts import RULES, transcript

CHECK = "traces check chats.jsonl --checks rules.yaml"
TAU = "traces check tau.json --checks rules.yaml --messages traj --format json"


@pytest.fixture(autouse=True)
def chats(folder):
    Path("rules.yaml").write_text(RULES)
    good, bad = transcript("Close it", "confirm", "delete"), transcript("Close it now", "delete")
    write_lines(folder / "chats.jsonl", good, bad)


def failed(result):
    checks = (check for check in result["first"]["checks"] if check["status"] == "failed")
    return {check["id"]: [found["step"] for found in check["violations"]] for check in checks}


def test_tau_bench_gives_the_published_pass_hat_k(llmeval, data):
    shutil.copy(data / "tau-bench/gpt-4o-airline.json", "tau.json")
    Path("rules.yaml").write_text("- {kind: max_steps, max: 1000}")
    [candidate] = llmeval(f"{TAU} --case task_id --outcome reward").json["candidates"]
    assert candidate["pass_hat_k"] == pytest.approx([0.420, 0.273, 0.220, 0.200], abs=5e-4)
    assert candidate["pass_interval"] == pytest.approx([0.323033, 0.523562], abs=1e-5)


def test_tau_bench_rules_match_the_expected_rows(llmeval, data):
    shutil.copy(data / "tau-bench/gpt-4o-airline.json", "tau.json")
    expected = json.loads((data / "tau-bench/expected.json").read_text())["rules"]
    checks = [
        {"kind": "max_tool_calls", "max": 10},
        {"kind": "no_loop"},
        {"kind": "no_loop", "max": 1, "identical": True},
        {"kind": "called_before", "first": "get_reservation_details", "then": "cancel_reservation"},
        {"kind": "must_not_call", "tool": "transfer_to_human_agents"},
    ]
    named = [{"id": name, **check} for name, check in zip(expected, checks, strict=True)]
    Path("rules.yaml").write_text(json.dumps(named))
    results = llmeval(f"{TAU} --case task_id").json["results"]
    for name, rule in expected.items():
        assert [row for row, each in enumerate(results) if name in failed(each)] == rule["rows"]


@pytest.mark.parametrize("name", ["pydantic-ai.otlp.json", "openinference.otlp.jsonl"])
def test_real_spans_give_their_known_violations_and_survive_our_export(llmeval, data, name):
    shutil.copy(data / "traces" / name, name)
    Path("rules.yaml").write_text(
        "- {kind: called_before, first: confirm_action, then: delete_account}\n"
        "- {kind: no_loop}\n- {kind: no_tool_errors}\n"
    )
    flags = "--checks rules.yaml --format json --with-outputs"
    results = llmeval(f"traces check {name} {flags}").json["results"]
    assert list(map(failed, results)) == [
        {},
        {"called_before": [2]},
        {"no_loop": [4, 5]},
        {"no_tool_errors": [2]},
        {},
    ]
    assert [each["passed"] for each in results] == [True, False, False, False, True]
    tokens = [each["first"]["this_run_usage"]["input_tokens"] for each in results]
    assert tokens == [640, 640, 1200, 420, 240]

    Path("ours.jsonl").write_text(llmeval("export --format otlp --with-outputs").out)
    again = llmeval(f"traces check ours.jsonl {flags}").json["results"]

    def path(result):
        steps = result["trajectory"]
        return [[step.get(key) for key in ("tool", "args", "result", "error")] for step in steps]

    assert list(map(path, again)) == list(map(path, results))
    assert list(map(failed, again)) == list(map(failed, results))


def test_the_gate_sets_the_exit_status(llmeval):
    result = llmeval(CHECK)
    assert result.status == 1
    assert "confirm-first" in result.out
    assert llmeval(f"{CHECK} --min-pass-rate 0.5").status == 0
    assert llmeval(f"{CHECK} --min-pass-rate 0.51").status == 1


def test_a_broken_line_is_named_and_leaves_no_verdict_even_after_rescoring(llmeval, folder):
    write_lines(folder / "chats.jsonl", transcript("a"), '{"messages": [', transcript("b"))
    result = llmeval(f"{CHECK} --format json")
    assert result.status == 3
    assert "chats.jsonl:2:" in result.err
    assert [each["passed"] for each in result.json["results"]] == [True, True]
    assert llmeval("rescore latest").status == 3


def test_the_run_is_rescored_without_its_trace_files(llmeval):
    llmeval(CHECK)
    Path("chats.jsonl").unlink()
    Path("rules.yaml").write_text("- {kind: max_steps, max: 5}")
    assert llmeval("rescore latest -o again.json").status == 0
    opened = open_run("latest")
    assert opened.run.prompt(opened.table.rows[1].key).input == "Close it now"
    assert llmeval("export again.json --format csv").status == 0


def test_judges_come_from_the_suite_and_python_checks_from_beside_the_rules(llmeval, write_suite):
    Path("rules.yaml").write_text(
        "- {kind: python, entry: 'own:fine'}\n- {kind: judge, rubric: Ok}"
    )
    Path("own.py").write_text("def fine(answer):\n    return True\n")
    refused = llmeval(CHECK)
    assert refused.status == 2
    assert "--suite" in refused.err

    Path("evals").mkdir()
    spec = {"provider": "scripted", "replies": [{"text": scores(0.75)}]}
    case = {"id": "a", "input": "a", "checks": [{"kind": "json_valid"}]}
    write_suite(
        [{"id": "a", "spec": spec}], [case], "evals/s.json", judges=[{"id": "j", "spec": spec}]
    )
    result = llmeval(f"{CHECK} --suite evals/s.json --format json")
    assert result.status == 0
    assert [each["judge_score"] for each in result.json["results"]] == [0.75, 0.75]
    assert llmeval("rescore latest").status == 0


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("traces check chat.jsonl --checks rules.yaml", "chats.jsonl"),
        ("traces check chats.jsonl --checks chats.jsonl", "chats.jsonl:"),
        ("traces check rules.yaml --checks rules.yaml", "rules.yaml is YAML"),
        (f"{CHECK} --min-pass-rate 95", "from 0 to 1"),
        (f"{CHECK} --min-pass-rate nan", "from 0 to 1"),
        (f"{CHECK} --case task", "--case"),
        (f"{CHECK} -o chats.jsonl", "cannot write chats.jsonl"),
        ("traces check . --checks rules.yaml -o chats.jsonl", "cannot write chats.jsonl"),
    ],
)
def test_bad_input_is_refused_and_stores_nothing(llmeval, line, message):
    result = llmeval(line)
    assert result.status == 2
    assert message in result.err
    assert not list_runs()


def test_a_conversation_is_graded_whole_and_survives_our_export(llmeval):
    said = [("Close it", "confirm"), ("Yes", "delete"), ("Close it", "confirm"), ("No", "delete")]
    rows = (transcript(*each, chat=number // 2) for number, each in enumerate(said))
    write_lines(Path("chats.jsonl"), *rows)
    Path("rules.yaml").write_text(
        RULES + "- {id: word, kind: user_confirms, tool: delete, pattern: 'yes'}"
    )
    assert "confirm-first" in failed(llmeval(f"{CHECK} --format json").json["results"][1])
    exported = llmeval(f"{CHECK} --conversation chat --format otlp --with-outputs")
    Path("own.jsonl").write_text(exported.out)
    for command in (f"{CHECK} --conversation chat", "traces check own.jsonl --checks rules.yaml"):
        results = llmeval(f"{command} --format json").json["results"]
        assert [(r["case_id"], failed(r)) for r in results] == [("0", {}), ("1", {"word": [3]})]


@pytest.mark.parametrize(("flags", "unpaired"), [("", True), ("--case task", False)])
def test_two_releases_are_compared_the_older_first(llmeval, flags, unpaired):
    rows = [transcript("Go", "delete", task=n, v="new", time=2) for n in range(20)]
    rows += (transcript("Go", "confirm", "delete", task=n, v=1.0, time=1) for n in range(20))
    write_lines(Path("chats.jsonl"), *rows)
    graded = llmeval(f"{CHECK} --configuration v {flags} --format json -o r.html --with-outputs")
    run = graded.json["run_id"]
    assert graded.status == 1
    for report in (graded.json, llmeval(f"rescore {run} --format json").json):
        rates = [
            (each["configuration_id"], each["cases_passed"], each["cases_total"])
            for each in report["candidates"]
        ]
        assert rates == [("1", 20, 20), ("new", 0, 20)]
    compared = llmeval(f"compare {run}:1 {run}:new")
    assert (compared.status, "new is worse than 1" in compared.out) == (1, True)
    assert ("unpaired" in compared.out) == unpaired
