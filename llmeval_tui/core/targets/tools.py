"""Answering a model's tool calls, from canned results, the user's Python or an MCP server."""

import time
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import replace

from llmeval_tui.core.checks.json_values import equal, includes
from llmeval_tui.core.model.limits import MAX_NESTING, too_deep
from llmeval_tui.core.model.prompt import Prompt, RecordedResult
from llmeval_tui.core.model.step import Step
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.tool import Tool
from llmeval_tui.core.providers.base import CallError
from llmeval_tui.core.targets.base import Resources
from llmeval_tui.core.targets.offered_tools import OfferedTools
from llmeval_tui.core.targets.user_code import LentState, Session, UserCode


@asynccontextmanager
async def open_toolbox(
    tools: Sequence[Tool], prompt: Prompt, code: UserCode, resources: Resources | None = None
) -> AsyncIterator["Toolbox"]:
    """It lasts for the whole trial. MCP servers start now, and Python once it is called."""
    entries = [tool.entry for tool in tools if tool.entry and not tool.python]
    async with code.session(*entries, folder=prompt.folder) as session, AsyncExitStack() as stack:
        offered = OfferedTools()
        await offered.add(tools, stack, resources, prompt.folder)
        yield Toolbox(offered, prompt, session)


class Toolbox:
    """The tools of one trial, with their state."""

    def __init__(self, offered: OfferedTools, prompt: Prompt, session: Session) -> None:
        self.offered = offered
        self._tools = tools = offered.by_name
        self._case_results = list(prompt.tool_results)
        self._session = session
        # Canned results change nothing, so with them alone a check on the state would only pass.
        has_functions = any(tool.entry for tool in tools.values())
        self.state = LentState(prompt.state) if has_functions and prompt.state is not None else None

    async def answer(self, step: Step) -> Step:
        """The step with its result or error. Raises CallError if a function crashes or hangs."""
        step = replace(step, started_at=time.time(), elapsed_ms=0.0)
        tool = self._tools.get(step.tool or "")
        if tool is None:
            offered = ", ".join(self._tools) or "none"
            return replace(step, error=f'There is no tool "{step.tool}". Tools: {offered}.')
        if problem := _problem_with(step.args, tool):
            return replace(step, error=problem)
        if canned := self._case_result(tool, step.args):
            return replace(step, result=canned.result, error=canned.error)
        for rule in tool.when:
            if includes(step.args, rule.args):
                return replace(step, result=rule.returns, error=rule.error)
        if server := self.offered.servers.get(tool.name):
            return await server.call(step)
        if tool.entry:
            return await self._call(tool.entry, tool, step)
        return replace(step, result=tool.returns)

    def _case_result(self, tool: Tool, args: Json) -> RecordedResult | None:
        """The first that matches. Several for the same arguments take turns, and the last stays."""
        results = self._case_results
        matching = [
            each for each in results if each.tool == tool.name and includes(args, each.args)
        ]
        if not matching:
            return None
        first, *others = matching
        if any(equal(other.args, first.args) for other in others):
            results.remove(first)
        return first

    async def _call(self, entry: str, tool: Tool, step: Step) -> Step:
        # A tool may have an argument of that name for the model to fill, as an address does.
        state = None if "state" in tool.parameters.get("properties", ()) else self.state
        called = await self._session.using(tool.python).call(entry, keywords=step.args, state=state)
        if too_deep(called.value):
            raise CallError(f"{entry} returned a value nested past the limit of {MAX_NESTING}.")
        return replace(
            step,
            result=called.value,
            error=called.raised.summary if called.raised else None,
            started_at=called.started_at,
            elapsed_ms=called.elapsed_ms,
        )


def _problem_with(args: Json, tool: Tool) -> str | None:
    if not isinstance(args, dict):
        return "The arguments are not a valid JSON object."
    missing = [name for name in tool.parameters.get("required", ()) if name not in args]
    return f"Missing required arguments: {', '.join(missing)}." if missing else None
