"""The text of a suite, which comes out of the editor as it went in but for the user's edits."""

import re
from collections import defaultdict, deque
from typing import ClassVar

from rich.style import Style
from rich.text import Text
from textual import events
from textual.binding import BindingType
from textual.color import Color
from textual.geometry import Offset
from textual.widgets import TextArea
from textual.widgets.text_area import TextAreaTheme

from llmeval_tui.core.model.text import plain
from llmeval_tui.tui.keys import bind

MAX_HIGHLIGHTED = 100_000
"""In characters. Beyond it, highlighting makes each keystroke slow."""

_LANGUAGES = {".yaml": "yaml", ".yml": "yaml", ".json": "json"}
_LINE = re.compile(r"([^\r\n]*)(\r\n?|\n)")
_OPEN_ITEM = re.compile(r" *- +[^{\[:]+:( |$)")
"""A list's item whose further fields go below its first. After any other comes the next item."""
_BYTE_ORDER_MARK = "\ufeff"
# A TextArea breaks lines at these too, so inside it noncharacters stand in for them.
_FALSE_BREAKS = "\v\f\x1c\x1d\x1e\x85\u2028\u2029"
_STAND_INS = "\ufdd0\ufdd1\ufdd2\ufdd3\ufdd4\ufdd5\ufdd6\ufdd7"
_INWARD = str.maketrans(_FALSE_BREAKS, _STAND_INS)
_OUTWARD = str.maketrans(_STAND_INS, _FALSE_BREAKS)
_SHOWN = str.maketrans(dict.fromkeys(_STAND_INS, "\ufffd"))
_COLOURS = {
    "yaml.field": "text-primary",
    "json.label": "text-primary",
    "number": "text-accent",
    "float": "text-accent",
    "boolean": "text-accent",
    "constant.builtin": "text-accent",
    "json.null": "text-accent",
    "type": "text-secondary",
}


class Editor(TextArea):
    BINDINGS: ClassVar[list[BindingType]] = [
        bind(
            "suite.leave_editor",
            "escape",
            "app.leave_field",
            "Back",
            "Leave the editor. Your changes stay",
        )
    ]

    def __init__(self) -> None:
        super().__init__(show_line_numbers=True, soft_wrap=False, tab_behavior="indent")
        self.indent_width = 2
        self._opened = ""

    def on_mount(self) -> None:
        self.app.theme_changed_signal.subscribe(self, lambda _: self._follow_theme())
        self._follow_theme()

    def on_key(self, event: events.Key) -> None:
        """Enter keeps the indent, and Escape does what it does in every other text field."""
        if event.key == "escape":
            event.prevent_default()
        elif event.key == "enter":
            event.prevent_default()
            event.stop()
            row, column = min(self.selection)
            before = self.document[row][:column]
            margin = " -" if _OPEN_ITEM.match(before) else " "
            indent = " " * (len(before) - len(before.lstrip(margin)))
            self.replace(f"\n{indent}", *self.selection, maintain_selection_offset=False)

    def open(self, source: str, suffix: str) -> None:
        """The file's suffix tells data, which is highlighted, from prose, which is wrapped."""
        self._opened = source
        self.load_text("")
        language = _LANGUAGES.get(suffix.lower())
        self.soft_wrap = language is None
        self.language = language if len(source) <= MAX_HIGHLIGHTED else None
        self.load_text(_inward(source))

    @property
    def source(self) -> str:
        """The text for the file. Each line that it had keeps its own line end."""
        mark = _BYTE_ORDER_MARK if self._opened.startswith(_BYTE_ORDER_MARK) else ""
        text = self.text.translate(_OUTWARD)
        if "\r" not in self._opened:
            return mark + text
        lines = _LINE.findall(self._opened.removeprefix(mark))
        ends: dict[str, deque[str]] = defaultdict(deque)
        for line, end in lines:
            ends[line].append(end)
        usual = lines[0][1]
        return mark + _LINE.sub(
            lambda line: line[1] + (ends[line[1]].popleft() if ends[line[1]] else usual), text
        )

    def change_to(self, source: str) -> None:
        """As one edit that can be undone, with the cursor at its start."""
        self._opened = source
        old, new = self.text, _inward(source)
        start = _shared_start(old, new)
        kept = _shared_start(old[start:][::-1], new[start:][::-1])
        first, last = _location(old, start), _location(old, len(old) - kept)
        self.history.checkpoint()
        self.replace(new[start : len(new) - kept], first, last)
        self.history.checkpoint()
        self.move_cursor(_location(new, start + new.startswith("\n", start)), center=True)

    def go_to(self, line: int, column: int = 1) -> None:
        self.move_cursor(self.clamp_visitable((line - 1, column - 1)))
        if not self.soft_wrap:
            self.scroll_to(y=max(0, line - 4), animate=False)

    def scroll_cursor_visible(self, center: bool = False, animate: bool = False) -> Offset:
        """Back to the left edge as soon as the cursor allows, where a suite's keys are."""
        moved = super().scroll_cursor_visible(center, animate)
        if self.scroll_x and self._cursor_offset[0] < self.size.width - self.gutter_width - 2:
            self.scroll_to(x=0, animate=False, force=True, immediate=True)
        return moved

    def get_line(self, line_index: int) -> Text:
        line = plain(self.document.get_line(line_index)).translate(_SHOWN)
        return Text(line, end="", no_wrap=True)

    def _follow_theme(self) -> None:
        variables = self.app.get_css_variables()
        styles = {
            token: Style(color=Color.parse(variables[name]).rich_color)
            for token, name in _COLOURS.items()
        }
        theme = TextAreaTheme(self.app.theme, syntax_styles={**styles, "comment": Style(dim=True)})
        self.register_theme(theme)
        self.theme = theme.name


def _inward(source: str) -> str:
    return re.sub("\r\n?", "\n", source.removeprefix(_BYTE_ORDER_MARK)).translate(_INWARD)


def _shared_start(a: str, b: str) -> int:
    pairs = enumerate(zip(a, b, strict=False))
    return next((index for index, (x, y) in pairs if x != y), min(len(a), len(b)))


def _location(text: str, offset: int) -> tuple[int, int]:
    return text.count("\n", 0, offset), offset - text.rfind("\n", 0, offset) - 1
