"""`pytest --llmeval`, as a user runs it."""

import json
import subprocess
import sys

import pytest

from llmeval_tui.core.api.runs import list_runs, open_run


def suite(folder, gate=None, spec=None, name="shop.eval.json"):
    spec = spec or {"provider": "scripted", "replies": [{"text": "In 5 days."}]}
    cases = [
        {
            "id": name,
            "input": f"{name}?",
            "tags": tags,
            "checks": [{"kind": "equals", "text": text}],
        }
        for name, tags, text in [("refund", ["billing"], "In 5 days."), ("hours", [], "9 to 5")]
    ]
    configurations = [{"id": name, "spec": spec} for name in ("small", "large")]
    data = {"id": "shop", "gate": gate, "configurations": configurations, "cases": cases}
    (folder / name).write_text(json.dumps(data))


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTEST_ADDOPTS", "-p no:unraisableexception")  # Five collections at exit.

    def run(*flags):
        command = [sys.executable, "-m", "pytest", "-p", "llmeval", "-p", "xdist", "-q", *flags]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    return run


def test_without_the_flag_nothing_is_collected_or_imported(tmp_path, run):
    suite(tmp_path)
    (tmp_path / "test_own.py").write_text(
        "import sys\ndef test(): assert not {'llmeval_tui.core', 'pydantic'} & set(sys.modules)"
    )
    status, said = run()
    assert (status, list_runs()) == (0, []), said
    assert "1 passed" in said


def test_a_failure_under_a_gate_that_holds_is_expected(tmp_path, run):
    suite(tmp_path, {"min_pass_rate": 0.5})
    status, said = run("--llmeval")
    assert status == 0, said
    assert "3 passed, 2 xfailed" in said
    assert "simulated): The gate holds" in said
    assert len(list_runs()) == 1


def test_a_failure_shows_what_was_expected_and_xdist_pays_once(tmp_path, run, start_mock):
    mock = start_mock()
    suite(tmp_path, spec={"provider": "openai", "model": "m", "base_url": mock.base_url})
    status, said = run("--llmeval", "-n", "2")
    assert status == 1
    assert "5 failed" in said
    assert "9 to 5" in said
    assert "The gate fails" in said
    assert (mock.stats()["requests"], len(list_runs())) == (4, 1)


def test_only_what_is_selected_is_asked(tmp_path, run):
    suite(tmp_path)
    status, said = run("--llmeval", "-k", "(billing and small) or (hours and large)")
    assert status == 1
    assert "1 failed, 1 passed, 3 deselected" in said
    assert [each.done for each in list_runs()] == [1, 1]


def test_a_gate_that_does_not_hold_fails_even_if_its_own_test_is_left_out(tmp_path, run):
    suite(tmp_path, {"min_pass_rate": 0.9, "confident": True})
    status, said = run("--llmeval", "-k", "refund")
    assert status == 1, said
    assert "1 failed, 1 passed" in said


def test_an_invalid_suite_and_one_that_cannot_start_never_pass(tmp_path, run):
    suite(tmp_path, spec={"provider": "openai", "model": "m"})
    (tmp_path / "bad.eval.yaml").write_text("id: [")
    status, said = run("--llmeval", "--continue-on-collection-errors")
    assert status == 1
    assert "bad.eval.yaml:" in said
    assert "OPENAI_API_KEY" in said
    assert "No verdict" in said
    assert "passed" not in said.splitlines()[-1]


def test_last_failed_asks_the_failed_cases_and_says_that_they_are_a_part(tmp_path, run):
    suite(tmp_path)
    run("--llmeval")
    status, said = run("--llmeval", "--lf")
    assert status == 1
    assert "3 failed" in said
    assert "2 of its 4 tests, not the whole suite" in said
    assert sorted(each.done for each in list_runs()) == [2, 4]


def test_the_runs_of_an_uneven_selection_share_the_cap_and_the_baseline(tmp_path, run):
    suite(tmp_path)
    run("--llmeval")
    [first] = [each.info.id for each in list_runs()]
    tests = ("shop.eval.json::refund[small]", "shop.eval.json::hours[large]")
    run("--llmeval", *tests, "--llmeval-max-cost=1", "--llmeval-baseline=latest")
    parts = [open_run(each.info.id).run for each in list_runs() if each.info.id != first]
    assert [(p.options.max_cost, p.baseline().info.id) for p in parts] == [(0.5, first)] * 2
