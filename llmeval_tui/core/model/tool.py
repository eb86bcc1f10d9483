"""A tool that the built-in loop offers to a model."""

from typing import Self

from pydantic import Field, model_validator

from llmeval_tui.core.model.strict import Json, Name, Strict


class ToolRule(Strict):
    """A canned result for calls whose arguments include `args`."""

    args: dict[str, Json] = Field(description="The arguments to match, as a subset.")
    returns: Json = Field(default=None, description="The result.")
    error: str | None = Field(default=None, description="Fail with this message instead.")


class Tool(Strict):
    """A tool, answered by canned results or by a Python function."""

    name: Name = Field(description="The name that the model calls.")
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

    @model_validator(mode="after")
    def _has_use_for_python(self) -> Self:
        if self.python and not self.entry:
            raise ValueError('"python" has no effect without "entry"')
        return self
