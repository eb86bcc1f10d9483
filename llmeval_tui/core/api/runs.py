"""Finding stored runs, and reading their verdicts."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from llmeval_tui.core.analysis.report import Report, summarise
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.run import RunInfo, RunTable
from llmeval_tui.core.reports.failure_groups import FailureGroup, failure_groups
from llmeval_tui.core.store import ratings
from llmeval_tui.core.store.labels import labelled_suites
from llmeval_tui.core.store.lookups import input_start as input_start
from llmeval_tui.core.store.store import RunListing as RunListing
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.store.stored_run import StoredRun as StoredRun
from llmeval_tui.core.suite.load import load_suite


@dataclass(frozen=True, eq=False)
class OpenRun:
    """A run as it was at one moment. Texts are read from `run` on demand."""

    run: StoredRun
    table: RunTable
    report: Report

    @classmethod
    def of(cls, run: StoredRun) -> "OpenRun":
        table = run.table()
        return cls(run, table, report_of(run, table))

    @property
    def info(self) -> RunInfo:
        return self.table.info

    @cached_property
    def critical(self) -> frozenset[str]:
        return self.table.critical_ids()

    @cached_property
    def failure_groups(self) -> Sequence[FailureGroup]:
        """Read from the store on first use."""
        return failure_groups(self.run)


def open_run(reference: str) -> OpenRun:
    return OpenRun.of(find_run(reference))


def open_report(reference: str) -> OpenRun:
    """Quicker than `open_run`, for a run that is not going to be compared with another."""
    run = find_run(reference)
    table = run.report_table()
    return OpenRun(run, table, report_of(run, table))


def find_run(reference: str) -> StoredRun:
    """By id, unique prefix, `latest`, or the path of a JSON report."""
    path = Path(reference)
    if path.suffix.lower() == ".json" or _is_file(reference):
        from llmeval_tui.core.reports.from_json import read_report

        return read_report(path, Store(None))
    return Store.default().find(reference)


def latest_run_of(suite_id: str) -> StoredRun:
    for run in Store.default().runs():
        if run.info.suite_id == suite_id:
            return run
    raise InputError(
        f'The suite "{suite_id}" has no stored run to be the baseline. Run it once without '
        "--baseline, or name a run or a JSON report."
    )


def find_stored_run(reference: str) -> StoredRun:
    """For what changes a run, and so cannot be done to a report."""
    if _is_file(reference):
        raise InputError(f"{reference} is a file, and this needs a stored run. See `llmeval runs`.")
    return Store.default().find(reference)


def files_behind(reference: str, suite_path: Path | None = None) -> Iterator[Path]:
    """The report that `RUN[:CONFIGURATION]` names, or the run's suite with its datasets."""
    name, _ = _split_side(reference)
    if _is_file(name):
        yield Path(name)
    elif suite_path is None:
        suite_path = find_run(name).suite_path
    if suite_path:
        yield suite_path
        with suppress(InputError):  # It may have been moved or broken since the run.
            yield from load_suite(suite_path).files


def find_side(reference: str) -> tuple[StoredRun, str | None]:
    """`RUN` or `RUN:CONFIGURATION`."""
    name, configuration_id = _split_side(reference)
    run = find_run(name)
    known = [configuration.id for configuration in run.info.configurations]
    if configuration_id and configuration_id not in known:
        raise InputError(
            f'Run {run.id} has no configuration "{configuration_id}". It has {", ".join(known)}.'
        )
    return run, configuration_id


def report_of(run: StoredRun, table: RunTable | None = None) -> Report:
    """Give `table` where it has been read already."""
    table = _as_reviewed(run, table or run.report_table())
    return summarise(table, run.baseline(), run.options.max_regressions)


def _as_reviewed(run: StoredRun, table: RunTable) -> RunTable:
    """With today's labels and ratings of its judges. A report file keeps those that it holds."""
    info = table.info
    if not info.judges:
        return table
    rated = ratings.calibrations(run.database, (judge.identity for judge in info.judges))
    judges = (replace(j, calibration=rated.get(j.identity, j.calibration)) for j in info.judges)
    info = replace(info, judges=tuple(judges))
    if info.suite_id in labelled_suites(run.database):
        from llmeval_tui.core.api.reviewing import Review

        info = replace(info, labels=Review(run, table).sample().labels)
    return replace(table, info=info)


def list_runs(limit: int | None = None) -> list[RunListing]:
    """Newest first."""
    store = Store.default()
    return [store.listing(run) for run in store.runs()[:limit]]


def merge_runs(paths: Sequence[Path]) -> StoredRun:
    """Join the JSON reports of shards into a stored run."""
    from llmeval_tui.core.reports.merge import merge_reports

    return merge_reports(paths, Store.default())


def delete_run(run_id: str) -> None:
    store = Store.default()
    store.delete(store.find(run_id))


def prune_runs(run_ids: Iterable[str]) -> int:
    """Delete runs and give their space back. Returns the bytes freed."""
    store = Store.default()
    return store.prune([store.find(run_id) for run_id in run_ids])


def _split_side(reference: str) -> tuple[str, str | None]:
    """A path and a configuration's id may both hold colons."""
    ends = [index for index, character in enumerate(reference) if character == ":"]
    ends.append(len(reference))
    end = next((end for end in ends if _is_file(reference[:end])), ends[0])
    return reference[:end], reference[end + 1 :] or None


def _is_file(name: str) -> bool:
    return os.path.isfile(name)  # noqa: PTH113 - pathlib raises if the name is too long.
