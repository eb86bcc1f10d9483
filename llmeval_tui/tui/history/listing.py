"""A stored run in a few words."""

from textual.content import Content

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.api.runs import RunListing
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.reports import attempt
from llmeval_tui.tui.text import MUTED, mark, one_line, shown
from llmeval_tui.tui.wording import suite_name, when


def kind(info: RunInfo) -> str:
    """Where its answers came from."""
    if info.simulated:
        return "simulated"
    return "live" if info.source == "suite" else info.source


def state(listing: RunListing) -> Content:
    """How far it got. It has no tick, because finishing is not passing."""
    share = f"{listing.done * 100 // max(1, listing.planned)}%"
    if listing.info.status == "running":
        return shown(f"running {share}", "bold $text-primary")
    if listing.info.status == "partial":
        return shown(f"stopped {share}", "$text-warning")
    if listing.errors:
        return mark("error", counted(listing.errors, "error"))
    if part := attempt.part(listing.info):
        return shown(part, "$text-warning")
    return shown("ended early" if listing.info.ended_early else "finished", MUTED)


def pass_rates(listing: RunListing, *, named: bool) -> Content:
    if any(counts.only_measured for counts in listing.counts.values()):
        return shown("no rate", MUTED)  # Short, to leave room for the note.
    return Content("  " if named else " ").join(
        (one_line(name, 24, MUTED) + " " if named else Content())
        + ("?" if counts.pass_rate is None else figures.rate(counts.pass_rate))
        for name, counts in listing.counts.items()
    )


def matches(listing: RunListing, query: str) -> bool:
    """Whether every word of `query` occurs in what is said of the run."""
    info = listing.info
    said = [info.id, suite_name(info).plain, info.source, kind(info), when(info.created_at)]
    said += [state(listing).plain, *(f"{c.id} {c.model or ''}" for c in info.configurations)]
    text = " ".join([*said, info.note, info.git_commit or ""]).casefold()
    return all(word in text for word in query.casefold().split())
