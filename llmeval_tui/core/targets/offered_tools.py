"""The tools that a trial offers a model: the suite's own, and those that its MCP servers list."""

import re
from collections.abc import Sequence
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING

from llmeval_tui.core.model.tool import Tool
from llmeval_tui.core.model.wording import quoted, suggest
from llmeval_tui.core.targets.base import Resources
from llmeval_tui.core.targets.failures import cannot_start

if TYPE_CHECKING:
    from llmeval_tui.core.targets.mcp_servers import McpConnection

_ALLOWED = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")
"""What every provider takes as a tool's name."""
_FORBIDDEN = re.compile(r"[^A-Za-z0-9_-]|^(?=[0-9-])")


class OfferedTools:
    def __init__(self) -> None:
        self.by_name: dict[str, Tool] = {}
        """By the names that steps and rules use."""
        self.servers: dict[str, McpConnection] = {}
        """Likewise, the server of each that has one."""
        self._real_names: dict[str, str] = {}

    async def add(
        self,
        tools: Sequence[Tool],
        stack: AsyncExitStack,
        resources: Resources | None,
        folder: str | None,
    ) -> None:
        """Servers are started, and end with `stack`. Raises CallError."""
        for tool in tools:
            if not tool.mcp:
                self._add(tool)
                continue
            from llmeval_tui.core.targets.mcp_servers import McpConnection

            assert resources
            server = await stack.enter_async_context(McpConnection(tool.mcp, resources, folder))
            listed = {each.name: each for each in server.tools}
            if not listed:
                raise cannot_start(f"{server.who} lists no tools.")
            for name in dict.fromkeys(tool.only or listed):
                if name not in listed:
                    fix = suggest(name, listed, "tools")
                    raise cannot_start(f"{server.who} has no tool {quoted(name)}. {fix}")
                self._add(listed[name])
                self.servers[name] = server

    def for_the_model(self) -> tuple[Tool, ...]:
        return tuple(map(self._allowed, self.by_name.values()))

    def real_name(self, called: str) -> str:
        return self._real_names.get(called, called)

    def _add(self, tool: Tool) -> None:
        if tool.name in self.by_name:
            raise cannot_start(
                f"Two tools are named {quoted(tool.name)}. Leave one out with a server's `only`."
            )
        self.by_name[tool.name] = tool

    def _allowed(self, tool: Tool) -> Tool:
        if tool.name not in self.servers or _ALLOWED.fullmatch(tool.name):
            return tool
        name = stem = _FORBIDDEN.sub("_", tool.name)[:58]
        number = 1
        while name in self.by_name or self._real_names.setdefault(name, tool.name) != tool.name:
            number += 1
            name = f"{stem}_{number}"
        return tool.model_copy(update={"name": name})
