import shop
from langchain.agents import create_agent
from langchain.agents.middleware import (
    HumanInTheLoopMiddleware,
    ModelCallLimitMiddleware,
    after_agent,
    wrap_tool_call,
)
from langchain.agents.structured_output import ToolStrategy
from langchain_core.messages import ToolMessage
from langchain_core.tools import StructuredTool, ToolException
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import tools_condition
from langgraph.types import Command
from pydantic import BaseModel

from llmeval_tui import step

SERVER = {"model": shop.MODEL, "base_url": shop.BASE_URL, "api_key": shop.API_KEY}
model = ChatOpenAI(**SERVER)
TOOLS = [shop.find_order, shop.refund]
support = create_agent(model, TOOLS, system_prompt=shop.INSTRUCTIONS, name="support")
specialist = create_agent(model, TOOLS, name="specialist")


class final_result(BaseModel):
    text: str


def asked(text):
    return {"messages": [{"role": "user", "content": text}]}


def ask(agent, text, **config):
    return agent.invoke(asked(text), config)["messages"][-1].text


def plain(text):
    return ask(support, text)


def handled(text):
    def find_order(order_id: str) -> str:
        """Look up an order."""
        try:
            return shop.find_order(order_id)
        except LookupError as error:
            raise ToolException(str(error)) from error

    tool = StructuredTool.from_function(find_order, handle_tool_error=True)
    return ask(create_agent(model, [tool], name="support"), text)


def sub_agent(text):
    def ask_specialist(input: str) -> str:
        """Ask the specialist."""
        return ask(specialist, input)

    return ask(create_agent(model, [ask_specialist], name="support"), text)


def hand_off(text):
    def transfer_to_specialist() -> Command:
        """Hand over to the specialist."""
        return Command(goto="specialist", graph=Command.PARENT)

    graph = StateGraph(MessagesState)
    graph.add_node("support", create_agent(model, [transfer_to_specialist], name="support"))
    graph.add_node("specialist", specialist)
    graph.add_edge(START, "support")
    return ask(graph.compile(), text)


def guarded(text):
    @after_agent
    def is_safe(state, runtime):
        assert model.invoke(state["messages"][-1].text).text == "SAFE"

    return ask(create_agent(model, TOOLS, middleware=[is_safe], name="support"), text)


def held(text):
    approval = HumanInTheLoopMiddleware(interrupt_on={"refund": True})
    agent = create_agent(
        model, TOOLS, middleware=[approval], checkpointer=InMemorySaver(), name="support"
    )
    ask(agent, text, configurable={"thread_id": "1"})
    return "Waiting for approval."


def rejected(text):
    approval = HumanInTheLoopMiddleware(interrupt_on={"refund": True})
    agent = create_agent(
        model, TOOLS, middleware=[approval], checkpointer=InMemorySaver(), name="support"
    )
    config = {"configurable": {"thread_id": "1"}}
    agent.invoke(asked(text), config)
    refusal = Command(resume={"decisions": [{"type": "reject"}]})
    return agent.invoke(refusal, config)["messages"][-1].text


def blocked(text):
    @wrap_tool_call
    def block(request, handler):
        return ToolMessage("Not allowed.", tool_call_id=request.tool_call["id"])

    return ask(create_agent(model, TOOLS, middleware=[block], name="support"), text)


def by_hand(text, **metadata):
    """A graph of the user's own, which calls its functions itself."""

    def run_tools(state):
        [call] = state["messages"][-1].tool_calls
        result = getattr(shop, call["name"])(**call["args"])
        return {"messages": [ToolMessage(result, tool_call_id=call["id"])]}

    graph = StateGraph(MessagesState)
    graph.add_node(
        "model", lambda state: {"messages": [model.bind_tools(TOOLS).invoke(state["messages"])]}
    )
    graph.add_node("tools", run_tools)
    graph.add_edge(START, "model").add_edge("tools", "model")
    graph.add_conditional_edges("model", tools_condition)
    return ask(graph.compile().with_config(metadata=metadata), text)


def by_hand_and_named(text):
    return by_hand(text, lc_agent_name="support")


def limited(text):
    limit = ModelCallLimitMiddleware(run_limit=1, exit_behavior="error")
    return ask(create_agent(model, TOOLS, middleware=[limit], name="support"), text)


def recursing(text):
    return ask(support, text, recursion_limit=2)


def structured(text):
    agent = create_agent(model, TOOLS, response_format=ToolStrategy(final_result), name="support")
    return agent.invoke(asked(text))["structured_response"].text


def streamed(text, stream_usage=True):
    agent = create_agent(ChatOpenAI(**SERVER, stream_usage=stream_usage), TOOLS, name="support")
    pieces = agent.stream(asked(text), stream_mode="messages")
    return "".join(piece.text for piece, about in pieces if about["langgraph_node"] == "model")


def streamed_without_usage(text):
    return streamed(text, stream_usage=False)


def second_turn(text):
    agent = create_agent(model, TOOLS, checkpointer=InMemorySaver(), name="support")
    ask(agent, "Where is order A2?", configurable={"thread_id": "1"})
    return ask(agent, text, configurable={"thread_id": "1"})


def own_steps(text):
    def find_order(order_id: str) -> str:
        """Look up an order."""
        with step("find_order", {"order_id": order_id}):
            return shop.find_order(order_id)

    return ask(create_agent(model, [find_order], name="support"), text)


def answer(text, case):
    return shop.scenario(globals(), text, case)
