"""What the views of a run have in common."""

from collections.abc import Callable
from functools import partial
from typing import ClassVar, TypeVar

from textual.containers import Vertical
from textual.widget import Widget

from llmeval_tui.core.api.runs import OpenRun
from llmeval_tui.core.model.errors import LlmevalError
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.tui.compare.latest import Latest
from llmeval_tui.tui.text import tell

T = TypeVar("T")


class View(Vertical):
    """One way to look at a run. It is given the run only while it is in sight."""

    NAME: ClassVar[str]

    def __init__(self, opened: OpenRun) -> None:
        super().__init__(id=f"results-{self.NAME}")
        self.opened = opened
        self._latest: Latest[Callable[[], None]] = Latest(self, self._deliver)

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

    def work_out(
        self, compute: Callable[[], T], then: Callable[[T], None], subject: object = None
    ) -> None:
        """Compute in a thread. The result is dropped if the subject has changed meanwhile."""
        self._latest.ask(subject, lambda: partial(then, compute()))

    def _deliver(self, result: Callable[[], None] | LlmevalError) -> None:
        if isinstance(result, LlmevalError):
            tell(self, result, "error")
        else:
            result()
