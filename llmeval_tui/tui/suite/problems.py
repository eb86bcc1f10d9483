"""What is wrong with the text in the editor."""

from collections.abc import Sequence
from pathlib import Path

from textual.content import Content
from textual.widgets import OptionList

from llmeval_tui.core.model.errors import Diagnostic
from llmeval_tui.core.model.text import counted
from llmeval_tui.tui.text import MUTED, mark, shown


class ProblemList(OptionList):
    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.problems: Sequence[Diagnostic] = ()
        self.display = False

    def show(self, problems: Sequence[Diagnostic], suite: Path) -> None:
        self.problems = problems
        self.display = bool(problems)
        self.border_title = mark("failed", counted(len(problems), "problem"))
        self.set_options(_described(problem, suite) for problem in problems)

    def on_focus(self) -> None:
        self.highlighted = self.highlighted or 0


def _described(problem: Diagnostic, suite: Path) -> Content:
    file = "line " if problem.file == str(suite) else f"{Path(problem.file).name}:"
    place = shown(f"{file}{problem.line}  ", "bold $text-error")
    return place + shown(problem.message) + shown(f"  {problem.fix}", MUTED)
