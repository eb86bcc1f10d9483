"""Under the verdict: its lists, and the highlighted case where the screen is tall enough."""

from typing import ClassVar

from textual import events, on
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.api.comparing import ListedCase, LoadedComparison
from llmeval_tui.tui.compare.case_screen import CaseScreen
from llmeval_tui.tui.compare.lists import CaseList, GroupList, ListPane, RegressionList
from llmeval_tui.tui.compare.scores import ScoreList
from llmeval_tui.tui.compare.side_by_side import SideBySide
from llmeval_tui.tui.keys import bind
from llmeval_tui.tui.text import shown
from llmeval_tui.tui.widgets.line_table import LineTable

_ROOM_FOR_TWO = 152


class Details(Vertical):
    """One list shows at a time, except that a wide screen keeps another beside the cases."""

    BINDINGS: ClassVar[list[BindingType]] = [
        bind(
            "compare.list",
            "v",
            "next_list",
            "List",
            "Cases that differ, why they regressed, scores, cases set apart, or checks and tags",
        ),
    ]

    def __init__(self) -> None:
        super().__init__()
        self._differing, self._apart = CaseList("differing"), CaseList("apart")
        self._groups = GroupList("groups")
        self._why = RegressionList("why", self._arrange)
        self._scores = ScoreList("scores", self._arrange)
        self._preview = SideBySide()
        self._loaded: LoadedComparison | None = None
        self._cases = self._differing
        self.current: ListPane = self._differing

    def compose(self) -> ComposeResult:
        lists = self._differing, self._scores, self._apart, self._why, self._groups
        yield Horizontal(*lists, id="lists")
        yield self._preview

    def show(self, loaded: LoadedComparison) -> None:
        self._loaded = loaded
        self._differing.show(
            loaded, loaded.differing, "No paired case passes more often on one side."
        )
        self._apart.show(loaded, loaded.apart, "No case is left out.")
        self._groups.show(loaded)
        self._why.show(loaded)
        self._scores.follow(loaded)
        if self.current not in (lists := self._lists()):
            had_focus, self.current = self.has_focus_within, lists[0]
            if had_focus:
                self.call_after_refresh(self.current.table.focus)
        self._arrange()

    def action_next_list(self) -> None:
        lists = self._lists()
        at = lists.index(self.current) if self.current in lists else 0
        self.current = lists[(at + 1) % len(lists)]
        self._arrange()
        self.current.table.focus()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if isinstance(pane := event.widget.parent, ListPane):
            self.current = pane
            self._arrange()

    def on_resize(self) -> None:
        self.set_class(self.size.width >= _ROOM_FOR_TWO, "-roomy")
        self._arrange()

    def _lists(self) -> list[ListPane]:
        apart = [self._apart] if self._apart.cases else []
        scores = [self._scores] if self._scores.check_id else []
        if self._loaded and self._loaded.comparison.only_measured:
            return [*scores, *apart]
        why = [self._why] if self._why.groups or self.current is self._why else []
        return [self._differing, *why, *scores, *apart, self._groups]

    def _arrange(self) -> None:
        if isinstance(self.current, CaseList):
            self._cases = self.current
        titles: dict[ListPane, str] = {
            self._differing: f"Cases that differ ({len(self._differing.cases):,})",
            self._apart: f"Set apart ({len(self._apart.cases):,})",
            self._scores: f"By change in {figures.name(self._scores.check_id)}",
            self._why: "Why they regressed",
            self._groups: "By check and tag",
        }
        beside: ListPane = self._why if self._why.groups else self._groups
        beside = beside if isinstance(self.current, CaseList) else self.current
        beside = beside if beside in self._lists() else self._cases
        for pane, title in titles.items():
            pane.set_class(pane is self.current, "-current")
            pane.set_class(pane in (self._cases, beside), "-beside")
            pane.border_title = shown(title)
            pane.border_subtitle = None
        in_view = (self._cases, beside) if self.has_class("-roomy") else (self.current,)
        if others := [titles[pane] for pane in self._lists() if pane not in in_view]:
            in_view[0].border_subtitle = shown("also: " + " · ".join(others))
        self._show_preview()

    @on(LineTable.Highlighted)
    def _show_preview(self) -> None:
        case = self._cases.case
        self.set_class(case is not None, "-has-case")
        if self._loaded and case:
            self._preview.show(self._loaded, case)

    @on(LineTable.Selected)
    def _open(self, event: LineTable.Selected) -> None:
        pane = event.table.parent
        if self._loaded and pane is self._why:
            self.app.push_screen(CaseScreen(self._loaded, self._why.groups[event.row][1], 0))
        elif self._loaded and isinstance(pane, CaseList):

            def left_on(case: ListedCase | None) -> None:
                if case in pane.cases:
                    pane.table.row = pane.cases.index(case)

            self.app.push_screen(CaseScreen(self._loaded, pane.cases, event.row), left_on)
