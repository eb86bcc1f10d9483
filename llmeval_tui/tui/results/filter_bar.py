"""The controls above the grid."""

from collections.abc import Sequence
from dataclasses import dataclass

from textual import on
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.message import Message
from textual.timer import Timer
from textual.widgets import Input, Select

from llmeval_tui.tui.results.case_filter import STATUSES, CaseFilter, Group
from llmeval_tui.tui.text import one_line

_TYPING_PAUSE_SECONDS = 0.25


class FilterBar(Horizontal):
    @dataclass
    class Changed(Message):
        settled: bool
        """False while the user may still be typing."""

    def __init__(self) -> None:
        super().__init__()
        self.text = Input(placeholder="/ id, input or answer", compact=True)
        self.status: Select[str] = Select(
            [(status, status) for status in STATUSES], prompt="any status", compact=True
        )
        self.group: Select[Group] = Select([], prompt="any tag", compact=True)
        self.check: Select[str] = Select([], prompt="any check", compact=True)
        self._offered: tuple[Sequence[Group], Sequence[str]] = ([], [])
        self._typing: Timer | None = None

    def compose(self) -> ComposeResult:
        yield from (self.text, self.status, self.group, self.check)

    @property
    def wanted(self) -> CaseFilter:
        return CaseFilter(
            self.text.value.strip(),
            self.status.selection,
            self.group.selection,
            self.check.selection,
        )

    def want(self, wanted: CaseFilter) -> None:
        """Set every control, without a message."""
        groups, checks = self._offered
        if wanted.group and wanted.group not in groups:
            groups = [*groups, wanted.group]
        if wanted.check and wanted.check not in checks:
            checks = [*checks, wanted.check]
        self.offer(groups, checks)
        with self.prevent(Select.Changed, Input.Changed):
            self.text.value = wanted.text
            self.status.value = wanted.status or Select.NULL
            self.group.value = wanted.group or Select.NULL
            self.check.value = wanted.check or Select.NULL

    def offer(self, groups: Sequence[Group], checks: Sequence[str]) -> None:
        """What is chosen stays chosen."""
        if (groups, checks) == self._offered:
            return
        self._offered, wanted = (groups, checks), self.wanted
        with self.prevent(Select.Changed):
            self.group.set_options((one_line(_label(group), 40), group) for group in groups)
            self.check.set_options((one_line(f"✗ {check}", 40), check) for check in checks)
            if wanted.group and wanted.group in groups:
                self.group.value = wanted.group
            if wanted.check and wanted.check in checks:
                self.check.value = wanted.check

    @on(Input.Changed)
    def _typed(self) -> None:
        if self._typing:
            self._typing.stop()
        self._typing = self.set_timer(
            _TYPING_PAUSE_SECONDS, lambda: self.post_message(self.Changed(settled=False))
        )

    @on(Input.Submitted)
    @on(Select.Changed)
    def _chosen(self) -> None:
        self.post_message(self.Changed(settled=True))


def _label(group: Group) -> str:
    return group.name if group.kind == "tag" else f"{group.name} cases"
