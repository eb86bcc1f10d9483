"""Providers and targets that a Python program passes in, in place of a suite's."""

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, replace
from typing import TypeAlias

from llmeval_tui.core.model.codec import to_json
from llmeval_tui.core.model.outcome import Category, Failure, Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.providers.base import CallError, Completion, OnText, Provider, Request
from llmeval_tui.core.store.records import OUTCOMES
from llmeval_tui.core.targets.failures import within_limit

TargetFunction: TypeAlias = Callable[[Prompt], str | Outcome | Awaitable[str | Outcome]]

OWN_PROVIDER = "own"
"""What a run records as the provider of a configuration that a program answered."""


@dataclass(frozen=True)
class Overrides:
    """By configuration or judge id."""

    providers: Mapping[str, Provider] = field(default_factory=dict)
    targets: Mapping[str, TargetFunction] = field(default_factory=dict)

    @property
    def ids(self) -> set[str]:
        return {*self.providers, *self.targets}


class ProgramProvider:
    """Turns whatever it raises into one trial's error."""

    def __init__(self, provider: Provider) -> None:
        self._provider = provider

    async def complete(self, request: Request) -> Completion:
        try:
            completion = await self._provider.complete(request)
        except CallError:
            raise
        except (Exception, SystemExit) as error:
            raise CallError(f"Your provider raised {error!r}.") from error
        if not isinstance(completion, Completion):
            raise CallError(f"Your provider gave {type(completion).__name__}, not a Completion.")
        return completion


class ProgramTarget:
    """A function in this process. A synchronous one gets a thread, which a timeout abandons."""

    def __init__(self, function: TargetFunction, timeout_s: float) -> None:
        self._function = function
        self._timeout_s = timeout_s

    async def run(self, prompt: Prompt, on_text: OnText | None = None) -> Outcome:
        started_at, start = time.time(), time.perf_counter()
        deadline = asyncio.timeout(self._timeout_s)
        try:
            async with deadline:
                outcome = await self._call(prompt)
        except (Exception, SystemExit) as error:
            if deadline.expired():
                message = f"Your target took more than {self._timeout_s:g} s. Raise the timeout."
                return Outcome(failure=Failure(Category.DEADLINE_EXCEEDED, message))
            if isinstance(error, CallError):
                return Outcome(failure=error.failure)
            return Outcome(failure=Failure(Category.RUN_FAILED, f"Your target raised {error!r}."))
        if outcome.elapsed_ms is not None:
            return outcome
        elapsed_ms = (time.perf_counter() - start) * 1000
        return replace(outcome, started_at=started_at, elapsed_ms=elapsed_ms)

    async def _call(self, prompt: Prompt) -> Outcome:
        reply: object
        if inspect.iscoroutinefunction(self._function):
            reply = self._function(prompt)
        else:
            # A thread of its own, since waiting for one in a shared pool would count as latency.
            thread = ThreadPoolExecutor(1)
            running = asyncio.wrap_future(thread.submit(self._function, prompt))
            thread.shutdown(wait=False)
            reply = await running
        return _outcome_of(await reply if inspect.isawaitable(reply) else reply)


def _outcome_of(answer: object) -> Outcome:
    """Checked here, since one that the store cannot take would end the whole run."""
    if isinstance(answer, str):
        return Outcome(text=within_limit(answer))
    if not isinstance(answer, Outcome):
        raise CallError(f"Your target gave {type(answer).__name__}, not text or an Outcome.")
    try:
        outcome = OUTCOMES.loads(to_json(asdict(answer)))
    except (TypeError, ValueError) as error:
        raise CallError(f"Your target's Outcome cannot be stored: {error}") from None
    within_limit(outcome.text)
    return outcome
