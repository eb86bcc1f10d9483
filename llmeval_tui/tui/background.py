"""Slow work, kept off the loop that draws the screen."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, ParamSpec, TypeVar

from textual.widget import Widget

from llmeval_tui.core.model.errors import LlmevalError
from llmeval_tui.tui.text import tell

P = ParamSpec("P")
T = TypeVar("T")

_STOP_WITHIN_S = 0.05


def start_worker(
    owner: Widget, work: Callable[P, Awaitable[object]], *args: P.args, **kwargs: P.kwargs
) -> None:
    """`work` is called only once the worker runs, so cancelling it sooner leaves no coroutine."""
    call: Any = partial(work, *args, **kwargs)
    owner.run_worker(call)


class Latest:
    """Runs one job at a time in a thread. Of those asked for meanwhile, only the last runs."""

    def __init__(
        self, owner: Widget, on_error: Callable[[LlmevalError], None] | None = None
    ) -> None:
        self._owner = owner
        self._on_error = on_error or partial(tell, owner, severity="error")
        self._next: Callable[[], Callable[[], None]] | None = None
        self._subject: object = None
        self._busy = False

    def ask(self, subject: object, job: Callable[[], T], then: Callable[[T], None]) -> None:
        """A result is dropped if the subject has changed, but not for being slightly behind."""
        self._subject, self._next = subject, lambda: partial(then, job())
        if not self._busy:
            self._busy = True
            start_worker(self._owner, self._work)

    def drop(self) -> None:
        self._subject, self._next = object(), None

    async def _work(self) -> None:
        while job := self._next:
            subject, self._next = self._subject, None
            try:
                deliver = await asyncio.to_thread(job)
            except LlmevalError as error:
                deliver = partial(self._on_error, error)
            if subject == self._subject and self._owner.is_attached and self._owner.app.is_running:
                deliver()
        self._busy = False


async def on_its_own_loop(start: Callable[[], Awaitable[T]]) -> T:
    """Await calls to a model in a thread. Cancelling this cancels them, so quitting never waits."""
    unwanted = threading.Event()

    async def watched() -> T:
        calls = asyncio.ensure_future(start())
        while not (calls.done() or unwanted.is_set()):
            await asyncio.wait([calls], timeout=_STOP_WITHIN_S)
        calls.cancel()
        return await calls

    try:
        return await asyncio.to_thread(lambda: asyncio.run(watched()))
    finally:
        unwanted.set()
