"""Boxes that are empty when off. Textual's own differ by colour alone."""

from rich.segment import Segment
from textual.content import Content
from textual.strip import Strip
from textual.widgets import Checkbox, SelectionList

_TICK = "✓"


class Tick(Checkbox):
    def render(self) -> Content:
        self.BUTTON_INNER = _TICK if self.value else " "
        return super().render()


class TickList(SelectionList[str]):
    def render_line(self, y: int) -> Strip:
        line, index = super().render_line(y), self.scroll_offset.y + y
        if index >= self.option_count:
            return line
        left, box, *rest = line
        ticked = self.get_option_at_index(index).value in self.selected
        return Strip([left, Segment(_TICK if ticked else " ", box.style), *rest])
