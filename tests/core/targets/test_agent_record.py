"""One account from `step`, a framework's hook and a report. Real frameworks: tests/frameworks."""

import pytest

from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.targets.python_agent import PythonAgent
from tests.support.resources import resources_in

FRAMEWORK = """
from llmeval_tui import step
from llmeval_tui.core.targets.child.hooks.recorder import SeenStep, recorder

def model(*tools, name="gpt-4.1", provider="openai", tokens=100):
    call = recorder.model_started("support", inner=False)
    call.model, call.provider = name, provider
    call.usage = {"input_tokens": tokens, "output_tokens": 0}
    recorder.model_ended(call, [SeenStep(tool, {"n": 1}, tool) for tool in tools], "text")

def tool(name, body=lambda: None):
    running = recorder.tool_started(name, None, name, "support")
    body()
    recorder.tool_ended(running, "seen")

def own(name, args=None):
    with step(name, args) as recorded:
        recorded.result = "own"

def run(text):
"""


@pytest.fixture
def run(code, write, tmp_path):
    async def run(body, returns="'done'"):
        write(f"{FRAMEWORK}    {body}\n    return {returns}")
        spec = Spec(provider="python", entry="agent.py:run")
        return await PythonAgent(spec, resources_in(tmp_path, code=code)).run(Prompt(input=""))

    return run


@pytest.mark.parametrize(
    "body",
    [
        "model('a', 'b'); tool('a', lambda: own('a', {'other': 2})); tool('b'); model()",
        "model('a', 'b'); tool('a'); tool('b'); model(); own('a', {'n': 1})",
        "model('a', 'b'); own('a'); tool('b'); model()",
    ],
    ids=["inside the tool", "copied afterwards", "run by hand"],
)
async def test_a_call_that_step_records_too_is_there_once(run, body):
    outcome = await run(body)
    assert [(s.turn, s.tool, s.result, s.not_run) for s in outcome.steps] == [
        (0, "a", "own", False),
        (0, "b", "seen", False),
        (1, None, "text", False),
    ]


async def test_another_call_of_the_same_tool_is_kept(run):
    outcome = await run("own('a', {'n': 2}); model('a'); tool('a')")
    assert [step.args for step in outcome.steps] == [{"n": 2}, {"n": 1}]


async def test_returned_steps_stand_and_get_the_hooks_tokens(run):
    outcome = await run("model('a'); tool('a')", "{'output': '', 'steps': [{'tool': 'mine'}]}")
    assert [step.tool for step in outcome.steps] == ["mine"]
    assert (outcome.usage, outcome.cost_usd) == (Usage(100, 0), pytest.approx(0.0002))


async def test_an_empty_list_cannot_hide_what_the_hook_saw(run):
    outcome = await run("model('a'); tool('a')", "{'output': '', 'steps': []}")
    assert [step.tool for step in outcome.steps] == ["a"]


async def test_without_a_model_call_the_steps_are_unknown(run):
    assert (await run("tool('a')")).steps is None


async def test_one_uncounted_call_leaves_the_total_unknown(run):
    outcome = await run("model(); model(tokens=0)")
    assert (outcome.usage, outcome.cost_usd) == (None, None)


@pytest.mark.parametrize("names", ["name='mine'", "name='mistral', provider='ollama'"])
async def test_one_unlisted_model_leaves_the_cost_unknown(run, names):
    outcome = await run(f"model(); model({names})")
    assert (outcome.usage, outcome.cost_usd) == (Usage(200, 0), None)


async def test_a_framework_that_cannot_be_hooked_leaves_a_gap(run, write):
    write("Agent = None", "pydantic_ai.py")
    outcome = await run("import pydantic_ai; model()")
    assert (outcome.complete, outcome.steps_incomplete, outcome.usage) == (True, True, None)


async def test_the_users_own_module_named_agents_is_left_alone(run, write):
    write("NAME = 'mine'", "agents.py")
    outcome = await run("import agents; model()", "agents.NAME")
    assert (outcome.text, outcome.steps_incomplete) == ("mine", False)
