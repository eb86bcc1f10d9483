"""The base of every screen that is shown over the tabs."""

from typing import TypeVar

from textual.await_complete import AwaitComplete
from textual.screen import Screen

T = TypeVar("T")


class Overlay(Screen[T]):
    async def may_close(self) -> bool:
        """A screen with unsaved work asks what is to become of it."""
        return True

    def dismiss(self, result: T | None = None) -> AwaitComplete:
        """Textual closes whichever screen is on top, which after quick keys is another one."""
        if self not in self.app.screen_stack:
            return AwaitComplete()
        while self.app.screen is not self:
            self.app.screen.dismiss(None)
        return super().dismiss(result)
