from dataclasses import replace

import pytest

from llmeval_tui.core.model.prompt import Message, Prompt
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.tool import Tool
from llmeval_tui.core.providers.base import Completion, ToolCall, ToolResult
from llmeval_tui.core.providers.connect import Remote
from llmeval_tui.core.providers.keys import Keys
from llmeval_tui.core.providers.pacing import Paced, Pacer
from llmeval_tui.core.providers.transport import Http
from llmeval_tui.core.targets.model_loop import ModelTarget

pytestmark = pytest.mark.real_model

WEATHER = Tool(
    name="get_weather",
    description="Get the current weather for a city",
    parameters={"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]},
    returns="19 C, sun",
)
WIRES = {
    "chat": {"provider": "openai", "max_tokens_field": "max_tokens"},
    "responses": {"provider": "openai", "api": "responses"},
    "messages": {"provider": "anthropic"},
    "ollama": {"provider": "ollama"},
}


class WithExample:
    """So small a model calls a tool only once it has seen a call."""

    def __init__(self, provider):
        self._provider = provider

    async def complete(self, request):
        call = ToolCall("call_1", "get_weather", {"city": "Oslo"})
        example = (
            Message("user", "What is the weather in Oslo?"),
            Completion(tool_calls=(call,)),
            ToolResult(call, "4 C, rain"),
            Message("assistant", "It is 4 C and raining in Oslo."),
        )
        return await self._provider.complete(replace(request, turns=example + request.turns))


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("server", "wire"),
    [("ollama_url", wire) for wire in WIRES]
    + [("llama_url", wire) for wire in WIRES if wire != "ollama"],
)
async def test_the_loop_completes_a_real_tool_call(request, code, tmp_path, server, wire, stream):
    spec = Spec(
        model="smollm2-135m",
        base_url=request.getfixturevalue(server) + "/v1",
        temperature=0,
        max_output_tokens=60,
        stream=stream,
        **WIRES[wire],
    )
    http = Http(1)
    provider = WithExample(Paced(Remote(spec, Keys(tmp_path), http), Pacer(1, 0, 120)))
    try:
        target = ModelTarget(spec, provider, [WEATHER], code)
        outcome = await target.run(Prompt(input="What is the weather in Paris?", max_steps=3))
    finally:
        await http.aclose()
    assert outcome.failure is None
    assert [(step.tool, step.args) for step in outcome.steps] == [
        ("get_weather", {"city": "Paris"}),
        (None, None),
    ]
    assert "19" in outcome.text
    assert outcome.elapsed_ms == sum(call.elapsed_ms for call in outcome.calls)
    assert outcome.usage.output_tokens > outcome.calls[0].usage.output_tokens
