import json
import os
from contextlib import ExitStack

import pytest

from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.model.prompt import Message, Prompt
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.targets.python_agent import PythonAgent
from tests.support.resources import resources_in


@pytest.fixture
def run(code, write, tmp_path):
    async def run(source, prompt=None):
        write(source)
        agent = PythonAgent(
            Spec(provider="python", entry="agent.py:run"), resources_in(tmp_path, code=code)
        )
        return await agent.run(prompt or Prompt(input="hi \ud83d"))

    return run


@pytest.mark.parametrize("prefix", ["", "async "])
async def test_text_in_and_out_leaves_the_rest_unknown(run, prefix):
    outcome = await run(f"{prefix}def run(text, model='small'): return text + model")
    assert (outcome.text, outcome.failure) == ("hi \ud83dsmall", None)
    assert (outcome.steps, outcome.usage, outcome.cost_usd) == (None, None, None)
    assert outcome.elapsed_ms > 0


async def test_it_starts_while_over_a_thousand_files_are_open(run):
    """As in a run with that many calls at once. `select` takes no descriptor past 1023."""
    resource = pytest.importorskip("resource")
    if 0 <= resource.getrlimit(resource.RLIMIT_NOFILE)[0] < 2048:
        pytest.skip("needs a limit of 2,048 open files: ulimit -n 2048")
    with ExitStack() as files:
        while files.enter_context(open(os.devnull)).fileno() < 1024:  # noqa: PTH123
            pass
        outcome = await run("def run(text): return 'fine'")
    assert (outcome.text, outcome.failure) == ("fine", None)


async def test_a_second_argument_gets_the_case(run):
    prompt = Prompt(
        input="hi",
        instructions="Be brief.",
        messages=(Message("user", "earlier"),),
        case_id="greet",
        variables={"n": "007"},
        max_steps=4,
    )
    outcome = await run("def run(text, case): return case", prompt)
    assert json.loads(outcome.text) == {
        "id": "greet",
        "input": "hi",
        "instructions": "Be brief.",
        "messages": [{"role": "user", "content": "earlier"}],
        "vars": {"n": "007"},
        "max_steps": 4,
    }


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("pass", "gave no answer"),
        ("yield 'piece'", "generator is not JSON"),
        ("return KeyError('oops')", "KeyError is not JSON"),
        ("return {}['key']", 'agent.py", line 1'),
    ],
)
async def test_what_is_no_answer_is_an_error(run, body, words):
    outcome = await run(f"def run(text): {body}")
    assert not outcome.answered
    assert words in outcome.failure.message


async def test_recorded_steps_keep_their_order_arguments_and_errors(run):
    outcome = await run("""
        import contextlib, datetime
        from llmeval_tui import step

        def run(text):
            args = {"day": datetime.date(2030, 1, 2)}
            with step("plan", args) as outer:
                args.clear()
                with contextlib.suppress(KeyError), step("search"):
                    raise KeyError("q")
                outer.result = Ellipsis
            with step(None):
                return {"output": "done", "steps": []}
    """)
    assert [(step.tool, step.args, step.result, step.error) for step in outcome.steps] == [
        ("plan", {"day": "2030-01-02"}, "Ellipsis", None),
        ("search", None, None, "KeyError: 'q'"),
        (None, None, None, None),
    ]
    assert outcome.steps[0].elapsed_ms > outcome.steps[1].elapsed_ms
    assert outcome.complete
    assert not outcome.steps_incomplete


@pytest.mark.parametrize("end", ["os._exit(1)", "time.sleep(60)", "1 / 0"])
async def test_steps_before_a_crash_or_a_hang_are_kept(run, code, end):
    code.timeout_s = 0.5
    outcome = await run(f"""
        import os, time
        from llmeval_tui import step

        def run(text):
            with step("search"):
                pass
            with step("delete", {{"id": 7}}):
                {end}
    """)
    assert [(step.tool, step.args) for step in outcome.steps] == [
        ("search", None),
        ("delete", {"id": 7}),
    ]
    assert outcome.steps_incomplete
    assert not outcome.answered


async def test_returned_steps_cannot_hide_a_recorded_call(run):
    outcome = await run("""
        from llmeval_tui import step

        def run(text):
            with step("delete"):
                return {"output": "done", "steps": [{"tool": "search"}]}
    """)
    assert "one way only" in outcome.failure.message
    assert [step.tool for step in outcome.steps] == ["delete"]


async def test_an_endless_loop_is_stopped_at_the_step_limit(run):
    outcome = await run("""
        from llmeval_tui import step

        def run(text):
            while True:
                with step("search"):
                    pass
    """)
    assert outcome.failure.category is Category.STEP_LIMIT
    assert len(outcome.steps) == 1000


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
async def test_a_fork_of_the_agent_cannot_answer_for_it(run):
    source = "import os\ndef run(text): return os.wait() and 'parent' if os.fork() else 'child'"
    assert (await run(source)).text == "parent"
