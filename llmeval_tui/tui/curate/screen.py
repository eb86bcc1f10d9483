"""Deciding, one proposal at a time, which traces become cases."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.content import Content
from textual.widgets import Static

from llmeval_tui.core.api.curating import Merged, Proposal, merge_cases
from llmeval_tui.core.model.errors import LlmevalError
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.reports.excerpts import clip
from llmeval_tui.core.suite.editing import to_yaml
from llmeval_tui.tui.curate.edit_checks import EditChecks
from llmeval_tui.tui.keys import bind
from llmeval_tui.tui.text import MUTED, mark, one_line, shown, tell
from llmeval_tui.tui.widgets.dialogs import Choose
from llmeval_tui.tui.widgets.key_bar import KeyBar
from llmeval_tui.tui.widgets.line_table import Column, LineTable
from llmeval_tui.tui.widgets.overlay import Overlay
from llmeval_tui.tui.widgets.reader import Reader, passage, section, wrapped
from llmeval_tui.tui.widgets.timeline import timeline_lines

_COLUMNS = (
    Column("Decision", 10),
    Column("Case", 24),
    Column("Why", 16, grows=True),
    Column("Input", 16, grows=True),
)
_DECISIONS = {
    True: mark("passed", "accepted"),
    False: shown("– skipped", MUTED),
    None: mark("pending", "open"),
}
_LONGEST_TEXT = 2000
_LONGEST_LINE = 400
_FIELD = re.compile(r"^\w+:")


class _Proposals(LineTable):
    """Enter does what `e` does, so the footer does not list it."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "select", show=False, id="table.open")
    ]


class CurateScreen(Overlay[Merged | None]):
    """Ends with what was merged into the file `suite`, or with None if nothing was."""

    HELP = """\
Each line is a trace that could become a case. On the left is what happened and why it was picked;
on the right, the case as it would be written, and what was masked in it.

Accept a case, edit its checks or skip it. Nothing is written until you add the accepted ones, as a
new revision of the suite.
"""
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("curate.accept", "a", "decide(True)", "Accept", "Take this case"),
        bind("curate.edit", "e", "edit", "Edit checks", "Say what must hold"),
        bind("curate.skip", "s", "decide(False)", "Skip", "Leave this case out"),
        bind(
            "curate.accept_rest",
            "A",
            "accept_rest",
            "Accept the rest",
            "Take every case that is still open",
            show=False,
        ),
        bind("curate.merge", "w", "merge", "Add to suite", "Write the accepted"),
        bind("curate.leave", "escape", "leave", "Leave", "End the review"),
    ]

    def __init__(self, proposals: Sequence[Proposal], suite: Path) -> None:
        super().__init__()
        self._proposals = list(proposals)
        self._suite = suite
        self._accepted: dict[int, bool] = {}
        self._table = _Proposals(id="proposals")
        self._merging = False

    def compose(self) -> ComposeResult:
        yield Static(id="tally")
        yield self._table.add_class("pane")
        with Container(id="sides"):
            yield Reader(id="trace", classes="pane")
            yield Reader(id="case", classes="pane")
        yield KeyBar()

    def on_mount(self) -> None:
        self._table.border_title = "Proposals"
        self._table.styles.height = len(self._proposals) + 3
        self.query_one("#trace").border_title = "Trace"
        self.query_one("#case").border_title = "Case"
        self._show_decisions()
        self._show_proposal()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool | None:
        if self._merging:
            return None
        return action != "merge" or bool(self._chosen()) or None

    def action_decide(self, accepted: bool) -> None:
        self._accepted[self._table.row] = accepted
        self._table.row += 1
        self._show_decisions()

    def action_accept_rest(self) -> None:
        self._accepted = dict.fromkeys(range(len(self._proposals)), True) | self._accepted
        self._show_decisions()

    @on(LineTable.Selected)
    def action_edit(self) -> None:
        def keep(edited: Proposal | None) -> None:
            if edited:
                self._proposals[self._table.row] = edited
                self.action_decide(True)
                self._show_proposal()

        self.app.push_screen(EditChecks(self._proposals[self._table.row], self._suite), keep)

    def action_merge(self) -> None:
        self._merging = True
        self._merge()

    def action_leave(self) -> None:
        def answered(answer: str | None) -> None:
            if answer == "add":
                self.action_merge()
            elif answer == "discard":
                self.dismiss(None)

        if self._merging:
            return
        if not (chosen := self._chosen()):
            self.dismiss(None)
            return
        question = f"{counted(len(chosen), 'accepted case')} not yet added to {self._suite.name}."
        choices = {"add": "Add and leave", "discard": "Leave without adding", "stay": "Stay"}
        self.app.push_screen(Choose("Leave", question, choices), answered)

    @work
    async def _merge(self) -> None:
        try:
            merged = await asyncio.to_thread(merge_cases, self._chosen(), self._suite)
        except LlmevalError as error:
            self._merging = False
            tell(self, error, "error")
        else:
            self.dismiss(merged)

    def _chosen(self) -> list[Proposal]:
        return [each for row, each in enumerate(self._proposals) if self._accepted.get(row)]

    def _cells(self, row: int) -> list[Content]:
        proposal = self._proposals[row]
        return [
            _DECISIONS[self._accepted.get(row)],
            one_line(proposal.id),
            one_line(", ".join(signal.kind for signal in proposal.signals)),
            one_line(proposal.case["input"]),
        ]

    def _show_decisions(self) -> None:
        self._table.show(_COLUMNS, len(self._proposals), self._cells)
        accepted, decided = len(self._chosen()), len(self._accepted)
        left = len(self._proposals) - decided
        tally = f"  {accepted} accepted · {decided - accepted} skipped · {left} open"
        self.query_one("#tally", Static).update(
            shown("New cases for ", MUTED)
            + one_line(self._suite.name, 30, "bold $text-primary")
            + shown(tally)
        )
        self.refresh_bindings()

    @on(LineTable.Highlighted)
    def _show_proposal(self) -> None:
        proposal = self._proposals[self._table.row]
        self._table.border_subtitle = f"{self._table.row + 1} of {len(self._proposals)}"
        self.query_one("#trace", Reader).read(partial(trace_page, proposal), from_top=True)
        self.query_one("#case", Reader).read(partial(case_page, proposal), from_top=True)


def trace_page(proposal: Proposal, width: int) -> Iterator[Content]:
    trial = proposal.trial
    failed = {check.id for check in trial.checks if check.verdict.status == "failed"}
    yield from section("Why", (), width)
    for signal in proposal.signals:
        lead = mark("failed" if signal.kind in failed else "error") + " "
        yield from wrapped(f"{signal.kind}: {signal.reason}", width, lead=lead)
    if not proposal.signals:
        yield shown("You picked it. It breaks no rule.", MUTED)
    yield from passage("Input", clip(proposal.prompt.input, _LONGEST_TEXT), width)
    yield from section("Trajectory", timeline_lines(trial.outcome, trial.checks, width), width)
    answer = clip(trial.outcome.text, _LONGEST_TEXT)
    yield from passage("Answer", answer or "None was recorded.", width, "" if answer else MUTED)


def case_page(proposal: Proposal, width: int) -> Iterator[Content]:
    for note in proposal.notes:
        yield from wrapped(note, width, "$text-warning", "! ")
    if proposal.masked:
        yield from section("Masked", (), width)
        for masked in proposal.masked:
            yield from wrapped(str(masked), width, MUTED, "· ")
    yield from section("To be added", (), width)
    for line in to_yaml(proposal.entry).splitlines():
        field = _FIELD.match(line)
        start = field.end() + 1 if field else len(line) - len(line.lstrip(" -"))
        lead = shown(line[:start], "$text-secondary" if field else MUTED)
        cut = "…" if len(line) > _LONGEST_LINE else ""
        yield from wrapped(line[start:_LONGEST_LINE] + cut, width, lead=lead)
