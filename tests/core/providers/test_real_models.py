"""All four wire formats against llama.cpp and Ollama."""

import pytest

from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.providers.base import CallError, Completion, ToolCall, ToolResult
from llmeval_tui.core.providers.connect import Remote
from llmeval_tui.core.providers.keys import Keys
from llmeval_tui.core.providers.transport import Http
from tests.support.wire import FORMATS, WEATHER, request_for, spec_for

pytestmark = pytest.mark.real_model

QUESTION = "What is the capital of France? Answer in one sentence."


@pytest.fixture(params=[(w, s) for w in FORMATS for s in (False, True)], ids=str)
async def ask(request, tmp_path):
    wire, stream = request.param
    root = request.getfixturevalue("ollama_url" if wire == "ollama" else "llama_url")
    http = Http(1)

    async def ask(cap, text=QUESTION, **fields):
        settings = {"temperature": 0, "max_output_tokens": cap, "stream": stream}
        spec = spec_for(wire, model="smollm2-135m", base_url=f"{root}/v1", **settings)
        return await Remote(spec, Keys(tmp_path), http).complete(request_for(spec, text, **fields))

    yield ask
    await http.aclose()


async def test_the_provider_named_for_llama_cpp(llama_url, tmp_path):
    spec, http = Spec(provider="llamacpp", model="default", base_url=f"{llama_url}/v1"), Http(1)
    spec = spec.model_copy(update={"temperature": 0, "max_output_tokens": 3, "stream": True})
    reply = await Remote(spec, Keys(tmp_path), http).complete(request_for(spec, QUESTION))
    await http.aclose()
    assert (reply.text, reply.usage.output_tokens) == ("The capital of", 3)


async def test_answer(ask):
    reply = await ask(48)
    assert "Paris" in reply.text
    assert (reply.finish, reply.usage.input_tokens) == ("complete", 32)


async def test_cut_off_answer_is_truncated(ask):
    reply = await ask(3)
    assert (reply.text, reply.finish) == ("The capital of", "truncated")


async def test_long_prompt_is_an_error(ask):
    with pytest.raises(CallError, match="Shorten the prompt"):
        await ask(3, "word " * 3000)


async def test_tool_call_and_its_result(ask):
    # A model this small calls a tool only after it has seen an example.
    example = ToolCall("call_1", "get_weather", {"city": "Oslo"})
    turns = (
        Message("user", "What is the weather in Oslo?"),
        Completion(tool_calls=(example,)),
        ToolResult(example, "4 C, rain"),
        Message("assistant", "It is 4 C and raining in Oslo."),
        Message("user", "What is the weather in Paris?"),
    )
    first = await ask(40, turns=turns, tools=(WEATHER,))
    (call,) = first.tool_calls
    assert (call.name, call.arguments) == ("get_weather", {"city": "Paris"})
    second = await ask(3, turns=(*turns, first, ToolResult(call, "21 C, sun")), tools=(WEATHER,))
    assert second.usage.input_tokens > first.usage.total_tokens
