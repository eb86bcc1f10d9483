"""How a suite has done over time."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.analysis.scores import ScoreSummary, summarise_scores
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.core.model.text import plain
from llmeval_tui.core.providers.keys import Keys
from llmeval_tui.core.store.recorder import Batch
from llmeval_tui.core.store.store import RunListing, Store
from llmeval_tui.core.suite.load import load_suite

_MOST_TRIALS_READ = 20_000


def runs_of(suite: str, limit: int | None = None) -> list[RunListing]:
    """Newest first. `suite` is an id, or the path of the file that was run."""
    store, path = Store.default(), Path(os.path.realpath(suite))
    runs = (run for run in store.runs() if run.info.suite_id == suite or run.suite_path == path)
    return [store.listing(run) for run in islice(runs, limit)]


def set_note(run_id: str, note: str) -> None:
    """Refuses a run that is still being written."""
    store, note = Store.default(), plain(RunOptions(note=note).note).strip()
    run = store.find(run_id)
    before = run.info
    with store.reopen(run, str) as recorder:
        # With the lock held, a run that was killed would read as running.
        info = before if (now := run.info).status == "running" else now
        recorder.commit(Batch(info=replace(info, note=Keys(run.directory).scrub(note))))


def suite_has_changed(info: RunInfo, path: Path) -> bool:
    """Whether the file now differs from what the run was made from. A missing one does not."""
    try:
        return info.source == "suite" and load_suite(path).sha256 != info.suite_sha256
    except InputError:
        return path.exists()


def over_time(listings: Sequence[RunListing], like: RunInfo) -> list[RunListing]:
    """The runs of a suite whose figures can stand in a row, oldest first. `listings` are not.

    Simulated and real answers are never mixed, and a run of only some cases is left out.
    """
    runs = [
        listing
        for listing in reversed(listings)
        if (listing.info.suite_id, listing.info.simulated) == (like.suite_id, like.simulated)
        and not (listing.info.subset or listing.info.shard)
    ]
    most: Counter[str] = Counter()
    for run in runs:
        most[run.info.suite_sha256] = max(most[run.info.suite_sha256], run.cases)
    return [run for run in runs if run.cases == most[run.info.suite_sha256]]


def means_of(listing: RunListing) -> dict[tuple[str, str], ScoreSummary]:
    """By configuration and check. A label's mean is left out, as it only repeats a pass rate."""
    wanted = {check.id for check in listing.info.scored_checks if not check.labels}
    if not wanted or listing.done > _MOST_TRIALS_READ:
        return {}
    sides = ConfigurationResults.each(Store.default().find(listing.info.id).table())
    return {
        (side.configuration_id, check_id): summary
        for side in sides
        for check_id, summary in summarise_scores(side).items()
        if check_id in wanted and summary.mean is not None
    }
