"""`llmeval run`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from llmeval_tui.cli import options
from llmeval_tui.cli.options import Format
from llmeval_tui.cli.streams import say, show
from llmeval_tui.core.model.errors import InputError

if TYPE_CHECKING:
    from llmeval_tui.core.api.running import Estimate


def run(
    path: Annotated[
        Path | None,
        Argument(metavar="SUITE", help="Default: the built-in sample, from its fixtures."),
    ] = None,
    fixtures: Annotated[
        bool, Option("--fixtures", help="Use the suite's simulated answers, and call no one.")
    ] = False,
    configurations: Annotated[
        list[str] | None,
        Option("--configuration", metavar="ID", help="Only this configuration. Repeatable."),
    ] = None,
    cases: Annotated[
        list[str] | None,
        Option("--case", metavar="GLOB", help="Only cases whose id matches. Repeatable."),
    ] = None,
    tags: Annotated[
        list[str] | None,
        Option("--tag", metavar="TAG", help="Only cases with this tag. Repeatable."),
    ] = None,
    limit: Annotated[
        int | None, Option("--limit", metavar="N", help="Only the first N cases.")
    ] = None,
    sample: Annotated[
        int | None,
        Option("--sample", metavar="N", help="Only N random cases, the same ones each time."),
    ] = None,
    failed_in: Annotated[
        str | None,
        Option(
            "--failed-in",
            metavar="RUN",
            help="Only the cases that did not pass in RUN, or in RUN:CONFIGURATION.",
            autocompletion=options.complete_run,
        ),
    ] = None,
    note: Annotated[
        str, Option("--note", metavar="TEXT", help="What this attempt tries. It is kept with it.")
    ] = "",
    repeats: Annotated[
        int | None, Option("--repeats", metavar="N", help="Trials per case.")
    ] = None,
    concurrency: options.ConcurrencyOption = None,
    retries: options.RetriesOption = None,
    timeout: options.TimeoutOption = None,
    reuse: Annotated[
        bool, Option("--reuse", help="Take answers from earlier runs, where there are any.")
    ] = False,
    offline: Annotated[
        bool, Option("--offline", help="Only reuse answers: a missing one is an error.")
    ] = False,
    max_cost: options.MaxCostOption = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Only estimate the calls, tokens and cost. Needs no key.")
    ] = False,
    baseline: options.BaselineOption = None,
    max_regressions: options.MaxRegressionsOption = None,
    objective: Annotated[
        str | None,
        Option("--objective", metavar="NAME", help="Select by this, such as pass_rate or latency."),
    ] = None,
    stop_early: Annotated[
        bool, Option("--stop-early", help="Drop each configuration once it is surely beaten.")
    ] = False,
    update_golden: Annotated[
        bool, Option("--update-golden", help="Rewrite the golden files with this run's answers.")
    ] = False,
    shard: Annotated[
        str | None,
        Option("--shard", metavar="I/N", help="Only part I of N of the cases, counted from 1."),
    ] = None,
    dask: Annotated[
        str | None, Option("--dask", metavar="ADDRESS", help="Run on this Dask cluster.")
    ] = None,
    format: options.FormatOption = Format.TABLE,
    files: options.FilesOption = None,
    with_outputs: options.WithOutputsOption = False,
    collector: options.CollectorOption = None,
) -> None:
    """Run a suite, and exit with its verdict.

    \b
    Examples:
      llmeval run
      llmeval run suite.yaml --dry-run
      llmeval run suite.yaml --tag billing --repeats 3 --max-cost 2
      llmeval run suite.yaml --failed-in latest --note "with an example"
      llmeval run suite.yaml --baseline baseline.json -o junit.xml
    """
    from llmeval_tui.cli.foreground import run_to_verdict
    from llmeval_tui.cli.output import Output
    from llmeval_tui.core.api.running import estimate_run, prepare_run
    from llmeval_tui.core.api.samples import default_suite_path
    from llmeval_tui.core.model.options import RunOptions
    from llmeval_tui.core.suite.load import load_suite

    chosen = RunOptions(
        fixtures=fixtures or path is None,
        configurations=tuple(configurations or ()),
        cases=tuple(cases or ()),
        tags=tuple(tags or ()),
        limit=limit,
        sample=sample,
        failed_in=failed_in,
        note=note,
        repeats=repeats,
        concurrency=concurrency,
        retries=retries,
        timeout=timeout,
        reuse=reuse,
        offline=offline,
        max_cost=max_cost,
        baseline=baseline,
        max_regressions=max_regressions,
        objective=objective,
        stop_early=stop_early,
        update_golden=update_golden,
        shard=None if shard is None else _parse_shard(shard),
        dask=dask,
    )
    suite = load_suite(path or default_suite_path(), packed=True)
    output = Output(format, files, with_outputs, collector, inputs=suite.files)
    if path is None:
        say("No suite is named, so this is the built-in sample.")
    for warning in suite.warnings:
        say(f"warning: {warning}")
    if dry_run:
        _show_estimate(suite.id, estimate_run(suite, chosen), format)
    else:
        launch = prepare_run(suite, chosen)
        del suite  # The launch lets go of it too, before the report is read.
        run_to_verdict(launch, output)


def _parse_shard(text: str) -> tuple[int, int]:
    try:
        number, count = map(int, text.split("/"))
    except ValueError:
        raise InputError(f'--shard takes I/N, such as 1/4, not "{text}".') from None
    return number, count


def _show_estimate(suite_id: str, estimate: "Estimate", format: Format) -> None:
    if format is Format.TABLE:
        from llmeval_tui.cli.tables.estimate import print_estimate

        print_estimate(suite_id, estimate)
    elif format is Format.JSON:
        totals = {
            "suite_id": suite_id,
            "calls": estimate.calls,
            "judge_calls": estimate.judge_calls,
            "input_tokens": sum(each.input_tokens for each in estimate.configurations),
            "output_tokens": sum(each.output_tokens for each in estimate.configurations),
            "cost_usd": estimate.cost_usd,
        }
        show(json.dumps(totals | asdict(estimate), indent=2))
    else:
        raise InputError(f"--dry-run gives its estimate as a table or as json, not as {format}.")
