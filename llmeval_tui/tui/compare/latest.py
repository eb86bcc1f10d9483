"""Slow work whose result is wanted only while it is the latest."""

import asyncio
from collections.abc import Callable
from typing import Generic, TypeVar

from textual.widget import Widget

from llmeval_tui.core.model.errors import LlmevalError

T = TypeVar("T")


class Latest(Generic[T]):
    """Runs one job at a time in a thread. Of those asked for meanwhile, only the last runs."""

    def __init__(self, owner: Widget, deliver: Callable[[T | LlmevalError], None]) -> None:
        self._owner, self._deliver = owner, deliver
        self._next: Callable[[], T] | None = None
        self._subject: object = None
        self._busy = False

    def ask(self, subject: object, job: Callable[[], T]) -> None:
        """A result is dropped if the subject has changed, but not for being slightly behind."""
        self._subject, self._next = subject, job
        if not self._busy:
            self._busy = True
            self._owner.run_worker(self._work())

    async def _work(self) -> None:
        while job := self._next:
            subject, self._next = self._subject, None
            result: T | LlmevalError
            try:
                result = await asyncio.to_thread(job)
            except LlmevalError as error:
                result = error
            if subject == self._subject and self._owner.is_attached:
                self._deliver(result)
        self._busy = False
