"""The tabs' code, which is imported late so that the first paint waits for one tab and not five."""

import asyncio
import threading
from collections.abc import Iterable
from importlib import import_module
from typing import cast

from textual.app import App

from llmeval_tui.tui.tab import Tab
from llmeval_tui.tui.workspace import TabName

_PAUSE_S = 0.4
_IMPORTING = threading.Lock()
"""Two threads that import one package from different ends can find it half made."""


def tab_class(name: TabName) -> type[Tab]:
    with _IMPORTING:
        module = import_module(f"llmeval_tui.tui.{name}.tab")
    return cast(type[Tab], getattr(module, f"{name.title()}Tab"))


class IdleImports:
    """Imports a tab in each pause between keys, so that none is slow when it is first shown."""

    def __init__(self, app: App[None], names: Iterable[TabName]) -> None:
        self._left = iter(names)
        self._timer = app.set_interval(_PAUSE_S, self._import_next)

    def postpone(self) -> None:
        self._timer.reset()

    async def _import_next(self) -> None:
        if name := next(self._left, None):
            await asyncio.to_thread(tab_class, name)
        else:
            self._timer.stop()
