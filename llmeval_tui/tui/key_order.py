"""Keys that arrive together, as over a slow link, take effect in the order they were typed.

Textual gives a letter straight to the field that has the focus, but Backspace, Enter or an arrow
first travels up to the app's bindings, so the letters behind it would overtake it.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from typing import Any

from textual import events
from textual.app import App, ScreenStackError
from textual.message_pump import MessagePump

_LONGEST_WAIT_S = 5
"""A handler that hangs must not take the keyboard with it."""


class KeyQueue:
    """Holds each key back until what the one before it set off has been handled."""

    def __init__(self, app: App[Any], deliver: Callable[[events.Event], Awaitable[None]]) -> None:
        self._app, self._deliver = app, deliver
        self._waiting: deque[events.Event] = deque()
        self._feeding: asyncio.Task[None] | None = None

    async def take(self, event: events.Event) -> None:
        if self._feeding and not self._feeding.done():
            self._waiting.append(event)
        else:
            await self._deliver(event)
            self._feeding = asyncio.create_task(self._feed())

    def close(self) -> None:
        if self._feeding:
            self._feeding.cancel()

    async def _feed(self) -> None:
        with suppress(ScreenStackError):  # The app has quit.
            await self._settled()
            while self._waiting:
                await _in_turn(self._app, self._deliver_next)
                await self._settled()

    async def _deliver_next(self) -> None:
        """Letters for one field go together, since they cannot overtake each other."""
        event = self._waiting.popleft()
        focused, key = self._app.focused, event if isinstance(event, events.Key) else None
        in_field = key and focused and focused.check_consume_key(key.key, key.character)
        in_field = in_field and _is_letter(event)
        await self._deliver(event)
        while in_field and self._waiting and _is_letter(self._waiting[0]):
            await self._deliver(self._waiting.popleft())

    async def _settled(self) -> None:
        """First the key goes up to its binding, and then any message that the action sends."""
        with suppress(TimeoutError):
            async with asyncio.timeout(_LONGEST_WAIT_S):
                for _ in range(2):
                    for node in self._route():
                        await _in_turn(node, _nothing)

    def _route(self) -> Iterable[MessagePump]:
        return (self._app.focused or self._app.screen).ancestors_with_self


async def _in_turn(node: MessagePump, action: Callable[[], Awaitable[None]]) -> None:
    """Run `action` once `node` has handled all that it was sent, unless it is removed first."""
    done = asyncio.get_running_loop().create_future()

    async def run() -> None:
        await action()
        done.set_result(None)

    if node.call_later(run):
        ends = [done] if isinstance(node, App) else [done, node.task]
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)


async def _nothing() -> None:
    pass


def _is_letter(event: events.Event) -> bool:
    return isinstance(event, events.Key) and event.is_printable
