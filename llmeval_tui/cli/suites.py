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

_STARTER = Path(__file__).with_name("starter.yaml")
_DEFAULT_NAME = "suite.yaml"


def init(
    path: Annotated[
        Path, Argument(metavar="PATH", help="A YAML file to create, or a folder for one.")
    ] = Path(_DEFAULT_NAME),
) -> None:
    """Write a starter suite that runs at once.

    \b
    Examples:
      llmeval init
      llmeval init evals/support.yaml
    """
    if path.is_dir() or not path.suffix:
        path /= _DEFAULT_NAME
    if path.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"The starter is YAML, so name it {path.with_suffix('.yaml')}.")
    if path.exists():
        raise InputError(f"{path} already exists, and is left as it is. Give another name.")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(_STARTER.read_bytes())
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}.") from None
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
