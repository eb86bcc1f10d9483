"""Joining the JSON reports of a run's shards into the run that one process would have made."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from llmeval_tui.core.files.disk import unreadable
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.core.model.text import sha256_of
from llmeval_tui.core.model.usage import total_of
from llmeval_tui.core.reports.from_json import ReportContents, open_report, store_report
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.store.stored_run import StoredRun

_MUST_AGREE: dict[str, Callable[[ReportContents], object]] = {
    "suites, or versions of a suite": lambda shard: shard.info.suite_sha256,
    "numbers of shards": lambda shard: _shard(shard.info)[1],
    "modes (live and fixtures)": lambda shard: shard.info.mode,
    "configurations": lambda shard: shard.info.configurations,
    "objectives": lambda shard: shard.info.objective,
    "repeats": lambda shard: shard.info.repeats,
    "filters": lambda shard: (shard.options.cases, shard.options.tags, shard.options.limit),
    "samples, or failures to ask again": lambda shard: shard.info.subset,
    "baselines": lambda shard: (shard.options.baseline, shard.options.max_regressions),
}


def merge_reports(paths: Sequence[Path], store: Store) -> StoredRun:
    """Store the joined run. The same reports, in any order and however often, give the same run."""
    by_digest = {_digest(path): path for path in paths}
    shards = _in_order({path: open_report(path) for path in by_digest.values()})
    run_id = sha256_of(sorted(by_digest))[:8]
    for run in store.runs():
        if run.id == run_id and run.info.status != "running":
            # Made afresh, in case an earlier merge was killed halfway.
            store.delete(run)
    cases = sorted((case for shard in shards for case in shard.cases), key=lambda case: case.place)
    joined = replace(
        shards[0],
        info=_joined_info(run_id, [shard.info for shard in shards]),
        cases=cases,
        results=chain.from_iterable(shard.results for shard in shards),
    )
    return store_report(joined, store)


def _digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise unreadable(path, error) from None


def _shard(info: RunInfo) -> tuple[int, int]:
    return info.shard or (1, 1)


def _in_order(reports: dict[Path, ReportContents]) -> list[ReportContents]:
    """Raises unless they are all the shards of one run, once each."""
    first_path, first = next(iter(reports.items()))
    numbered: dict[int, Path] = {}
    for path, report in reports.items():
        for what, value_of in _MUST_AGREE.items():
            if value_of(report) != value_of(first):
                raise InputError(f"{first_path} and {path} are runs with different {what}.")
        number = _shard(report.info)[0]
        if numbered.setdefault(number, path) != path:
            raise InputError(
                f"{numbered[number]} and {path} are different reports of shard {number}. "
                "Give only one of them."
            )
    count = _shard(first.info)[1]
    if missing := [f"{n}/{count}" for n in range(1, count + 1) if n not in numbered]:
        raise InputError(
            f"No report was given for shard {', '.join(missing[:10])}, and a verdict on the rest "
            "could be wrong. Give the report of every shard."
        )
    return [reports[numbered[number]] for number in sorted(numbered)]


def _retried(shards: Sequence[RunInfo]) -> dict[str, dict[str, int]]:
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for shard in shards:
        for name, causes in shard.retried.items():
            totals[name].update(causes)
    return {name: dict(causes) for name, causes in totals.items()}


def _joined_info(run_id: str, shards: Sequence[RunInfo]) -> RunInfo:
    commits = {shard.git_commit for shard in shards}
    commit = commits.pop() if len(commits) == 1 else None
    return replace(
        shards[0],
        id=run_id,
        labels=(),  # A sample of one shard is no sample of the whole.
        created_at=min(shard.created_at for shard in shards),
        git_commit=commit,
        git_clean=all(shard.git_clean for shard in shards) if commit else None,
        shard=None,
        status="finished" if all(shard.status == "finished" for shard in shards) else "partial",
        judges=tuple(dict.fromkeys(judge for shard in shards for judge in shard.judges)),
        stopped={name: why for shard in shards for name, why in shard.stopped.items()},
        retried=_retried(shards),
        interrupted=any(shard.interrupted for shard in shards),
        spent_usd=total_of(shard.spent_usd for shard in shards),
        notes=tuple(dict.fromkeys(note for shard in shards for note in shard.notes)),
    )
