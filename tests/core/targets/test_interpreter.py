"""The user's own interpreter and variables, for agents, tools and checks."""

import json
import os
import subprocess
import sys
import venv

import pytest

from llmeval_tui import SuiteError
from llmeval_tui.core.api.runs import report_of
from tests.support.runs import cases, run, suite_of

KEY = "correct-horse-battery"
ANYTHING = {"kind": "regex", "pattern": "."}


@pytest.fixture
def their_venv(tmp_path):
    """An environment beside the suite, with a package that ours lacks and none that ours has."""
    python = tmp_path / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    venv.create(tmp_path / ".venv", symlinks=os.name != "nt")
    ask = "import sysconfig; print(sysconfig.get_path('purelib'))"
    packages = subprocess.check_output([python, "-c", ask], text=True).strip()
    (tmp_path / packages / "theirs.py").write_text("NAME = 'theirs'")
    return python


def agent(name="a", **spec):
    return {"id": name, "spec": {"provider": "python", "entry": "agent.py:run", **spec}}


async def trials_of(configurations, directory, *checks, **fields):
    suite = suite_of(configurations, cases(1, *checks or [ANYTHING]), directory, **fields)
    return list((await run(suite)).trials())


@pytest.mark.parametrize("name", [".venv", "the program"])
async def test_an_agent_has_their_packages_and_step_but_none_of_ours(
    tmp_path, write, their_venv, either_start, name
):
    write("""
        import importlib.util, shutil, sys, theirs
        from llmeval_tui import step

        async def run(text):
            with step("search", turn=0, agent="aide"):
                ours = [importlib.util.find_spec(name) for name in ("pydantic", "entries")]
                return [theirs.NAME, any(ours), shutil.which("python") == sys.executable]
    """)
    python = name if name == ".venv" else str(their_venv.relative_to(tmp_path))
    [trial] = await trials_of([agent(python=python)], tmp_path)
    assert json.loads(trial.outcome.text) == ["theirs", False, True]
    assert [(s.tool, s.turn, s.agent) for s in trial.outcome.steps] == [("search", 0, "aide")]


async def test_tools_and_checks_run_there_too(tmp_path, write, their_venv):
    write("""
        import theirs
        def tool(): return theirs.NAME
        def check(answer, case): return [s["result"] for s in case["steps"][:2]] == ["theirs", 1]
    """)
    write("import pydantic\ndef tool(): return 1", "ours.py")
    replies = [{"tool_calls": [{"name": "there"}, {"name": "here"}]}, {"text": "done"}]
    [trial] = await trials_of(
        [{"id": "a", "spec": {"provider": "scripted", "replies": replies}}],
        tmp_path,
        {"kind": "python", "entry": "agent.py:check", "python": ".venv"},
        tools=[
            {"name": "there", "entry": "agent.py:tool", "python": ".venv"},
            {"name": "here", "entry": "ours.py:tool"},
        ],
    )
    assert trial.status == "passed", trial.reason


async def test_a_failed_import_points_to_the_environment_beside_the_suite(
    tmp_path, write, their_venv
):
    write("import theirs")
    [trial] = await trials_of([agent()], tmp_path)
    assert "add `python: .venv/" in trial.outcome.failure.message


async def test_a_failed_import_names_the_setting_where_there_is_no_environment(tmp_path, write):
    write("import theirs")
    [trial] = await trials_of([agent()], tmp_path)
    assert "add `python:`" in trial.outcome.failure.message


async def test_an_interpreter_that_is_not_there_stops_the_configuration(tmp_path, write):
    write("def run(text): return text")
    [trial] = await trials_of([agent(python="env/bin/python")], tmp_path)
    assert trial.outcome.failure.fatal
    assert f"no Python at {tmp_path / 'env/bin/python'}" in trial.outcome.failure.message


async def test_the_oldest_python_that_we_promise(tmp_path, write, either_start):
    if not (python := os.environ.get("LLMEVAL_TEST_OLDEST_PYTHON")):
        pytest.skip("needs Python 3.10: set LLMEVAL_TEST_OLDEST_PYTHON")
    write("""
        import sys
        from llmeval_tui import step

        async def run(text):
            with step("search"):
                return sys.version[:4]
    """)
    [trial] = await trials_of([agent(python=python)], tmp_path)
    assert (trial.outcome.text, len(trial.outcome.steps)) == ("3.10", 1)


async def test_each_configuration_has_its_variables_from_the_import_on(tmp_path, write):
    write("""
        import os
        MODEL = os.environ.get("MODEL")
        def run(text, case): return f"{MODEL} {case['configuration']} {case['repeat']}"
    """)
    configurations = [agent("a", env={"MODEL": "x"}), agent("b", env={"MODEL": "y"}), agent("c")]
    trials = await trials_of(configurations, tmp_path, run={"repeats": 2})
    assert [trial.outcome.text for trial in trials] == [
        f"{model} {name} {repeat}"
        for name, model in [("a", "x"), ("b", "y"), ("c", None)]
        for repeat in (0, 1)
    ]


async def test_a_key_in_a_commands_env_arrives_and_is_not_stored(tmp_path, home):
    (tmp_path / ".env").write_text(f"SHOP={KEY}\nREGION=north-east\n")
    program = "import os; e = os.environ; print(len(e['SHOP_TOKEN']), e['SHOP_TOKEN'], e['AT'])"
    spec = {
        "provider": "command",
        "command": [sys.executable, "-c", program],
        "env": {"SHOP_TOKEN": "${SHOP}", "AT": "${REGION}"},
    }
    [trial] = await trials_of([{"id": "a", "spec": spec}], tmp_path)
    assert trial.outcome.text == f"{len(KEY)} [redacted] north-east"
    assert not any(KEY.encode() in path.read_bytes() for path in home.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "env", [{"SHOP_API_KEY": KEY}, {"DATABASE_URL": f"postgres://me:{KEY}@127.0.0.1/shop"}]
)
def test_a_key_written_in_env_is_refused_and_not_shown(env):
    with pytest.raises(SuiteError, match='a key is written in "env"') as raised:
        suite_of([agent(env=env)], cases(1))
    assert KEY not in str(raised.value)


def test_a_placeholder_is_no_key():
    assert suite_of([agent(env={"OPENAI_API_KEY": "unused", "SORT_KEY": "by_date"})], cases(1))


async def test_reuse_tells_variables_and_configurations_apart(tmp_path, write, monkeypatch):
    write("import os\ndef run(text, case): return os.environ['M'] + case['configuration']")

    async def answers(model, *names):
        monkeypatch.setenv("MODEL", model)
        configurations = [agent(name, version="1", env={"M": "${MODEL}"}) for name in names]
        stored = await run(suite_of(configurations, cases(1), tmp_path), reuse=True)
        return [(trial.outcome.text, trial.fresh) for trial in stored.trials()]

    assert await answers("x", "a") == [("xa", True)]
    assert await answers("x", "a", "b") == [("xa", False), ("xb", True)]
    assert await answers("y", "a") == [("ya", True)]


async def test_an_unknown_key_of_a_report_is_named_once(tmp_path, write):
    write("def run(text): return {'output': text, 'cost': 1, 'tool_calls': []}")
    stored = await run(suite_of([agent()], cases(2), tmp_path))
    [note] = [line for line in report_of(stored).limitations if "not read" in line]
    assert '"cost", "tool_calls"' in note
    assert {trial.status for trial in stored.trials()} == {"passed"}
