import sys

import pytest

from llmeval_tui.core.model.errors import SuiteError
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.step import Step
from tests.support.runs import cases, hosted, run, scripted, suite_of


def python(source, **fields):
    return {"kind": "command", "command": [sys.executable, "-S", "-c", source], **fields}


async def verdicts(folder, *checks):
    stored = await run(suite_of([scripted("a", "private")], cases(1, *checks), folder))
    [trial] = stored.trials()
    return [check.verdict for check in trial.checks]


async def test_the_status_decides_and_the_output_stays_out_of_the_reason(tmp_path):
    read = "import json, sys; given = json.load(sys.stdin); "
    passed, failed, negated = await verdicts(
        tmp_path,
        python(read + "assert (given['answer'], given['case']['id']) == ('private', 'c0')"),
        python(read + "print('x ' * 10**6, given['answer']); sys.exit('why')"),
        python("raise SystemExit(3)", negate=True),
    )
    assert passed.passed and negated.passed
    assert (failed.status, failed.reason) == ("failed", "the command exited with status 1")
    assert failed.detail.endswith("private\nwhy") and len(failed.detail) < 10_000


async def test_not_starting_and_not_ending_are_errors_even_when_negated(tmp_path):
    missing, hung = await verdicts(
        tmp_path,
        {"kind": "command", "command": ["./no-such-program"], "negate": True},
        python("import time; time.sleep(60)", timeout=0.1, negate=True),
    )
    assert (missing.status, hung.status) == ("error", "error")
    assert "cannot be started" in missing.detail and "did not finish in 0.1 s" in hung.detail


async def test_without_a_workspace_files_get_a_folder_of_their_own(tmp_path):
    (tmp_path / "hidden").mkdir()
    (tmp_path / "hidden/key.txt").write_text("42")
    beside, apart = await verdicts(
        tmp_path,
        python("open('hidden/key.txt')"),
        python("open('key.txt'); open('left', 'w')", files="hidden"),
    )
    assert beside.passed and apart.passed
    assert [path.name for path in tmp_path.rglob("*")] == ["hidden", "key.txt"]


def test_missing_files_are_found_on_loading(tmp_path):
    with pytest.raises(SuiteError, match="does not exist"):
        suite_of([scripted("a", "")], cases(1, python("", files="nowhere")), tmp_path)


def test_a_second_command_that_would_never_run_is_refused():
    with pytest.raises(SuiteError, match="without a shell"):
        suite_of(
            [scripted("a", "")], cases(1, {"kind": "command", "command": ["true", "&&", "false"]})
        )


async def test_a_check_is_told_that_a_call_s_result_is_unknown():
    steps = (Step(tool="refund", result_unknown=True), Step(tool="find"))
    told = "[step['result_unknown'] for step in json.load(sys.stdin)['case']['steps']]"
    check = python(f"import json, sys; assert {told} == [True, False]")

    async def answer(_):
        return Outcome(text="Done.", steps=steps)

    stored = await run(suite_of([hosted("a")], cases(1, check)), targets={"a": answer})
    assert [row.status for row in stored.rows()] == ["passed"]
