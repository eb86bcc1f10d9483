"""What the five tabs have in common."""

from typing import ClassVar

from textual.containers import Vertical
from textual.widget import Widget

from llmeval_tui.tui.workspace import Workspace


class Tab(Vertical, can_focus=True):
    """Built when it is first shown, and then kept. Its bindings apply while it has the focus."""

    HELP: ClassVar[str] = ""
    """Markdown on what the tab is for. Its keys are listed from its bindings."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        super().__init__(id=f"{name}-tab")
        self.workspace = workspace

    def main_widget(self) -> Widget:
        """What takes the focus on arriving, and on leaving a text field."""
        return self

    def entered(self) -> None:
        """Called each time the tab comes into view."""
