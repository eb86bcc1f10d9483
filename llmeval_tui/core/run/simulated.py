"""Answers that no model gave: fixtures, and the pacing that makes a sample run watchable."""

import asyncio
from collections.abc import Iterable
from dataclasses import replace

from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.providers.base import Completion, OnText, Request
from llmeval_tui.core.suite.suite import Case
from llmeval_tui.core.targets.base import Target

_PIECES = 12


class FixtureProvider:
    """One configuration's fixtures, which `preflight` has seen to be complete."""

    def __init__(self, configuration_id: str, cases: Iterable[Case]) -> None:
        self._fixtures = {
            case.id: case.fixtures[configuration_id] for case in cases if case.fixtures
        }

    async def complete(self, request: Request) -> Completion:
        fixture = self._fixtures[request.case_id]
        response = fixture.response
        return Completion(
            text=response.text,
            finish="truncated" if response.cut_off else "complete",
            usage=response.usage.usage() if response.usage else None,
            model=response.model or None,
            stop_reason=response.stop_reason or None,
            elapsed_ms=fixture.first_run_ms,
        )


class WithoutSteps:
    """A fixture gives an agent's answer, but not the steps that led to it."""

    def __init__(self, target: Target) -> None:
        self._target = target

    async def run(self, prompt: Prompt, on_text: OnText | None = None) -> Outcome:
        return replace(await self._target.run(prompt, on_text), steps=None)


class Slowed:
    """Streams a simulated answer over `seconds`. The outcome's own times are left as they are."""

    def __init__(self, target: Target, seconds: float) -> None:
        self._target = target
        self._seconds = seconds

    async def run(self, prompt: Prompt, on_text: OnText | None = None) -> Outcome:
        outcome = await self._target.run(prompt)
        width = len(outcome.text) // _PIECES + 1
        for piece in range(_PIECES):
            await asyncio.sleep(self._seconds / _PIECES)
            if on_text:
                on_text(outcome.text[piece * width : (piece + 1) * width])
        return outcome
