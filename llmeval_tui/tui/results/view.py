"""What the views of a run have in common."""

from typing import ClassVar

from textual.containers import Vertical
from textual.widget import Widget

from llmeval_tui.core.analysis.report import Report
from llmeval_tui.core.api.runs import OpenRun
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.tui.background import Latest


class View(Vertical):
    """One way to look at a run. It is given the run only while it is in sight."""

    NAME: ClassVar[str]

    def __init__(self, opened: OpenRun) -> None:
        super().__init__(id=f"results-{self.NAME}")
        self.opened = opened
        self.latest = Latest(self)

    @classmethod
    def applies_to(cls, report: Report) -> bool:
        """Whether the run is one for which it is offered."""
        return True

    def on_mount(self) -> None:
        self.draw()

    def show(self, opened: OpenRun) -> None:
        """The same run, as it has grown."""
        if opened is not self.opened:
            self.opened = opened
            self.draw()

    def draw(self) -> None:
        raise NotImplementedError

    def main_widget(self) -> Widget:
        raise NotImplementedError

    def highlighted(self) -> TrialKey | None:
        """The trial under the cursor, in a view that lists trials."""
        return None
