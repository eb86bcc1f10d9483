import pytest

from llmeval_tui.core.model.usage import Usage
from tests.support.runs import run, suite_of

pytestmark = pytest.mark.frameworks


@pytest.mark.parametrize("framework", ["pydantic_ai", "langgraph", "openai_agents"])
async def test_a_call_that_is_in_the_history_is_counted_once(
    framework, their_python, model_url, shop
):
    spec = {"provider": "python", "entry": f"conversing.py:{framework}", "python": their_python}
    spec["env"] = {"OPENAI_BASE_URL": model_url, "AGENT_MODEL": "gpt-4.1"}
    case = {
        "id": "refund",
        "input": "Where is order A1?",
        "turns": [{"input": "Refund order A1, yes"}],
        "checks": [{"kind": "user_confirms", "tool": "refund", "pattern": "yes"}],
    }
    [trial] = (await run(suite_of([{"id": "a", "spec": spec}], [case], shop))).trials()
    outcome = trial.outcome
    assert (trial.status, outcome.usage) == ("passed", Usage(500, 50))
    tools = "find_order", None, "find_order", "refund", None
    assert [(step.turn, step.tool) for step in outcome.steps] == list(enumerate(tools))
    assert [exchange.first_step for exchange in outcome.conversation] == [0, 2]
