"""What a view says when it has nothing to show."""

from textual.widgets import Static

from llmeval_tui.tui.text import MUTED, shown


class Empty(Static):
    def __init__(self, state: str, next_step: str, id: str | None = None) -> None:
        super().__init__(id=id)
        self.say(state, next_step)

    def say(self, state: str, next_step: str) -> None:
        self.update(shown(state, "bold") + "\n\n" + shown(next_step, MUTED))
