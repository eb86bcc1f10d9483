import sys

import pytest

from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.targets.command_agent import CommandAgent
from tests.support.resources import resources_in

REPORT = '{"output": "done", "steps": [{"tool": "delete"}]}'


@pytest.fixture
def run(tmp_path):
    async def run(source="", text="hi", timeout_s=30, command=None):
        command = command or [sys.executable, "-S", "-c", f"import json, os, sys\n{source}"]
        spec = Spec(provider="command", command=command)
        return await CommandAgent(spec, resources_in(tmp_path, timeout_s=timeout_s)).run(
            Prompt(input=text)
        )

    return run


async def test_the_case_goes_in_as_data(run):
    text = '"; echo $HOME `id`\n' * 20_000
    outcome = await run("print(json.load(sys.stdin)['input'])", text)
    assert (outcome.text, outcome.steps, outcome.failure) == (text, None, None)
    assert outcome.elapsed_ms > 0


@pytest.mark.parametrize(
    ("written", "text"),
    [
        (b"\n", ""),
        (b"\xef\xbb\xbf caf\xc3\xa9\r\n", " café"),
        (b'{"price": 1.10,  "price": 2}\n', '{"price": 1.10,  "price": 2}'),
        (b'\xef\xbb\xbf{\r\n  "output": "done"\r\n}\r\n\r\n', "done"),
    ],
)
async def test_output_is_the_answer_even_if_the_case_goes_unread(run, written, text):
    outcome = await run(f"os.write(1, {written!r})", "x" * 1_000_000)
    assert (outcome.text, outcome.failure) == (text, None)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("print('half'); sys.exit('no database')", "status 1.\nno database"),
        ("sys.exit('x' * 3000 + ' no database')", "status 1.\n… no database"),
        ("", "wrote nothing"),
        ("os.write(1, b'caf\\xe9')", "UTF-8"),
        (f"print('loading'); print({REPORT!r})", "standard error"),
        (f"print({REPORT!r}); print('bye')", "standard error"),
        ("print(dict(output='done'))", "not valid JSON"),
        ("while True: print('y' * 1_000_000)", "sent too much"),
    ],
)
async def test_a_broken_command_is_an_error(run, source, words):
    outcome = await run(source)
    assert (outcome.failure.category, outcome.failure.fatal) == (Category.RUN_FAILED, False)
    assert words in outcome.failure.message


async def test_steps_reported_before_a_crash_are_kept(run):
    outcome = await run(f"print({REPORT!r}); sys.exit(1)")
    assert ([step.tool for step in outcome.steps], outcome.steps_incomplete) == (["delete"], True)
    assert not outcome.answered


async def test_a_missing_program_is_fatal(run):
    outcome = await run(command=["python agent.py"])
    assert outcome.failure.fatal
    assert "item of its own" in outcome.failure.message


START_CHILD = """
import subprocess
child = subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(60)"])
with open("pids", "w") as file:
    print(os.getpid(), child.pid, file=file)
print("done")
"""


async def test_a_hang_is_ended_with_all_that_it_started(run, pids):
    outcome = await run(START_CHILD + "child.wait()", timeout_s=1.5)
    assert outcome.failure.category is Category.DEADLINE_EXCEEDED
    assert await pids.ended()


async def test_a_process_left_behind_does_not_hold_up_the_answer(run, pids):
    assert (await run(START_CHILD)).text == "done"
    assert await pids.ended()
