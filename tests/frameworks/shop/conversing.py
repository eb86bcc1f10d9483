"""Each framework's agent, holding its own history from one turn to the next."""

history = []


def pydantic_ai(text):
    from with_pydantic_ai import support

    result = support.run_sync(text, message_history=history)
    history[:] = result.all_messages()
    return result.output


def langgraph(text):
    import with_langgraph as own

    agent = own.create_agent(own.model, own.TOOLS, name="support")
    history[:] = agent.invoke({"messages": [*history, ("user", text)]})["messages"]
    return history[-1].text


def openai_agents(text):
    from with_openai_agents import Runner, support

    result = Runner.run_sync(support, [*history, {"role": "user", "content": text}])
    history[:] = result.to_input_list()
    return result.final_output
