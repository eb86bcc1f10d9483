"""What goes wrong most, and the cases of one group."""

from collections.abc import Sequence
from typing import ClassVar

from textual import on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from llmeval_tui.core.api.runs import OpenRun
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.core.reports.failure_groups import FailureGroup
from llmeval_tui.tui.keys import bind
from llmeval_tui.tui.text import MUTED, mark, one_line, shown
from llmeval_tui.tui.widgets.key_bar import KeyBar
from llmeval_tui.tui.widgets.line_table import Column, LineTable
from llmeval_tui.tui.widgets.overlay import Overlay
from llmeval_tui.tui.widgets.trial_list import Listing, TrialList
from llmeval_tui.tui.widgets.trial_view import TrialView

_WIDEST_NAME = 16


class FailureGroups(LineTable):
    """Largest first. Enter lists a group's cases."""

    def __init__(self) -> None:
        super().__init__()
        self.add_class("pane")
        self.border_title = "What goes wrong most"
        self._opened: OpenRun | None = None
        self._groups: Sequence[FailureGroup] = ()

    @property
    def key(self) -> TrialKey | None:
        """A trial that stands for the group under the cursor."""
        return self._groups[self.row].trials[0] if self.count else None

    def fill(self, opened: OpenRun) -> None:
        """Read `opened.failure_groups` in a thread first. A cursor that was moved stays put."""
        at = self._groups[self.row] if self.row else None
        self._opened, self._groups = opened, (groups := opened.failure_groups)
        names = [configuration.id for configuration in opened.info.configurations]
        widths = (max(map(len, each), default=0) for each in (names, [g.source for g in groups]))
        name_width, check_width = (min(_WIDEST_NAME, width) for width in widths)
        columns = [
            Column("Cases", 7, align="right"),
            Column("Check", max(5, check_width)),
            Column("What went wrong", 15, grows=True),
        ]
        if len(names) > 1:
            columns.insert(1, Column("On", max(2, name_width)))
        self.show(columns, len(groups), lambda row: _cells(opened, groups[row], len(names) > 1))
        self.row = next((n for n, group in enumerate(groups) if at and _same(group, at)), 0)

    @on(LineTable.Selected)
    def _open(self, event: LineTable.Selected) -> None:
        event.stop()
        if self._opened:
            self.app.push_screen(GroupScreen(self._opened, self._groups[event.row]))


def _same(now: FailureGroup, before: FailureGroup) -> bool:
    return (now.source, now.trials[0]) == (before.source, before.trials[0])


def _cells(opened: OpenRun, group: FailureGroup, with_configuration: bool) -> list[Content]:
    what = one_line(group.cause.text)
    if not opened.critical.isdisjoint(group.case_ids):
        what = mark("critical") + " " + what
    return [
        shown(f"{len(group.case_ids):,} ", "bold") + mark(group.status),
        *([one_line(group.configuration_id)] if with_configuration else []),
        one_line(group.source, style=MUTED),
        what,
    ]


class GroupScreen(Overlay[None]):
    HELP = "The trials that went wrong in one way, critical cases first. Enter opens one."
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("group.back", "escape", "dismiss", "Back", "To the groups")
    ]

    def __init__(self, opened: OpenRun, group: FailureGroup) -> None:
        super().__init__()
        self._opened, self._group = opened, group
        self._trials = TrialList(opened, one_line(f"{group.source}: {group.cause.text}"))
        self._trials.border_subtitle = one_line(
            f"{counted(len(group.case_ids), 'case')} on {group.configuration_id}"
        )
        self._preview = TrialView(classes="pane")

    def compose(self) -> ComposeResult:
        yield self._trials
        yield self._preview
        yield KeyBar()

    def on_mount(self) -> None:
        critical = self._opened.critical
        keys = sorted(self._group.trials, key=lambda key: key.case_id not in critical)
        self._trials.fill(Listing.of(keys, critical, self._group.status))
        self._trials.focus()
        self._preview_trial()

    @on(LineTable.Highlighted)
    def _preview_trial(self) -> None:
        if key := self._trials.key:
            self._preview.open(self._opened.run, key)
