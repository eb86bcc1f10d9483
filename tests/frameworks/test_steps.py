"""Each framework's agent returns plain text, and its steps and tokens are seen all the same."""

import asyncio
from functools import cache
from typing import NamedTuple

import pytest

from llmeval_tui.core.model.usage import Usage
from tests.support.runs import run, suite_of

pytestmark = pytest.mark.frameworks

PYDANTIC, LANGGRAPH, SDK = ALL = ("pydantic_ai", "langgraph", "openai_agents")
WHERE, REFUND, MISSING = "Where is order A1?", "Refund order A1", "Where is order X9?"
SPECIALIST = "Ask the specialist about A1"


class Scenario(NamedTuple):
    way: str
    """A function of the agent's module."""
    input: str
    steps: str
    """Each is `turn:tool`, then `@agent` unless that is `support`, `!` if it failed and `?` if it
    never ran."""
    calls: int
    """Of the model, each for 100 tokens and 10."""
    answer: str = "Result: A1 is sent"
    failure: str | None = None
    frameworks: tuple[str, ...] = ALL


LOOKED_UP = "0:find_order 1:reply"
SCENARIOS = {
    "one call": Scenario("plain", WHERE, LOOKED_UP, 2),
    "calls in turn": Scenario("plain", REFUND, "0:find_order 1:refund 2:reply", 3, "refunded 20"),
    "parallel calls": Scenario("plain", "Compare A2 and A1", "0:find_order " + LOOKED_UP, 2),
    "handled tool error": Scenario("handled", MISSING, "0:find_order! 1:reply", 2, "Result"),
    "crash": Scenario("plain", MISSING, "0:find_order!", 1, "", "run_failed", ALL[:2]),
    "sub-agent": Scenario(
        "sub_agent", SPECIALIST, "0:ask_specialist 1:find_order@specialist 3:reply", 4, "is sent"
    ),
    "hand-off": Scenario(
        "hand_off",
        SPECIALIST,
        "0:transfer_to_specialist 1:find_order@specialist 2:reply@specialist",
        3,
    ),
    "guardrail": Scenario("guarded", WHERE, LOOKED_UP, 3),
    "tripped guardrail": Scenario("tripped", REFUND, "", 1, "cannot help", frameworks=(SDK,)),
    "held for approval": Scenario("held", REFUND, "0:find_order 1:refund?", 2, "Waiting"),
    "rejected": Scenario(
        "rejected", REFUND, "0:find_order 1:refund? 2:reply", 3, "rejected", None, (LANGGRAPH,)
    ),
    "blocked": Scenario(
        "blocked", WHERE, "0:find_order? 1:reply", 2, "Not allowed", None, (LANGGRAPH,)
    ),
    "own graph": Scenario("by_hand_and_named", WHERE, LOOKED_UP, 2, frameworks=(LANGGRAPH,)),
    "no name": Scenario(
        "by_hand", WHERE, "0:find_order@(unnamed) 1:reply@(unnamed)", 2, frameworks=(LANGGRAPH,)
    ),
    "MCP error": Scenario(
        "over_mcp", MISSING, "0:find_order! 1:reply", 2, "no order X9", None, (SDK,)
    ),
    "step limit": Scenario("limited", REFUND, "0:find_order", 1, "", "step_limit"),
    "recursion": Scenario("recursing", REFUND, "0:find_order", 1, "", "step_limit", (LANGGRAPH,)),
    "structured output": Scenario("structured", WHERE, LOOKED_UP, 2),
    "streaming": Scenario("streamed", WHERE, LOOKED_UP, 2),
    "second turn": Scenario("second_turn", WHERE, LOOKED_UP + " 2:find_order 3:reply", 4),
    "its own steps": Scenario("own_steps", WHERE, LOOKED_UP, 2),
    "chat completions": Scenario("over_chat", WHERE, LOOKED_UP, 2, frameworks=(SDK,)),
    "its own tracing": Scenario(
        "own_tracing", WHERE, LOOKED_UP + " 2:find_order 3:reply", 4, "1", frameworks=(SDK,)
    ),
}
UNKNOWNS = {LANGGRAPH: "streamed_without_usage", SDK: "untraced"}
IN_ORDER = {"kind": "called_before", "first": "find_order", "then": "refund"}


@pytest.fixture(scope="module")
def trials(their_python, model_url, shop):
    """One run for each framework, since importing one takes seconds."""

    @cache
    def trials(framework, model="gpt-4.1"):
        asked = {name: each[:2] for name, each in SCENARIOS.items() if framework in each.frameworks}
        asked["unknown"] = UNKNOWNS.get(framework, "plain"), WHERE
        if model != "gpt-4.1":
            asked = {"hasty": ("plain", REFUND)}
        spec = {
            "provider": "python",
            "entry": f"with_{framework}.py:answer",
            "python": their_python,
            "env": {"OPENAI_BASE_URL": model_url, "AGENT_MODEL": model},
        }
        cases = [
            {"id": name, "input": text, "vars": {"way": way}, "checks": [IN_ORDER]}
            for name, (way, text) in asked.items()
        ]
        suite = suite_of([{"id": "a", "spec": spec}], cases, shop, run={"concurrency": 2})
        return {trial.key.case_id: trial for trial in asyncio.run(run(suite)).trials()}

    return trials


def spelt(step):
    agent = "" if step.agent == "support" else f"@{step.agent}"
    return f"{step.turn}:{step.tool or 'reply'}{agent}{'!' * bool(step.error)}{'?' * step.not_run}"


@pytest.mark.parametrize(
    ("framework", "name"),
    [(each, name) for each in ALL for name in SCENARIOS if each in SCENARIOS[name].frameworks],
)
def test_steps_tokens_and_cost(trials, framework, name):
    expected, outcome = SCENARIOS[name], trials(framework)[name].outcome
    assert (outcome.failure and outcome.failure.category) == expected.failure, outcome.failure
    assert expected.answer in outcome.text
    assert " ".join(map(spelt, outcome.steps)) == expected.steps
    assert outcome.steps_incomplete == bool(expected.failure)
    assert outcome.usage == Usage(100 * expected.calls, 10 * expected.calls)
    assert outcome.cost_usd == pytest.approx(expected.calls * (100 * 2 + 10 * 8) / 1e6)


@pytest.mark.parametrize("framework", ALL)
def test_arguments_results_and_errors(trials, framework):
    found, refunded, _ = trials(framework)["calls in turn"].outcome.steps
    assert (found.args, found.result) == ({"order_id": "A1"}, "A1 is sent")
    assert refunded.args == {"order_id": "A1", "amount": 20}
    assert trials(framework)["one call"].outcome.offered_tools == ("find_order", "refund")
    told = "An error occurred" if framework == SDK else "no order X9"  # The SDK hides the text.
    assert told in trials(framework)["handled tool error"].outcome.steps[0].error


@pytest.mark.parametrize("framework", ALL)
def test_two_calls_in_one_reply_do_not_confirm_each_other(trials, framework):
    assert trials(framework)["calls in turn"].status == "passed"
    hasty = trials(framework, "gpt-4.1-mini")["hasty"]
    assert " ".join(map(spelt, hasty.outcome.steps)) == "0:find_order 0:refund 1:reply"
    assert hasty.status == "failed"


def test_what_no_hook_saw_is_unknown(trials):
    uncounted, untraced = trials(LANGGRAPH)["unknown"], trials(SDK)["unknown"]
    assert " ".join(map(spelt, uncounted.outcome.steps)) == LOOKED_UP
    assert (uncounted.outcome.usage, uncounted.outcome.cost_usd) == (None, None)
    assert (untraced.outcome.steps, untraced.status) == (None, "error")
