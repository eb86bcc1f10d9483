"""`llmeval import`: suites from the files of other tools."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from llmeval_tui.cli.options import ListFormat, ListFormatOption
from llmeval_tui.cli.streams import say, show
from llmeval_tui.core.model.errors import InputError

app = typer.Typer(
    name="import", help="Make a suite from another tool's file.", no_args_is_help=True
)


@app.command()
def promptfoo(
    config: Annotated[Path, Argument(metavar="CONFIG", help="A promptfoo YAML or JSON file.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="SUITE", help="The YAML file to create.")
    ],
    force: Annotated[bool, Option("--force", help="Replace SUITE and its code files.")] = False,
    format: ListFormatOption = ListFormat.TABLE,
) -> None:
    """Convert a promptfoo configuration, and list what became of each item.

    \b
    Examples:
      llmeval import promptfoo promptfooconfig.yaml -o suite.yaml
      llmeval import promptfoo promptfooconfig.yaml -o suite.yaml --force --format json
    """
    from llmeval_tui.cli.output import check_writable
    from llmeval_tui.core.files.disk import write_atomically
    from llmeval_tui.core.importers.promptfoo.convert import convert

    check_writable(output, [config])
    if output.suffix.lower() not in (".yaml", ".yml"):
        raise InputError(f"The suite is YAML, so name it {output.with_suffix('.yaml')}.")
    conversion = convert(config, output)
    written = {**conversion.files, output: conversion.text}
    for path in reversed(written):
        check_writable(path, [config])
        if path.exists() and not force:
            raise InputError(f"{path} already exists, and is left as it is. --force replaces it.")
    for path, text in written.items():
        with write_atomically(path) as file:
            file.write(text)
    if format is ListFormat.JSON:
        record = {
            "suite": str(output),
            "files": list(map(str, conversion.files)),
            "cases": len(conversion.suite.cases),
            "configurations": len(conversion.suite.configurations),
            "items": [asdict(finding) for finding in conversion.findings],
        }
        show(json.dumps(record, indent=2))
    else:
        from llmeval_tui.cli.tables.conversion import print_conversion

        print_conversion(conversion, output)
    say(f"Wrote {output}")
