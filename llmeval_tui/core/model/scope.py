"""What one trial holds while it runs, through all the turns of its conversation."""

from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from typing import Any, TypeVar

T = TypeVar("T")


class TrialScope(AsyncExitStack):
    """Leaving it closes all that it holds."""

    def __init__(self) -> None:
        super().__init__()
        self._held: dict[Hashable, Any] = {}

    async def hold(self, key: Hashable, opening: Callable[[], AbstractAsyncContextManager[T]]) -> T:
        """What `opening` gives, opened by the first turn that asks for `key`."""
        if key not in self._held:
            self._held[key] = await self.enter_async_context(opening())
        held: T = self._held[key]
        return held


@asynccontextmanager
async def within(scope: TrialScope | None) -> AsyncIterator[TrialScope]:
    """The conversation's scope or, for a single turn, one that ends with it."""
    async with AsyncExitStack() as own:
        yield scope or await own.enter_async_context(TrialScope())
