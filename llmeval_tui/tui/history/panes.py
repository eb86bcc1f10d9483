"""Below the list: the highlighted run, and its suite's pass rates by revision."""

import asyncio
from collections.abc import Iterator, Mapping, Sequence

from textual import work
from textual.app import ComposeResult
from textual.containers import VerticalScroll
from textual.content import Content
from textual.widgets import Static

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.api.history import AtRevision
from llmeval_tui.core.api.runs import RunListing, open_run
from llmeval_tui.core.model.errors import LlmevalError
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.core.model.text import counted
from llmeval_tui.tui.history.listing import kind
from llmeval_tui.tui.text import MUTED, fitted, mark, one_line, shown
from llmeval_tui.tui.widgets.intervals import interval_bar
from llmeval_tui.tui.wording import decision, in_the_apps_words, revision

_MOST_TRIALS_READ = 5000
"""Reading a larger run for its verdict would slow the cursor."""
_CURSOR_PAUSE_S = 0.15
_REVISIONS_SHOWN = 8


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
    facts = [kind(info), f"{listing.done:,} of {counted(listing.planned, 'trial')}"]
    if info.source != "suite" and info.simulated:
        facts.append(info.source)
    if info.shard:
        facts.append(f"shard {info.shard[0]} of {info.shard[1]}")
    if not info.simulated or info.spent_usd != 0:
        facts.append(f"spend {figures.dollars(info.spent_usd)}")
    yield shown(" · ".join(facts), MUTED)
    width = min(16, max(map(len, listing.counts), default=0))
    for name, counts in listing.counts.items():
        line = fitted(one_line(name), width) + shown(f"{figures.rate(counts.pass_rate):>5}", "bold")
        tallies = {"passed": counts.passed, "failed": counts.failed, "error": counts.errors}
        marks = (mark(status, f"{count:,}") for status, count in tallies.items() if count)
        yield Content("  ").join([line, *marks])
    for reason in dict.fromkeys(info.stopped.values()):
        yield mark("error", in_the_apps_words(reason))


class Revisions(VerticalScroll):
    BORDER_TITLE = "Pass rate by revision"

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self._chart = Static()
        self._shown: tuple[RunInfo, Mapping[str, Sequence[AtRevision]]] | None = None

    def compose(self) -> ComposeResult:
        yield self._chart

    def show(self, info: RunInfo, revisions: Mapping[str, Sequence[AtRevision]]) -> None:
        if (info, revisions) != self._shown:
            self._shown = info, revisions
            self._draw()

    def on_resize(self) -> None:
        self._draw()

    def _draw(self) -> None:
        if self._shown is None:
            return
        info, revisions = self._shown
        note = "simulated · " if info.simulated else ""
        self.border_subtitle = f"{note}0–100%, 95% interval"
        names = (len(revision(at.revision)) for each in revisions.values() for at in each)
        sizes = (len(f"of {at.counts.done:,}") for each in revisions.values() for at in each)
        widths = min(12, max(names, default=0)), max(sizes, default=0)
        lines = []
        for name, each in revisions.items():
            lines.append(one_line(name, style="bold"))
            start = _window_start(each, info)
            earlier, later = each[:start], each[start + _REVISIONS_SHOWN :]
            lines += _left_out(len(earlier), "earlier revision")
            lines += [self._line(at, info, *widths) for at in each[start:][:_REVISIONS_SHOWN]]
            lines += _left_out(len(later), "later revision")
            if not each:
                lines.append(shown("  nothing scored yet", MUTED))
        self._chart.update(Content("\n").join(lines))

    def _line(
        self, at: AtRevision, highlighted: RunInfo, name_width: int, size_width: int
    ) -> Content:
        """A run that is unfinished or has errors is marked, since its rate may yet change."""
        counts, run = at.counts, at.run
        pointer = "▸ " if run.info.suite_sha256 == highlighted.suite_sha256 else "  "
        name = shown(pointer, "$text-primary") + fitted(one_line(revision(at.revision)), name_width)
        rate = shown(f"{figures.rate(counts.pass_rate):>6}", "bold")
        incomplete = counts.errors or run.info.status != "finished"
        rate += mark("error") + " " if incomplete else "  "
        rate += shown(f"of {counts.done:,}".ljust(size_width), MUTED)
        room = self.size.width - name.cell_length - rate.cell_length - 2
        low, high = counts.pass_interval
        return name + " " + interval_bar(low, counts.pass_rate, high, room) + rate


def _window_start(revisions: Sequence[AtRevision], highlighted: RunInfo) -> int:
    """The latest revisions are shown, unless the highlighted run's is before them."""
    latest = max(0, len(revisions) - _REVISIONS_SHOWN)
    digests = [at.run.info.suite_sha256 for at in revisions[:latest]]
    wanted = highlighted.suite_sha256
    return digests.index(wanted) if wanted in digests else latest


def _left_out(count: int, noun: str) -> list[Content]:
    return [shown(f"  {counted(count, noun)}", MUTED)] if count else []
