"""`llmeval [SUITE or DIR]`, which opens the app."""

import shlex
import sys
from collections.abc import Container
from pathlib import Path
from typing import Annotated

import typer

from llmeval_tui.cli.exits import BAD_INPUT
from llmeval_tui.cli.streams import say, show

COMMAND = "open"
"""The hidden command that stands in where none is typed."""


def with_command(args: list[str], commands: Container[str | None]) -> list[str]:
    """Any other bare word is left for Typer, which suggests the command that was meant."""
    if not args:
        return [COMMAND]
    first = args[0]
    if first in commands or first.startswith("-"):
        return args
    return args if first.isalpha() and not Path(first).exists() else [COMMAND, *args]


def open_app(context: typer.Context, path: Annotated[Path | None, typer.Argument()] = None) -> None:
    """Open a suite, or a folder of suites, in the app."""
    if path:
        from llmeval_tui.core.files.disk import unreadable

        try:
            path.stat()
        except OSError as error:
            raise unreadable(path, error) from None
    if sys.stdin.isatty() and sys.stdout.isatty():
        from llmeval_tui.tui.app import LlmevalApp

        LlmevalApp(path).run()
        return
    show(context.find_root().get_help())
    if path:
        # Not 0, or a pipeline that left out `run` would pass without testing anything.
        suite = shlex.quote(str(path)) if path.is_file() else "SUITE"
        say(f"The app needs a terminal. Without one, use: llmeval run {suite}")
        raise typer.Exit(BAD_INPUT)
