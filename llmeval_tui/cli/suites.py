"""`llmeval init`, `validate` and `schema`: help with writing a suite."""

import json
import shlex
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from llmeval_tui.cli.exits import BAD_INPUT
from llmeval_tui.cli.streams import say, show
from llmeval_tui.core.model.errors import InputError

_ANY_MODEL = "openai:gpt-5-mini"


def init(
    path: Annotated[
        Path, Argument(metavar="PATH", help="A YAML file to create, or a folder for suite.yaml.")
    ] = Path(),
    table: Annotated[
        Path | None,
        Option("--from", metavar="TABLE", help="A CSV, TSV, XLSX or JSON Lines file of cases."),
    ] = None,
    input: Annotated[
        str | None, Option("--input", metavar="COLUMN", help="The table's column to ask.")
    ] = None,
    expected: Annotated[
        str | None, Option("--expected", metavar="COLUMN", help="Its column of right answers.")
    ] = None,
    check: Annotated[
        str | None,
        Option(
            "--check",
            metavar="KIND",
            help="label, number, json, text or contains. Default: what suits the right answers.",
        ),
    ] = None,
    answers: Annotated[
        list[str] | None,
        Option("--answers", metavar="COLUMN", help="Grade the answers in it. Repeatable."),
    ] = None,
    models: Annotated[
        list[str] | None,
        Option("--model", metavar="PROVIDER:MODEL", help="Ask this model. Repeatable."),
    ] = None,
    base_url: Annotated[
        str | None, Option("--base-url", metavar="URL", help="The server of those models.")
    ] = None,
    sheet: Annotated[
        str | None, Option("--sheet", metavar="NAME", help="The workbook's sheet, of several.")
    ] = None,
    encoding: Annotated[
        str | None, Option("--encoding", metavar="NAME", help="The table's, if it is not UTF-8.")
    ] = None,
) -> None:
    """Write a suite: for your own table of cases, or a starter that runs at once.

    \b
    Examples:
      llmeval init
      llmeval init --from tickets.csv --input Ticket --expected Team --model ollama:llama3.2
      llmeval init old.yaml --from log.xlsx --input Q --expected A --answers v1 --answers v2
    """
    from llmeval_tui.core.api.starter import write_starter

    if table is None:
        if any((input, expected, check, answers, models, base_url, sheet, encoding)):
            raise InputError("These options describe a table of cases. Name it with --from.")
        path = write_starter(path)
    else:
        from llmeval_tui.core.api.from_table import Table, recorded, write_from_table
        from llmeval_tui.core.model.wording import listed

        named = [name for name in (input, expected, *(answers or ())) if name]
        rows = Table.read(table, named, sheet=sheet, encoding=encoding)
        if not input or not expected:
            columns = listed(rows.columns, 50)
            raise InputError(f"Name the --input and --expected columns. {table} has: {columns}.")
        if base_url and not models:
            raise InputError("--base-url is the server of a --model. Name the model too.")
        specs = [recorded(rows, column) for column in answers or ()]
        specs += [_spec(model, base_url) for model in models or ([] if specs else [_ANY_MODEL])]
        path = write_from_table(path, rows, specs, input=input, expected=expected, check=check)
        if not models and not answers:
            say(f"It asks {_ANY_MODEL}. Name another model in the file, or with --model.")
    name = shlex.quote(str(path))
    say(f"Wrote {path}\n  To run it:   llmeval run {name}\n  To edit it:  llmeval {name}")


def _spec(typed: str, base_url: str | None) -> dict[str, str]:
    from llmeval_tui.core.model.providers import VENDORS

    provider, _, model = typed.partition(":")
    if provider not in VENDORS or not model:
        raise InputError(
            f'--model takes PROVIDER:MODEL, such as {_ANY_MODEL}, not "{typed}". '
            f"The providers are: {', '.join(VENDORS)}."
        )
    return {"provider": provider, "model": model} | ({"base_url": base_url} if base_url else {})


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
