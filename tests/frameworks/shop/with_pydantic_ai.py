import asyncio

import shop
from pydantic import BaseModel
from pydantic_ai import Agent, DeferredToolRequests, ModelRetry, Tool, ToolOutput, UsageLimits
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from llmeval_tui import step

provider = OpenAIProvider(base_url=shop.BASE_URL, api_key=shop.API_KEY)
model = OpenAIChatModel(shop.MODEL, provider=provider)
TOOLS = [shop.find_order, shop.refund]
support = Agent(model, name="support", instructions=shop.INSTRUCTIONS, tools=TOOLS)
specialist = Agent(model, name="specialist", tools=TOOLS)


class Reply(BaseModel):
    text: str


def plain(text):
    return support.run_sync(text).output


def handled(text):
    def find_order(order_id: str) -> str:
        try:
            return shop.find_order(order_id)
        except LookupError as error:
            raise ModelRetry(str(error)) from error

    return Agent(model, name="support", tools=[find_order]).run_sync(text).output


def sub_agent(text):
    async def ask_specialist(input: str) -> str:
        return (await specialist.run(input)).output

    return Agent(model, name="support", tools=[ask_specialist]).run_sync(text).output


def hand_off(text):
    async def transfer_to_specialist() -> str:
        return (await specialist.run(text)).output

    output = ToolOutput(transfer_to_specialist, name="transfer_to_specialist")
    return Agent(model, name="support", output_type=output).run_sync(text).output


def guarded(text):
    agent = Agent(model, name="support", tools=TOOLS)

    @agent.output_validator
    async def is_safe(output: str) -> str:
        assert (await Agent(model, name="guard").run(output)).output == "SAFE"
        return output

    return agent.run_sync(text).output


def held(text):
    tools = [shop.find_order, Tool(shop.refund, requires_approval=True)]
    Agent(model, name="support", tools=tools, output_type=[str, DeferredToolRequests]).run_sync(
        text
    )
    return "Waiting for approval."


def limited(text):
    return support.run_sync(text, usage_limits=UsageLimits(request_limit=1)).output


def structured(text):
    return support.run_sync(text, output_type=Reply).output.text


def streamed(text):
    async def collect():
        async with support.run_stream(text) as result:
            return await result.get_output()

    return asyncio.run(collect())


def second_turn(text):
    earlier = support.run_sync("Where is order A2?").all_messages()
    return support.run_sync(text, message_history=earlier).output


def own_steps(text):
    def find_order(order_id: str) -> str:
        with step("find_order", {"order_id": order_id}):
            return shop.find_order(order_id)

    return Agent(model, name="support", tools=[find_order]).run_sync(text).output


def answer(text, case):
    return shop.scenario(globals(), text, case)
