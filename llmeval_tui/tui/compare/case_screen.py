"""Stepping through cases, with the whole screen for each."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType

from llmeval_tui.core.api.comparing import ListedCase, LoadedComparison
from llmeval_tui.tui.compare.side_by_side import SideBySide
from llmeval_tui.tui.keys import bind
from llmeval_tui.tui.widgets.key_bar import KeyBar
from llmeval_tui.tui.widgets.overlay import Overlay
from llmeval_tui.tui.widgets.trial_screen import TrialScreen


class CaseScreen(Overlay[ListedCase]):
    """Answers with the case that it was left on."""

    HELP = """\
Underlined words are in one answer and not in the other. Under each answer are the checks that it
did not pass, and an agent's steps. With repeats, only those that went differently are shown.
"""
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("compare.back", "escape", "back", "Back", "To the comparison"),
        Binding(
            "left,p",
            "step(-1)",
            "Previous",
            priority=True,
            tooltip="The case before",
            id="compare.previous",
        ),
        Binding(
            "right,n", "step(1)", "Next", priority=True, tooltip="The case after", id="compare.next"
        ),
        bind("compare.repeat", "r", "repeat", "Repeat", "The next that differs"),
        bind("compare.trial_a", "a", "trial(0)", "Open A", "A's trial in full"),
        bind("compare.trial_b", "b", "trial(1)", "Open B", "B's trial in full"),
    ]

    def __init__(self, loaded: LoadedComparison, cases: Sequence[ListedCase], index: int) -> None:
        super().__init__()
        self._loaded, self._cases, self._index = loaded, cases, index
        self._repeats, self._repeat = loaded.repeats(cases[index]), 0
        self._view = SideBySide()

    def compose(self) -> ComposeResult:
        yield self._view
        yield KeyBar(show_command_palette=False)

    def on_mount(self) -> None:
        self._show()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "trial":
            side = 1 if parameters[0] else 0
            run = (self._loaded.a, self._loaded.b)[side].run
            return bool(run and self._repeats[self._repeat][side])
        if action == "step":
            return len(self._cases) > 1
        return action != "repeat" or len(self._repeats) > 1

    def action_back(self) -> None:
        self.dismiss(self._cases[self._index])

    def action_step(self, cases: int) -> None:
        self._index = (self._index + cases) % len(self._cases)
        self._repeats, self._repeat = self._loaded.repeats(self._cases[self._index]), 0
        self._show()

    def action_repeat(self) -> None:
        self._repeat = (self._repeat + 1) % len(self._repeats)
        self._show()

    def action_trial(self, side: int) -> None:
        run, key = (self._loaded.a, self._loaded.b)[side].run, self._repeats[self._repeat][side]
        if run and key:
            self.app.push_screen(TrialScreen(run, [key]))

    def _show(self) -> None:
        self._view.show(self._loaded, self._cases[self._index], self._repeat)
        self._view.border_subtitle = f"case {self._index + 1:,} of {len(self._cases):,}"
        self.refresh_bindings()
