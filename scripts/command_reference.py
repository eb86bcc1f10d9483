"""Write the reference part of docs/commands.md from the commands themselves."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from typing import Any

import typer
from typer.core import TyperGroup

from llmeval_tui.cli.main import app
from scripts.generated_docs import update


def reference() -> str:
    found = dict(commands(typer.main.get_group(app), "llmeval"))
    index = [
        f"| [`{name}`](#{name.replace(' ', '-')}) | {cell(command.get_short_help_str(200))} |"
        for name, command in found.items()
    ]
    parts = ["\n".join(["| command | does |", "|---|---|", *index])]
    for name, command in found.items():
        parts += section(name, command)
    return "\n\n".join(parts) + "\n"


def commands(group: TyperGroup, prefix: str) -> Iterator[tuple[str, Any]]:
    for name, command in group.commands.items():
        if isinstance(command, TyperGroup):
            yield from commands(command, f"{prefix} {name}")
        elif not command.hidden:
            yield f"{prefix} {name}", command


def section(name: str, command: Any) -> Iterator[str]:
    yield f"### `{name}`"
    for paragraph in inspect.cleandoc(command.help).split("\n\n"):
        if paragraph.startswith("\b"):
            block = re.sub("^\b\n(Examples?:\n)?", "", paragraph)
            yield f"```sh\n{textwrap.dedent(block)}\n```"
        else:
            yield paragraph
    if rows := [row(parameter) for parameter in command.params]:
        yield "\n".join(["| argument or option | meaning |", "|---|---|", *rows])


def row(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        name = parameter.metavar or parameter.name.upper()
        name = name if parameter.required else f"[{name}]"
    else:
        flags = ", ".join([*parameter.opts, *parameter.secondary_opts])
        name = flags if parameter.is_flag else f"{flags} {parameter.metavar or 'VALUE'}"
    default = f" Default: `{parameter.default}`." if parameter.default else ""
    return f"| `{cell(name)}` | {cell(parameter.help or '')}{default} |"


def cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


if __name__ == "__main__":
    update("commands.md", reference())
