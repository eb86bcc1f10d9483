"""`llmeval resume` and `llmeval rescore`, which build on the answers of a stored run."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from llmeval_tui.cli import options
from llmeval_tui.cli.options import Format
from llmeval_tui.cli.streams import say


def resume(
    run: options.StoredRunArgument = "latest",
    concurrency: options.ConcurrencyOption = None,
    retries: options.RetriesOption = None,
    timeout: options.TimeoutOption = None,
    max_cost: options.MaxCostOption = None,
    offline: Annotated[
        bool | None,
        Option("--offline/--no-offline", help="Whether a missing answer is an error, or is asked."),
    ] = None,
    dask: Annotated[
        str | None, Option("--dask", metavar="ADDRESS", help="Go on with this Dask cluster.")
    ] = None,
    no_dask: Annotated[bool, Option("--no-dask", help="Go on here, without a cluster.")] = False,
    format: options.FormatOption = Format.TABLE,
    files: options.FilesOption = None,
    with_outputs: options.WithOutputsOption = False,
    collector: options.CollectorOption = None,
) -> None:
    """Finish a run's missing and errored trials.

    Nothing that was answered is asked again. The run keeps its own options, except those given.

    \b
    Examples:
      llmeval resume
      llmeval resume 3f2a --max-cost 10 --concurrency 2
    """
    from llmeval_tui.cli.foreground import run_to_verdict
    from llmeval_tui.cli.output import Output
    from llmeval_tui.core.api.history import suite_has_changed
    from llmeval_tui.core.api.running import prepare_resume
    from llmeval_tui.core.api.runs import files_behind, find_stored_run

    stored = find_stored_run(run)
    output = Output(format, files, with_outputs, collector, inputs=files_behind(stored.id))
    if (path := stored.suite_path) and suite_has_changed(stored.info, path):
        say(
            f"{path.name} has changed since run {stored.id} began, and the run goes on with the "
            "suite as it was. Use `llmeval run` to apply your changes."
        )
    launch = prepare_resume(
        stored.id,
        concurrency=concurrency,
        retries=retries,
        timeout=timeout,
        max_cost=max_cost,
        offline=offline,
        dask="" if no_dask else dask,
    )
    run_to_verdict(launch, output)


def rescore(
    run: options.RunArgument,
    path: Annotated[
        Path | None,
        Argument(metavar="SUITE", help="The edited suite. Default: the run's own file."),
    ] = None,
    concurrency: options.ConcurrencyOption = None,
    retries: options.RetriesOption = None,
    timeout: options.TimeoutOption = None,
    max_cost: options.MaxCostOption = None,
    baseline: options.BaselineOption = None,
    max_regressions: options.MaxRegressionsOption = None,
    format: options.FormatOption = Format.TABLE,
    files: options.FilesOption = None,
    with_outputs: options.WithOutputsOption = False,
) -> None:
    """Grade a run's answers again with edited checks.

    The result is a new run, with the first one's times and costs. Only judges are called.

    \b
    Examples:
      llmeval rescore latest
      llmeval rescore answers.json suite.yaml
    """
    from llmeval_tui.cli.foreground import run_to_verdict
    from llmeval_tui.cli.output import Output
    from llmeval_tui.core.api.running import prepare_rescore
    from llmeval_tui.core.api.runs import files_behind

    output = Output(format, files, with_outputs, inputs=files_behind(run, path))
    launch = prepare_rescore(
        run,
        path,
        concurrency=concurrency,
        retries=retries,
        timeout=timeout,
        max_cost=max_cost,
        baseline=baseline,
        max_regressions=max_regressions,
    )
    run_to_verdict(launch, output)
