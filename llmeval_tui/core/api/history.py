"""How a suite has done over its revisions."""

import os
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.core.store.counts import Counts
from llmeval_tui.core.store.store import RunListing, Store
from llmeval_tui.core.suite.load import load_suite


class AtRevision(NamedTuple):
    revision: str
    """Its name. The suite's digest tells apart edits that share a name or have none."""
    run: RunListing
    counts: Counts


def runs_of(suite: str, limit: int | None = None) -> list[RunListing]:
    """Newest first. `suite` is an id, or the path of the file that was run."""
    store, path = Store.default(), Path(os.path.realpath(suite))
    runs = (run for run in store.runs() if run.info.suite_id == suite or run.suite_path == path)
    return [store.listing(run) for run in islice(runs, limit)]


def suite_has_changed(info: RunInfo, path: Path) -> bool:
    """Whether the file now differs from what the run was made from. A missing one does not."""
    try:
        return info.source == "suite" and load_suite(path).sha256 != info.suite_sha256
    except InputError:
        return path.exists()


def by_revision(listings: Sequence[RunListing], like: RunInfo) -> dict[str, list[AtRevision]]:
    """For each configuration of `like`, its fullest run at each revision, oldest revision first.

    `listings` are newest first. Simulated and real answers are never set side by side.
    """
    runs = [
        listing
        for listing in reversed(listings)
        if (listing.info.suite_id, listing.info.simulated) == (like.suite_id, like.simulated)
    ]
    names = {run.info.suite_sha256: run.info.revision for run in runs}
    uses = Counter(names.values())
    labels = {
        digest: name if name and uses[name] == 1 else f"{name} #{digest[:4]}".strip()
        for digest, name in names.items()
    }
    found: dict[str, dict[str, AtRevision]] = {each.id: {} for each in like.configurations}
    for run in runs:
        digest = run.info.suite_sha256
        for name, counts in run.counts.items():
            if name in found and counts.pass_rate is not None:
                best = found[name].get(digest)
                if best is None or _scored(counts) >= _scored(best.counts):
                    found[name][digest] = AtRevision(labels[digest], run, counts)
    return {name: [at[digest] for digest in labels if digest in at] for name, at in found.items()}


def _scored(counts: Counts) -> int:
    return counts.passed + counts.failed
