"""A table of trials, each with what went wrong. Enter opens one."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual import on
from textual.content import Content

from llmeval_tui.core.api.runs import OpenRun
from llmeval_tui.core.model.trial import TrialKey, TrialRow
from llmeval_tui.tui.text import MUTED, colour_of, mark, one_line, shown
from llmeval_tui.tui.widgets.line_table import Column, LineTable
from llmeval_tui.tui.widgets.trial_screen import TrialScreen
from llmeval_tui.tui.wording import case_name, faults

_WIDEST_NAME = 26


@dataclass(frozen=True, slots=True)
class Listing:
    """Trials in the order to show them. Make it in a thread: there may be very many."""

    rows: Sequence[TrialRow] = ()
    keys: Sequence[TrialKey] = ()
    critical: frozenset[str] = frozenset()
    case_width: int = 0

    @classmethod
    def of(cls, rows: Sequence[TrialRow], critical: frozenset[str]) -> "Listing":
        width = max((len(row.case_id) + 2 * (row.case_id in critical) for row in rows), default=0)
        return cls(rows, [row.key for row in rows], critical, width)


class TrialList(LineTable):
    def __init__(self, opened: OpenRun, title: str) -> None:
        super().__init__()
        self._run, self._info = opened.run, opened.info
        self._listing = Listing()
        self.add_class("pane")
        self.border_title = title

    @property
    def key(self) -> TrialKey | None:
        return self._listing.keys[self.row] if self.count else None

    def fill(self, listing: Listing) -> None:
        """The cursor follows its trial, once it has been moved from the top."""
        key, self._listing = self.key if self.row else None, listing
        repeat_width = 0 if self._info.repeats == 1 else 4
        names = max((len(c.id) for c in self._info.configurations), default=0)
        columns = [
            Column("Case", 2 + min(_WIDEST_NAME, max(4, listing.case_width)) + repeat_width),
            Column("Configuration", min(_WIDEST_NAME, max(13, names))),
            Column("What failed", 10, grows=True),
        ]
        self.show(columns, len(listing.rows), self._cells_of)
        self.row = listing.keys.index(key) if key in listing.keys else 0

    @on(LineTable.Selected)
    def _open(self, event: LineTable.Selected) -> None:
        self.app.push_screen(TrialScreen(self._run, self._listing.keys, event.row))

    def _cells_of(self, index: int) -> list[Content]:
        row = self._listing.rows[index]
        critical = row.case_id in self._listing.critical
        case = (
            mark(row.status) + " " + case_name(row.case_id, critical, _WIDEST_NAME - 2 * critical)
        )
        if self._info.repeats != 1:
            case += shown(f" #{row.repeat + 1}", MUTED)
        what = one_line(", ".join(faults(row)) or row.status, style=colour_of(row.status))
        return [case, one_line(row.configuration_id), what]
