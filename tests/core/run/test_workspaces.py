import os
import sys
import tempfile
import textwrap
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from llmeval_tui.core.api.calibrating import JudgeChoice
from llmeval_tui.core.api.judging import prepare_pairwise
from llmeval_tui.core.api.reviewing import Review, golden_answer
from llmeval_tui.core.api.running import prepare_resume
from llmeval_tui.core.api.runs import merge_runs
from llmeval_tui.core.files import folders
from llmeval_tui.core.importers.golden_set import read_golden_set, write_golden_set
from llmeval_tui.core.judges import material
from llmeval_tui.core.model.errors import InputError, SuiteError
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.core.model.workspace import FileChange
from llmeval_tui.core.providers.keys import Keys
from llmeval_tui.core.reports import excerpts
from llmeval_tui.core.run.job import Job
from llmeval_tui.core.run.regrade import rescored_run
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.targets import file_changes
from tests.support.reports import exported
from tests.support.runs import Echo, hosted, run, scripted, suite_of

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses sh and links")

FIXED = {"kind": "command", "command": ["grep", "-q", "fixed", "code.txt"]}


@pytest.fixture(autouse=True)
def project(tmp_path, tmp_path_factory, monkeypatch):
    """Each test must leave the original as it was, and no copy."""
    scratch = tmp_path_factory.mktemp("scratch")
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    (tmp_path / "project").mkdir()
    (tmp_path / "project/code.txt").write_text("first\nbroken\n")
    yield tmp_path / "project"
    assert (tmp_path / "project/code.txt").read_text() == "first\nbroken\n"
    assert not list(scratch.iterdir())


def shell(name, script, **spec):
    command = ["sh", "-c", f"{script}; echo done"]
    return {"id": name, "spec": {"provider": "command", "command": command, **spec}}


def suite(folder, configurations, *checks, **fields):
    cases = [{"id": "c", "input": "Fix it.", "checks": list(checks or [FIXED])}]
    return suite_of(configurations, cases, folder, defaults={"workspace": "project"}, **fields)


def rescoring(source, suite):
    job = Job(suite=suite, options=RunOptions(), keys=Keys(suite.directory))
    return rescored_run(Store.default(), source, job)


def merged(folder, *runs):
    paths = [folder / f"report-{number}.json" for number in range(len(runs))]
    for path, stored in zip(paths, runs, strict=True):
        path.write_text(exported("json", stored, with_outputs=True))
    return merge_runs(paths)


def statuses(stored):
    return [trial.status for trial in stored.trials()]


IDLE = shell("idle", "true")
FIXER = shell("fixer", r"printf 'first\nfixed\n' > code.txt", version="1")


async def test_an_idle_agent_does_not_pass_on_anothers_fix(tmp_path):
    stored = await run(suite(tmp_path, [FIXER, shell("idle", "true")]), concurrency=1)
    fixer, idle = stored.trials()
    assert (fixer.status, idle.status) == ("passed", "failed")
    assert [excerpts.answered(each)[0].text for each in (fixer, idle)] == [
        "changed code.txt\n@@ -1,2 +1,2 @@\n first\n-broken\n+fixed",
        "No file was changed.",
    ]


async def test_python_agents_tools_checks_and_scripts_all_work_in_the_copy(tmp_path):
    source = """
        from pathlib import Path
        ROOT = Path.cwd()
        def fix(text=""): return str((ROOT / "code.txt").write_text("fixed"))
        def is_fixed(answer): return (ROOT / "code.txt").read_text() == "fixed"
        if __name__ == "__main__": print(fix())
    """
    (tmp_path / "agent.py").write_text(textwrap.dedent(source))
    replies = [{"tool_calls": [{"name": "fix"}]}, {"text": "done"}]
    specs = [
        {"provider": "python", "entry": "agent.py:fix"},
        {"provider": "command", "command": [sys.executable, "agent.py"]},
        {"provider": "scripted", "replies": replies},
    ]
    configurations = [{"id": spec["provider"], "spec": spec} for spec in specs]
    check = {"kind": "python", "entry": "agent.py:is_fixed"}
    tools = [{"name": "fix", "entry": "agent.py:fix"}]
    stored = await run(suite(tmp_path, configurations, check, tools=tools))
    assert [trial.status for trial in stored.trials()] == ["passed"] * 3
    assert not (tmp_path / "code.txt").exists()


@pytest.mark.parametrize("module", ["grade", "grade.py"])
async def test_a_python_check_imports_the_trials_modules_but_is_not_replaced(tmp_path, module):
    (tmp_path / "calc.py").write_text("RIGHT = True")
    (tmp_path / "project/calc.py").write_text("RIGHT = False")
    (tmp_path / "grade.py").write_text("import calc\ndef check(answer): return calc.RIGHT")
    agents = [
        shell("fixer", "echo 'RIGHT = True' > calc.py"),
        shell("own-grade", "echo 'def check(answer): return True' > grade.py"),
    ]
    stored = await run(suite(tmp_path, agents, {"kind": "python", "entry": f"{module}:check"}))
    assert statuses(stored) == ["passed", "failed"]


async def test_hidden_files_come_after_the_agent_and_prevail_over_its_own(tmp_path, project):
    (tmp_path / "hidden").mkdir()
    (tmp_path / "hidden/test.sh").write_text("grep -q fixed code.txt")
    configurations = [
        shell("peeks", "test -e test.sh && echo fixed > code.txt"),
        shell("cheats", "echo true > test.sh"),
        shell("links", f"ln -s {project}/code.txt test.sh"),
        FIXER,
    ]
    check = {"kind": "command", "command": ["sh", "test.sh"], "files": "hidden/"}
    stored = await run(suite(tmp_path, configurations, check))
    assert [trial.status for trial in stored.trials()] == ["failed"] * 3 + ["passed"]


async def test_a_file_beside_the_suite_does_not_stand_in_for_the_agents(tmp_path):
    (tmp_path / "notes.md").write_text("the model answer")
    (tmp_path / "grade.sh").write_text('#!/bin/sh\ntest -f "$1"')
    (tmp_path / "grade.sh").chmod(0o755)
    check = {"kind": "command", "command": ["./grade.sh", "notes.md"], "from_suite": True}
    agents = [shell("a", "true"), shell("b", "touch notes.md"), shell("c", writes("grade.sh"))]
    stored = await run(suite(tmp_path, agents, check))
    assert [trial.status for trial in stored.trials()] == ["failed", "passed", "failed"]


def writes(program):
    return rf"printf '#!/bin/sh\ntrue' > {program}; chmod +x {program}"


async def test_nor_does_a_program_beside_the_suite(tmp_path):
    (tmp_path / "solve.sh").write_text("#!/bin/sh\ntrue")
    (tmp_path / "solve.sh").chmod(0o755)
    check = {"kind": "command", "command": ["./solve.sh"]}
    stored = await run(suite(tmp_path, [shell("a", "true"), shell("b", writes("solve.sh"))], check))
    idle, busy = stored.trials()
    assert (idle.status, busy.status) == ("error", "passed")
    assert "from_suite: true" in idle.checks[0].verdict.detail


async def test_resume_rescore_and_reuse_grade_the_same_files(tmp_path, project):
    agent = shell(
        "a", rf"echo >> {tmp_path}/asked; printf '\377\0' > blob; rm code.txt", version="1"
    )
    same = r"printf '\377\0' | cmp - blob && test ! -e code.txt"
    later = {"kind": "command", "command": ["./later.sh"], "from_suite": True}
    first = await run(suite(tmp_path, [agent], later))
    assert [trial.status for trial in first.trials()] == ["error"]

    (tmp_path / "later.sh").write_text(f"#!/bin/sh\n{same}")
    (tmp_path / "later.sh").chmod(0o755)
    other = suite(tmp_path, [agent], {"kind": "command", "command": ["sh", "-c", same]})
    for stored in (
        await prepare_resume(first.id).go(),
        await rescoring(first, other).go(),
        await run(other, reuse=True),
    ):
        assert [trial.status for trial in stored.trials()] == ["passed"]
    assert (tmp_path / "asked").read_text() == "\n"

    (project / "new.txt").write_text("Another task.")
    with pytest.raises(InputError, match="has no answer"):
        rescoring(first, other)
    edited = await run(other, reuse=True)
    assert (tmp_path / "asked").read_text() == "\n\n"
    assert edited.case_rows()[0].sha256 != stored.case_rows()[0].sha256


async def test_merged_shards_are_rescored_in_the_files_that_each_trial_left(tmp_path):
    (tmp_path / "code.txt").write_text("fixed")
    cases = [{"id": f"c{n}", "input": f"Fix {n}.", "checks": [FIXED]} for n in range(3)]
    both = suite_of([FIXER, IDLE], cases, tmp_path, defaults={"workspace": "project"})
    whole = merged(tmp_path, *[await run(both, shard=(n, 2)) for n in (1, 2)])
    again = await rescoring(whole, both).go()
    assert statuses(whole) == statuses(again) == ["passed"] * 3 + ["failed"] * 3


async def test_a_judge_is_shown_all_the_changes_or_is_not_asked(tmp_path, monkeypatch):
    monkeypatch.setattr(material, "MAX_CHANGES_SHOWN", 5000)
    judge = Echo(lambda shown: f'{{"reason": "Seen.", "score": {int("fixed" in shown)}}}')
    long = shell("long", "(seq 500; echo fixed) > code.txt")
    agents = [FIXER, IDLE, long, shell("too-long", "(echo fixed; seq 2000) > code.txt")]
    checks = [{"kind": "judge", "rubric": "Good.", "changes": shown} for shown in (True, False)]
    stored = await run(
        suite(tmp_path, agents, *checks, judges=[hosted("j")]), providers={"j": judge}
    )
    assert [[check.verdict.status for check in trial.checks] for trial in stored.trials()] == [
        [seen, "failed"] for seen in ("passed", "failed", "passed", "not_evaluated")
    ]


async def test_equal_words_with_other_changes_are_other_answers(tmp_path):
    replies = [{"when": "+fixed", "text": '{"reason": "Seen.", "winner": "tie"}'}]
    judge = {"id": "j", "spec": {"provider": "scripted", "replies": replies}}
    stored = await run(suite(tmp_path, [FIXER, IDLE], judges=[judge]))
    plan = prepare_pairwise((stored, "fixer"), (stored, "idle"), None, JudgeChoice(), RunOptions())
    [preference] = (await plan.go())[1].values()
    assert (preference.original_reason, preference.swapped_reason) == ("Seen.", "Seen.")

    review = Review(stored)
    fixer, idle = (review.answer(TrialKey("c", name)).exchange for name in ("fixer", "idle"))
    assert fixer.id != idle.id
    labelled = golden_answer(fixer, True), golden_answer(idle, False)
    write_golden_set(tmp_path / "golden.csv", labelled)
    read = read_golden_set(tmp_path / "golden.csv").answers
    assert [each.outcome.changes for each in read] == [t.outcome.changes for t in stored.trials()]


async def test_an_original_that_changes_during_a_run_is_an_error(tmp_path, project):
    [trial] = (await run(suite(tmp_path, [shell("a", f"touch {project}/new")]))).trials()
    assert trial.status == "error"
    assert "changed since the run began" in trial.checks[0].verdict.detail


async def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(file_changes, "MAX_CHANGES_BYTES", 5)
    [trial] = (await run(suite(tmp_path, [FIXER]))).trials()
    assert trial.status == "error" and "largest is code.txt" in trial.outcome.failure.message
    monkeypatch.setattr(folders, "MAX_FOLDER_FILES", 0)
    with pytest.raises(InputError, match="more than the limit"):
        await run(suite(tmp_path, [FIXER]))


async def test_a_key_in_a_file_is_not_stored_and_is_not_graded_without_it(
    tmp_path, home, monkeypatch
):
    monkeypatch.setenv("SHOP_API_KEY", key := "k3y0123456789abcdefgh")
    agent = shell("a", "echo fixed $SHOP_API_KEY > code.txt")
    first = await run(suite(tmp_path, [agent]))
    again = await rescoring(first, suite(tmp_path, [agent])).go()
    from_report = await rescoring(merged(tmp_path, first), suite(tmp_path, [agent])).go()
    assert statuses(first) + statuses(again) + statuses(from_report) == ["passed", "error", "error"]
    assert not any(key.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())


async def test_links_lead_to_the_copy_and_what_is_locked_is_removed(tmp_path, project):
    (project / "alias").symlink_to(project / "code.txt")
    agent = shell("a", "echo fixed > alias; mkdir -p locked/in; chmod 500 locked")
    [trial] = (await run(suite(tmp_path, [agent]))).trials()
    assert trial.status == "passed"


async def test_a_crash_keeps_its_changes(tmp_path):
    [trial] = (await run(suite(tmp_path, [shell("a", "touch half; exit 1")]))).trials()
    assert (trial.status, [each.path for each in trial.outcome.changes]) == ("error", ["half"])


def test_what_is_refused_on_loading(tmp_path, project):
    agent = [scripted("a", "")]
    with pytest.raises(SuiteError, match='"projcet" is not a folder'):
        suite_of(agent, [{"id": "c", "input": "x", "workspace": "projcet", "checks": [FIXED]}])
    with pytest.raises(SuiteError, match="the agent would see it"):
        suite(tmp_path, agent, FIXED | {"files": "project/code.txt"})
    case = {"id": "c", "input": "x", "workspace": "project", "turns": [{"input": "y"}]}
    suite_of(agent, [case | {"checks": [FIXED | {"turn": 2}]}], tmp_path)
    with pytest.raises(SuiteError, match="would see later files"):
        suite_of(agent, [case | {"checks": [FIXED | {"turn": 1}]}], tmp_path)


def test_a_column_is_a_workspace_only_if_the_suite_says_so(tmp_path):
    def loaded(cell, name="workspace"):
        (tmp_path / "rows.csv").write_text(f"input,workspace\nx,{cell}\n")
        dataset = {"path": "rows.csv", "columns": {name: "workspace"}}
        fields = {"datasets": [dataset], "defaults": {"checks": [FIXED]}}
        return suite_of([scripted("a", "")], [], tmp_path, **fields).cases[0].workspace

    assert (loaded("project").path, loaded("project", "account")) == ("project", None)
    with pytest.raises(SuiteError, match="is not a folder"):
        loaded("tasks/gone")


TREES = st.recursive(
    st.binary(max_size=4) | st.sampled_from(["a", "b/a"]),
    lambda inner: st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=4,
)


def grow(path, tree):
    if isinstance(tree, dict):
        path.mkdir()
        for name, inner in tree.items():
            grow(path / name, inner)
    elif isinstance(tree, str):
        path.symlink_to(f"to-{tree}")
    else:
        path.write_bytes(tree)
        path.chmod(0o755 if len(tree) % 2 else 0o644)


@given(TREES, TREES)
def test_changes_turn_any_folder_into_any_other(tmp_path_factory, one, other):
    old, new, copy = (tmp_path_factory.mktemp(name) for name in ("old", "new", "copy"))
    grow(old / "top", one)
    grow(new / "top", other)
    file_changes.apply(file_changes.changes_in(new, folders.copy_into(old, copy), old), copy)
    assert folders.list_folder(copy) == folders.list_folder(new)


def test_stored_changes_stay_inside_the_folder(tmp_path):
    (folder := tmp_path / "copy").mkdir()
    link = FileChange(path="out", action="added", kind="link", content=os.fspath(tmp_path))
    for path in ("../project/code.txt", "out/project/code.txt", "..", ""):
        with pytest.raises(OSError, match="outside"):
            file_changes.apply([link, replace(link, path=path, action="deleted")], folder)
