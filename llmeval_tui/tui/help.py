"""Help for whatever is on the screen, and its actions in the palette. Both come from bindings."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from textual import on
from textual.app import ComposeResult, SystemCommand
from textual.binding import ActiveBinding
from textual.command import CommandList, CommandPalette
from textual.containers import VerticalScroll
from textual.content import Content
from textual.message import Message
from textual.screen import Screen
from textual.widgets import Input, Markdown, OptionList, Static

from llmeval_tui.tui.preferences import preferences_path
from llmeval_tui.tui.text import MUTED, shown
from llmeval_tui.tui.widgets.dialogs import Dialog
from llmeval_tui.tui.widgets.overlay import Overlay


class Help(Dialog[None]):
    def __init__(self, about: str, screen: Screen[Any]) -> None:
        super().__init__()
        self._about = about
        self._keys = Content("\n").join(
            shown(f"{screen.app.get_key_display(active.binding):>9}  ", "bold $text-primary")
            + shown(f"{active.binding.description:<28}")
            + shown(active.binding.id or "", MUTED)
            for active in _actions(screen)
        )

    def compose(self) -> ComposeResult:
        with self.frame("Help"), VerticalScroll():
            yield Markdown(self._about, open_links=False)
            yield Static(self._keys)
            remap = (
                '\nTo change a key, put its id under "keys" in '
                f'{preferences_path()}, as in {{"keys": {{"run.stop": "x"}}}}.'
            )
            yield Static(shown(remap, MUTED))


class Palette(CommandPalette, Overlay[None]):
    """Textual's palette, made safe for keys that come faster than it opens and closes."""

    @on(Input.Changed)
    @on(Input.Submitted)
    @on(OptionList.OptionSelected)
    def _ignore_once_closed(self, message: Message) -> None:
        if self not in self.app.screen_stack:
            message.prevent_default()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action != "command_list" or not str(parameters[0]).startswith("page"):
            return True
        return any(each.option_count and each.size.area for each in self.query(CommandList))


def commands(screen: Screen[Any]) -> Iterator[SystemCommand]:
    for active in _actions(screen):
        binding = active.binding
        key = screen.app.get_key_display(binding)
        run = partial(screen.app.run_action, binding.action, active.node)
        about = f"{binding.tooltip} ({key})" if binding.tooltip else f"Press {key}"
        yield SystemCommand(binding.description, about, run)


def _actions(screen: Screen[Any]) -> list[ActiveBinding]:
    """The app's own bindings that apply now, once each."""
    found: dict[str, ActiveBinding] = {}
    for active in screen.active_bindings.values():
        if active.enabled and active.binding.id and active.binding.description:
            found.setdefault(active.binding.id, active)
    return list(found.values())
