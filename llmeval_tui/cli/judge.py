"""`llmeval judge`: a judge against labels, and A against B before a judge."""

import sys
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import typer
from typer import Argument, Option

from llmeval_tui.cli.exits import INTERRUPTED
from llmeval_tui.cli.options import (
    ConcurrencyOption,
    ListFormat,
    ListFormatOption,
    MaxCostOption,
    RetriesOption,
    TimeoutOption,
    WithOutputsOption,
)
from llmeval_tui.cli.streams import say
from llmeval_tui.core.model.errors import InputError

T = TypeVar("T")

app = typer.Typer(
    name="judge",
    help="Test a judge against labels, or ask it which of two sides is better.",
    no_args_is_help=True,
)

_PROGRESS_EVERY_S = {True: 3, False: 15}
"""By whether someone is watching a terminal."""

JudgeOption = Annotated[
    str | None, Option("--judge", metavar="ID", help="One of the suite's judges, if it has more.")
]
CheckOption = Annotated[
    str | None, Option("--check", metavar="ID", help="The judge check whose rubric to use.")
]
RubricOption = Annotated[
    str | None, Option("--rubric", metavar="TEXT", help="Use this in place of the check's rubric.")
]


@app.command()
def calibrate(
    suite: Annotated[
        Path | None, Argument(metavar="SUITE", help="The suite that has the judge.")
    ] = None,
    golden_set: Annotated[
        Path | None, Argument(metavar="GOLDEN_SET", help="A table of labelled answers or pairs.")
    ] = None,
    run: Annotated[
        str | None,
        Option("--run", metavar="RUN", help="Use the labels given to this run in the app."),
    ] = None,
    judge: JudgeOption = None,
    check: CheckOption = None,
    rubric: RubricOption = None,
    threshold: Annotated[
        float | None,
        Option("--threshold", metavar="SCORE", help="Use this in place of the check's threshold."),
    ] = None,
    require: Annotated[
        Literal["fair", "good"] | None,
        Option("--require", metavar="RATING", help="Exit with 1 if it is not fair, or not good."),
    ] = None,
    limit: Annotated[
        int | None, Option("--limit", metavar="N", help="Only the first N labels.")
    ] = None,
    column: Annotated[
        list[str] | None,
        Option("--column", metavar="NAME=HEADER", help="The header of a column. Repeatable."),
    ] = None,
    encoding: Annotated[
        str | None, Option("--encoding", metavar="NAME", help="The golden set's, if not UTF-8.")
    ] = None,
    delimiter: Annotated[
        str | None, Option("--delimiter", metavar="CHARACTER", help="What separates its cells.")
    ] = None,
    sheet: Annotated[str | None, Option("--sheet", metavar="NAME", help="Its XLSX sheet.")] = None,
    header_row: Annotated[
        int | None, Option("--header-row", metavar="N", min=1, help="The row with its headers.")
    ] = None,
    concurrency: ConcurrencyOption = None,
    retries: RetriesOption = None,
    timeout: TimeoutOption = None,
    max_cost: MaxCostOption = None,
    format: ListFormatOption = ListFormat.TABLE,
    with_outputs: WithOutputsOption = False,
) -> None:
    """Measure how often a judge agrees with your labels.

    Exits with 3 if errors or a spend cap kept the judge from being rated.

    \b
    Examples:
      llmeval judge calibrate suite.yaml golden.csv
      llmeval judge calibrate --run latest               by the run's own rubric
      llmeval judge calibrate suite.yaml --run latest    by the rubric as it is now
    """
    from llmeval_tui.cli.tables import judging
    from llmeval_tui.core.api import calibrating
    from llmeval_tui.core.api.runs import find_run
    from llmeval_tui.core.importers.golden_set import read_golden_set
    from llmeval_tui.core.model.options import RunOptions
    from llmeval_tui.core.reports.judge_results import calibration_data
    from llmeval_tui.core.suite.load import load_suite

    choice = calibrating.JudgeChoice(judge=judge, check=check, rubric=rubric, threshold=threshold)
    options = RunOptions(
        limit=limit, concurrency=concurrency, retries=retries, timeout=timeout, max_cost=max_cost
    )
    if suite and golden_set and run is None:
        loaded = load_suite(suite)
        golden = read_golden_set(
            golden_set,
            columns=_columns(column or []),
            encoding=encoding,
            delimiter=delimiter,
            sheet=sheet,
            header_row=header_row,
        )
        plan = calibrating.prepare_calibration(loaded, golden, choice, options)
    elif run is None or golden_set:
        raise InputError("Give a suite and a golden set, or else --run for the labels of a run.")
    elif column or encoding or delimiter or sheet or header_row:
        raise InputError("--run reads no golden set, so leave out the options that describe one.")
    else:
        edited = load_suite(suite) if suite else None
        plan = calibrating.prepare_run_calibration(find_run(run), edited, choice, options)
    result = _watched(plan.go)
    if format is ListFormat.JSON:
        _print_json(calibration_data(result, with_outputs=with_outputs))
    else:
        judging.print_calibration(result, with_outputs)
    raise typer.Exit(result.exit_code(require))


@app.command()
def pairwise(
    a: Annotated[str, Argument(metavar="A", help="The baseline: RUN or RUN:CONFIGURATION.")],
    b: Annotated[str, Argument(metavar="B", help="The candidate, likewise.")],
    suite: Annotated[
        Path | None,
        Option("--suite", metavar="SUITE", help="Take the judge from here, not from the runs."),
    ] = None,
    judge: JudgeOption = None,
    check: CheckOption = None,
    rubric: RubricOption = None,
    limit: Annotated[
        int | None, Option("--limit", metavar="N", help="Only the first N cases.")
    ] = None,
    concurrency: ConcurrencyOption = None,
    retries: RetriesOption = None,
    timeout: TimeoutOption = None,
    max_cost: MaxCostOption = None,
    format: ListFormatOption = ListFormat.TABLE,
    with_outputs: WithOutputsOption = False,
) -> None:
    """Ask a judge whether B's answers beat A's, in both orders.

    Exits with 1 if it prefers A, and with 3 if pairs without a verdict could change the outcome.

    \b
    Examples:
      llmeval judge pairwise latest:small latest:large
      llmeval judge pairwise 3fa2 latest --suite suite.yaml
    """
    from llmeval_tui.cli.tables import judging
    from llmeval_tui.core.api.judging import JudgeChoice, prepare_pairwise
    from llmeval_tui.core.api.runs import find_side
    from llmeval_tui.core.model.options import RunOptions
    from llmeval_tui.core.reports.judge_results import pairwise_data
    from llmeval_tui.core.suite.load import load_suite

    choice = JudgeChoice(judge=judge, check=check, rubric=rubric)
    options = RunOptions(
        limit=limit, concurrency=concurrency, retries=retries, timeout=timeout, max_cost=max_cost
    )
    loaded = load_suite(suite) if suite else None
    plan = prepare_pairwise(find_side(a), find_side(b), loaded, choice, options)
    result, preferences = _watched(plan.go)
    if format is ListFormat.JSON:
        _print_json(pairwise_data(result, preferences, with_outputs=with_outputs))
    else:
        judging.print_pairwise(result, preferences, with_outputs)
    raise typer.Exit(result.exit_code)


@app.command()
def labels(
    suite: Annotated[str, Argument(metavar="SUITE", help="A suite's file, or its id.")],
    output: Annotated[
        Path, Option("--output", "-o", metavar="FILE", help="The .csv or .jsonl file to write.")
    ],
) -> None:
    """Write the labels given in the app to a suite's answers, as a golden set.

    \b
    Examples:
      llmeval judge labels suite.yaml -o golden.csv
    """
    from llmeval_tui.cli.output import check_writable
    from llmeval_tui.core.api.reviewing import export_labels
    from llmeval_tui.core.model.text import counted
    from llmeval_tui.core.suite.load import load_suite

    check_writable(output)
    suite_id = load_suite(Path(suite)).id if Path(suite).is_file() else suite
    say(f"Wrote {counted(export_labels(suite_id, output), 'label')} to {output}")


def _columns(given: list[str]) -> dict[str, str]:
    entries = [entry.partition("=") for entry in given]
    if not all(name and header for name, _, header in entries):
        raise InputError('--column takes NAME=HEADER, as in --column "label=Approved?".')
    return {name: header for name, _, header in entries}


def _watched(go: Callable[[Callable[[int, int], None]], Awaitable[T]]) -> T:
    from llmeval_tui.cli.foreground import after_calls, until_stopped

    said_at = time.monotonic()

    def on_progress(done: int, total: int) -> None:
        nonlocal said_at
        if time.monotonic() - said_at >= _PROGRESS_EVERY_S[sys.stderr.isatty()]:
            said_at = time.monotonic()
            say(f"Judged {done:,} of {total:,}")

    try:
        with after_calls():
            return until_stopped(go(on_progress))
    except KeyboardInterrupt:
        say("Stopped. The judge's replies are kept. To go on, give the same command again.")
        raise typer.Exit(INTERRUPTED) from None


def _print_json(data: object) -> None:
    import json

    from llmeval_tui.cli.streams import exporting

    with exporting() as stream:
        print(json.dumps(data, indent=2), file=stream)
