"""The table of stored runs."""

from collections.abc import Sequence

from textual.content import Content
from textual.reactive import var

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.api.runs import RunListing
from llmeval_tui.tui.history.listing import kind, pass_rates, state
from llmeval_tui.tui.text import MUTED, one_line, shown
from llmeval_tui.tui.widgets.line_table import Column, LineTable
from llmeval_tui.tui.wording import suite_name, when

_WIDE = 116


class RunList(LineTable):
    baseline: var[str | None] = var(None, init=False)
    """The id of the first of two runs to compare."""

    def __init__(self) -> None:
        super().__init__()
        self.add_class("pane")
        self._listings: Sequence[RunListing] = ()

    @property
    def highlighted(self) -> RunListing | None:
        return self._listings[self.row] if self._listings else None

    def show_runs(self, listings: Sequence[RunListing], stored: int) -> None:
        """The cursor stays on its run, wherever that has moved to."""
        before = self.highlighted
        self._listings = listings
        self._lay_out()
        ids = [listing.info.id for listing in listings]
        if before and before.info.id in ids:
            self.row = ids.index(before.info.id)
        count = f"{len(ids):,} of {stored:,}" if len(ids) < stored else f"{stored:,}"
        self.border_title = shown("Runs") + shown(f" {count}", "not bold $text-muted")

    def watch_baseline(self, baseline: str | None) -> None:
        asking = f"{baseline} is the baseline: now choose Compare on the candidate"
        self.border_subtitle = shown(asking if baseline else "", "$text-warning")
        self.refresh()

    def on_resize(self) -> None:
        self._lay_out()

    def _lay_out(self) -> None:
        wide = self.size.width >= _WIDE
        names = (suite_name(listing.info).cell_length for listing in self._listings)
        suite_width = max(5, min(32 if wide else 19, max(names, default=0)))
        columns = [Column("Run", 8), Column("Started", 12), Column("Suite", suite_width)]
        columns.append(Column("Status", 13))
        if wide:
            columns += [Column("Answers", 9), Column("Trials", 7, align="right")]
            columns.append(Column("Spent", 8, align="right"))
        noted = any(listing.info.note for listing in self._listings)
        columns.append(Column("Pass rates and note" if noted else "Pass rates", 10, grows=True))
        self.show(columns, len(self._listings), lambda row: self._cells_at(row, wide))

    def _cells_at(self, row: int, wide: bool) -> list[Content]:
        listing = self._listings[row]
        info = listing.info
        cells = [
            shown(info.id, "bold reverse $text-warning" if info.id == self.baseline else ""),
            shown(when(info.created_at), MUTED),
            suite_name(info),
            state(listing),
        ]
        rates = pass_rates(listing, named=wide) + "  " + one_line(info.note, style="italic")
        if not wide:
            return [*cells, shown("sim ", "$text-warning") + rates if info.simulated else rates]
        return [
            *cells,
            shown(kind(info), "$text-warning" if info.simulated else ""),
            shown(f"{listing.done:,}"),
            shown(figures.dollars(info.spent_usd)),
            rates,
        ]
