"""The right end of a bar."""

from textual.content import Content
from textual.widget import Widget

from llmeval_tui.tui.text import MUTED, shown


class Facts(Widget):
    """Given the most telling first, it shows as many as fit whole."""

    _facts: tuple[Content, ...] = ()

    def show(self, *facts: Content) -> None:
        self._facts = tuple(filter(None, facts))
        self.refresh()

    def render(self) -> Content:
        text = Content()
        for count in range(len(self._facts), 0, -1):
            text = shown(" · ", MUTED).join(self._facts[:count])
            if text.cell_length <= self.size.width:
                break
        return text
