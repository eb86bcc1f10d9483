import asyncio
import sys

import shop
from agents import (
    Agent,
    GuardrailFunctionOutput,
    InputGuardrailTripwireTriggered,
    OpenAIChatCompletionsModel,
    OpenAIResponsesModel,
    RunConfig,
    Runner,
    TracingProcessor,
    function_tool,
    input_guardrail,
    output_guardrail,
    set_trace_processors,
    set_tracing_disabled,
)
from agents.mcp import MCPServerStdio
from openai import AsyncOpenAI
from pydantic import BaseModel

from llmeval_tui import step

set_trace_processors([])  # The default processor uploads every trace.

client = AsyncOpenAI(base_url=shop.BASE_URL, api_key=shop.API_KEY)
model = OpenAIResponsesModel(shop.MODEL, client)
TOOLS = [function_tool(shop.find_order), function_tool(shop.refund)]
support = Agent(name="support", model=model, instructions=shop.INSTRUCTIONS, tools=TOOLS)
specialist = support.clone(name="specialist")
guard = Agent(name="guard", model=model)


class Reply(BaseModel):
    text: str


def ask(agent, text, **options):
    return Runner.run_sync(agent, text, **options).final_output


def plain(text):
    return ask(support, text)


handled = plain


def over_chat(text):
    return ask(support.clone(model=OpenAIChatCompletionsModel(shop.MODEL, client)), text)


def sub_agent(text):
    return ask(support.clone(tools=[specialist.as_tool("ask_specialist", "Ask.")]), text)


def hand_off(text):
    return ask(support.clone(tools=[], handoffs=[specialist]), text)


def guarded(text):
    @output_guardrail
    async def is_safe(context, agent, output):
        verdict = (await Runner.run(guard, output)).final_output
        return GuardrailFunctionOutput(verdict, tripwire_triggered=verdict != "SAFE")

    return ask(support.clone(output_guardrails=[is_safe]), text)


def tripped(text):
    @input_guardrail(run_in_parallel=False)
    async def refuses(context, agent, input):
        return GuardrailFunctionOutput(await Runner.run(guard, input), tripwire_triggered=True)

    try:
        return ask(support.clone(input_guardrails=[refuses]), text)
    except InputGuardrailTripwireTriggered:
        return "I cannot help with that."


def held(text):
    ask(support.clone(tools=[TOOLS[0], function_tool(shop.refund, needs_approval=True)]), text)
    return "Waiting for approval."


def over_mcp(text):
    async def with_server():
        command = {"command": sys.executable, "args": ["shop_server.py"]}
        async with MCPServerStdio(command, client_session_timeout_seconds=60) as server:
            return await Runner.run(support.clone(tools=[], mcp_servers=[server]), text)

    return asyncio.run(with_server()).final_output


def limited(text):
    return ask(support, text, max_turns=1)


def structured(text):
    return ask(support.clone(output_type=Reply), text).text


def streamed(text):
    async def collect():
        result = Runner.run_streamed(support, text)
        async for _ in result.stream_events():
            pass
        return result.final_output

    return asyncio.run(collect())


def second_turn(text):
    earlier = Runner.run_sync(support, "Where is order A2?").to_input_list()
    return ask(support, [*earlier, {"role": "user", "content": text}])


def own_steps(text):
    @function_tool
    def find_order(order_id: str) -> str:
        with step("find_order", {"order_id": order_id}):
            return shop.find_order(order_id)

    return ask(support.clone(tools=[find_order]), text)


def untraced(text):
    return ask(support, text, run_config=RunConfig(tracing_disabled=True))


def own_tracing(text):
    """Says how many traces its own processor got: one while tracing was on, and none after."""
    traces = []

    class Own(TracingProcessor):
        def nothing(self, *_):
            pass

        on_trace_end = on_span_start = on_span_end = shutdown = force_flush = nothing
        on_trace_start = staticmethod(traces.append)

    set_trace_processors([Own()])
    plain(text)
    set_tracing_disabled(True)
    plain(text)
    return str(len(traces))


def answer(text, case):
    return shop.scenario(globals(), text, case)
