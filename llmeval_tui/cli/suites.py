"""`llmeval init`, `validate` and `schema`: help with writing a suite."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument

from llmeval_tui.cli.exits import BAD_INPUT
from llmeval_tui.cli.streams import say, show
from llmeval_tui.core.model.errors import InputError


def init(
    path: Annotated[
        Path, Argument(metavar="PATH", help="A YAML file to create, or a folder for suite.yaml.")
    ] = Path(),
) -> None:
    """Write a starter suite that runs at once.

    \b
    Examples:
      llmeval init
      llmeval init evals/support.yaml
    """
    from llmeval_tui.core.api.starter import write_starter

    path = write_starter(path)
    name = shlex.quote(str(path))
    say(f"Wrote {path}\n  To run it:   llmeval run {name}\n  To edit it:  llmeval {name}")


def validate(
    paths: Annotated[list[Path], Argument(metavar="SUITE", help="The suites to check.")],
) -> None:
    """List every problem in a suite, and call nothing.

    \b
    Examples:
      llmeval validate suite.yaml
      llmeval validate evals/*.yaml
    """
    from llmeval_tui.core.model.text import counted, plain
    from llmeval_tui.core.suite.load import load_suite

    valid = True
    for path in paths:
        try:
            suite = load_suite(path)
        except InputError as error:
            valid = False
            show(plain(str(error)))
        else:
            for warning in suite.warnings:
                show(plain(f"warning: {warning}"))
            cases = counted(len(suite.cases), "case")
            configurations = counted(len(suite.configurations), "configuration")
            show(plain(f"{path} is valid: {cases}, {configurations}."))
    if not valid:
        raise typer.Exit(BAD_INPUT)


def schema() -> None:
    """Print the JSON Schema of a suite, for editors.

    \b
    Examples:
      llmeval schema > llmeval.schema.json
    """
    from llmeval_tui.core.suite.load import json_schema

    show(json.dumps(json_schema(), indent=2))
