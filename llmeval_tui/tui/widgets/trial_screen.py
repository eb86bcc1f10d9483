"""A list of trials on the whole screen, one at a time."""

from collections.abc import Sequence
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from llmeval_tui.core.api.runs import StoredRun
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.tui.background import start_worker
from llmeval_tui.tui.keys import bind
from llmeval_tui.tui.widgets.key_bar import KeyBar
from llmeval_tui.tui.widgets.overlay import Overlay
from llmeval_tui.tui.widgets.trial_view import TrialView, copy_answer


class TrialScreen(Overlay[None]):
    HELP = """\
One case, asked once of one configuration. Checks that did not pass come first.

In the trajectory, `◇` is a call to the model, `●` a step, `║` one of several steps asked for at
once, `→` a result, `!` a step that failed and `✗` a rule broken at that step.
"""
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("trial.back", "escape", "dismiss", "Back", "Close the trial"),
        bind("trial.previous", "left,p", "step(-1)", "Previous", "The trial before"),
        bind("trial.next", "right,n", "step(1)", "Next", "The trial after"),
        bind("trial.copy", "y", "copy", "Copy answer", "Copy all of the answer"),
    ]

    def __init__(self, run: StoredRun, keys: Sequence[TrialKey], index: int = 0) -> None:
        super().__init__()
        self._run, self._keys, self._index = run, keys, index
        self._view = TrialView(classes="pane")

    def compose(self) -> ComposeResult:
        yield self._view
        yield KeyBar()

    def on_mount(self) -> None:
        self.action_step(0)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "step" or len(self._keys) > 1

    def action_step(self, by: int) -> None:
        self._index = (self._index + by) % len(self._keys)
        self._view.border_subtitle = f"{self._index + 1:,} of {len(self._keys):,}"
        self._view.open(self._run, self._keys[self._index])

    def action_copy(self) -> None:
        start_worker(self, copy_answer, self, self._run, self._keys[self._index])
