"""Below the list: the highlighted run."""

import asyncio
from collections.abc import Iterator

from textual import work
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.api.runs import RunListing, open_run
from llmeval_tui.core.model.errors import LlmevalError
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.reports import attempt
from llmeval_tui.tui.history.listing import kind
from llmeval_tui.tui.text import MUTED, fitted, mark, one_line, shown
from llmeval_tui.tui.wording import decision, in_the_apps_words

_MOST_TRIALS_READ = 5000
"""Reading a larger run for its verdict would slow the cursor."""
_CURSOR_PAUSE_S = 0.15


class Details(VerticalScroll):
    def __init__(self) -> None:
        super().__init__(classes="pane")
        self._facts, self._verdict = Static(), Static(id="verdict")
        self._listing: RunListing | None = None

    def compose(self) -> ComposeResult:
        yield self._facts
        yield self._verdict

    def show(self, listing: RunListing) -> None:
        if listing != self._listing:
            self._listing = listing
            self.border_title = shown(f"Run {listing.info.id}")
            self._facts.update(Content("\n").join(_facts(listing)))
            self._verdict.update()
            self._read_verdict(listing)

    @work(exclusive=True)
    async def _read_verdict(self, listing: RunListing) -> None:
        if listing.info.status == "running" or listing.done > _MOST_TRIALS_READ:
            self._verdict.update(shown("Open it for the verdict.", MUTED))
            return
        await asyncio.sleep(_CURSOR_PAUSE_S)
        try:
            report = (await asyncio.to_thread(open_run, listing.info.id)).report
        except LlmevalError as error:
            self._verdict.update(mark("error", str(error)))
            return
        self._verdict.update(decision(report) + "\n" + shown(report.selection_note, MUTED))


def _facts(listing: RunListing) -> Iterator[Content]:
    info = listing.info
    if info.note:
        yield shown(attempt.note(info), "italic")
    if info.subset:
        yield shown(f"Only {info.subset}", "$text-warning")
    facts = [kind(info), f"{listing.done:,} of {counted(listing.planned, 'trial')}"]
    if info.source != "suite" and info.simulated:
        facts.append(info.source)
    if info.shard:
        facts.append(f"shard {info.shard[0]} of {info.shard[1]}")
    if not info.simulated or info.spent_usd != 0:
        facts.append(f"spend {figures.dollars(info.spent_usd)}")
    yield shown(" · ".join(filter(None, [*facts, attempt.commit(info)])), MUTED)
    width = min(16, max(map(len, listing.counts), default=0))
    for name, counts in listing.counts.items():
        rate = shown(f"{figures.rate(counts.pass_rate):>5}", "bold")
        tallies = {"passed": counts.passed, "failed": counts.failed, "error": counts.errors}
        if counts.only_measured:
            rate, tallies = shown(f"  {figures.NO_PASS_RATE}", MUTED), {"error": counts.errors}
        line = fitted(one_line(name), width) + rate
        marks = (mark(status, f"{count:,}") for status, count in tallies.items() if count)
        yield Content("  ").join([line, *marks])
    for reason in dict.fromkeys(info.stopped.values()):
        yield mark("error", in_the_apps_words(reason))
