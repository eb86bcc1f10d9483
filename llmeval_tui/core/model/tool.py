"""A tool that the built-in loop offers to a model."""

from collections.abc import Sequence
from typing import Self

from pydantic import Field, model_validator

from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.strict import Json, Name, Strict
from llmeval_tui.core.model.wording import closest, mistyped

_TYPO = 0.9
"""How alike two names must be. `get_user` and `set_user` fall short of it."""


class ToolRule(Strict):
    """A canned result for calls whose arguments include `args`."""

    args: dict[str, Json] = Field(description="The arguments to match, as a subset.")
    returns: Json = Field(default=None, description="The result.")
    error: str | None = Field(default=None, description="Fail with this message instead.")


class McpServer(Strict):
    """An MCP server: a program that each trial starts, or an address."""

    command: list[str] = Field(default=[], description="The program and its arguments.")
    env: dict[str, str] = Field(default={}, description="Its variables. May use `${NAME}`.")
    url: Name | None = Field(default=None, description="Instead, a server on Streamable HTTP.")
    headers: dict[str, str] = Field(default={}, description="Sent to it. May use `${NAME}`.")

    @model_validator(mode="after")
    def _has_one_transport(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError('a server needs either "command" or "url"')
        if self.headers and not self.url:
            raise ValueError('"headers" has no effect without "url"')
        if self.env and self.url:
            raise ValueError('"env" has no effect without "command"')
        return self

    @property
    def label(self) -> str:
        return self.url or " ".join(self.command)

    @property
    def as_spec(self) -> Spec:
        """The agent that is reached alike, for the rules on addresses, variables and keys."""
        return Spec(
            provider="http" if self.url else "command", **self.model_dump(exclude_defaults=True)
        )


class Tool(Strict):
    """A tool, answered by canned results or by a Python function. Or an MCP server's tools."""

    name: str = Field(default="", description="The name that the model calls.")
    description: str = Field(default="", description="What the model is told about it.")
    parameters: dict[str, Json] = Field(
        default={"type": "object", "properties": {}}, description="A JSON Schema of its arguments."
    )
    returns: Json = Field(default=None, description="The result when no `when` rule matches.")
    when: list[ToolRule] = Field(default=[], description="Results by arguments; the first wins.")
    entry: Name | None = Field(
        default=None, description="A Python function that takes the arguments by keyword."
    )
    python: Name | None = Field(
        default=None, description="The interpreter for `entry`, such as `.venv/bin/python`."
    )
    mcp: McpServer | None = Field(default=None, description="Instead, the tools of this server.")
    only: list[Name] | None = Field(
        default=None, min_length=1, description="Those of `mcp` to offer. Default: all."
    )

    @property
    def names(self) -> list[str]:
        """As far as they are known without asking a server."""
        return (self.only or []) if self.mcp else [self.name]

    @model_validator(mode="after")
    def _has_use_for_its_fields(self) -> Self:
        if self.mcp:
            for field in self.model_dump(exclude_defaults=True, exclude={"mcp", "only"}):
                raise ValueError(f'"{field}" has no effect beside "mcp"')
        elif not self.name.strip():
            raise ValueError('a tool needs a "name", or "mcp" for the tools of a server')
        elif self.only:
            raise ValueError('"only" has no effect without "mcp"')
        if self.python and not self.entry:
            raise ValueError('"python" has no effect without "entry"')
        return self


def known_names(tools: Sequence[Tool]) -> list[str]:
    """Empty if a server may have more, so that no name is taken for a mistake."""
    names = [tool.names for tool in tools]
    return list(dict.fromkeys(name for some in names for name in some)) if all(names) else []


def tool_meant(name: str, tools: Sequence[str]) -> str | None:
    """The one of `tools` of which `name` is surely a misspelling."""
    return closest(name, tools, _TYPO) or mistyped(name, tools)
