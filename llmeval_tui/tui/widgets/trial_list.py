"""A table of trials that went wrong in one way. Enter opens one."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual import on
from textual.content import Content

from llmeval_tui.core.api.runs import OpenRun
from llmeval_tui.core.model.trial import TrialKey, TrialStatus
from llmeval_tui.tui.text import MUTED, mark, shown
from llmeval_tui.tui.widgets.line_table import Column, LineTable
from llmeval_tui.tui.widgets.trial_screen import TrialScreen
from llmeval_tui.tui.wording import case_input, case_name

_WIDEST_NAME = 26


@dataclass(frozen=True, slots=True)
class Listing:
    """Trials in the order to show them."""

    keys: Sequence[TrialKey] = ()
    critical: frozenset[str] = frozenset()
    status: TrialStatus = "failed"
    case_width: int = 0

    @classmethod
    def of(
        cls, keys: Sequence[TrialKey], critical: frozenset[str], status: TrialStatus = "failed"
    ) -> "Listing":
        width = max((len(key.case_id) + 2 * (key.case_id in critical) for key in keys), default=0)
        return cls(keys, critical, status, width)


class TrialList(LineTable):
    def __init__(self, opened: OpenRun, title: str | Content) -> None:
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
        columns = [
            Column("Case", 2 + min(_WIDEST_NAME, max(4, listing.case_width)) + repeat_width),
            Column("Input", 10, grows=True),
        ]
        self.show(columns, len(listing.keys), self._cells_of)
        self.row = listing.keys.index(key) if key in listing.keys else 0

    @on(LineTable.Selected)
    def _open(self, event: LineTable.Selected) -> None:
        self.app.push_screen(TrialScreen(self._run, self._listing.keys, event.row))

    def _cells_of(self, index: int) -> list[Content]:
        case_id, _, repeat = self._listing.keys[index]
        critical = case_id in self._listing.critical
        name = case_name(case_id, critical, _WIDEST_NAME - 2 * critical)
        case = mark(self._listing.status) + " " + name
        if self._info.repeats != 1:
            case += shown(f" #{repeat + 1}", MUTED)
        return [case, case_input(self._run, case_id)]
