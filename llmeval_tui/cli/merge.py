"""`llmeval merge`."""

from pathlib import Path
from typing import Annotated

import typer

from llmeval_tui.cli import options
from llmeval_tui.cli.options import Format


def merge(
    reports: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="The JSON report of every shard.")
    ],
    format: options.FormatOption = Format.TABLE,
    files: options.FilesOption = None,
    with_outputs: options.WithOutputsOption = False,
) -> None:
    """Join the reports of shards into one run, and give its verdict.

    \b
    Examples:
      llmeval run suite.yaml --shard 1/2 -o shard-1.json
      llmeval run suite.yaml --shard 2/2 -o shard-2.json
      llmeval merge shard-*.json -o report.html
    """
    from llmeval_tui.cli.output import Output
    from llmeval_tui.core.api.runs import merge_runs

    output = Output(format, files, with_outputs, inputs=reports)
    raise typer.Exit(output.report(merge_runs(reports)).decision.exit_code)
