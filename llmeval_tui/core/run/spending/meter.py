"""Pricing each call of one configuration or judge, and refusing those past a limit."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeVar

from llmeval_tui.core.model.attachment import attached
from llmeval_tui.core.model.outcome import Category, Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.record import changed
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.providers.attachments import attachment_tokens
from llmeval_tui.core.providers.base import Bill, CallError, Completion, OnText, Provider, Request
from llmeval_tui.core.providers.prices import (
    Pricer,
    estimate_prompt_tokens,
    estimate_tokens,
    pricer_for,
)
from llmeval_tui.core.run.spending.budget import Budget
from llmeval_tui.core.targets.base import Target

Reply = TypeVar("Reply", Completion, Outcome)
Billed = TypeVar("Billed", Completion, Outcome, Bill)


class Meter:
    def __init__(self, spec: Spec, budget: Budget, *, simulated: bool) -> None:
        self._spec = spec
        self._budget = budget
        self._simulated = simulated
        self._pricer = pricer_for(spec)
        self._capped = budget.max_cost_usd is not None or bool(spec.daily_budget_usd)
        self._limited = self._capped or bool(spec.max_cost_usd or spec.max_input_tokens)
        self._longest_output: int | None = None
        self._undercount = 0
        """The most by which a prompt has had more tokens than estimated."""
        self._first_call = asyncio.Lock()
        self._recalled_usd = 0.0

    def recall(self, usd: float | None) -> None:
        """Take a cost from before a resume, as the best guess for the first call after it."""
        self._recalled_usd = max(self._recalled_usd, usd or 0)

    def priced(self, reply: Reply) -> Reply:
        return priced(reply, self._pricer)

    async def call(self, call: Callable[[], Awaitable[Reply]], count: Callable[[], int]) -> Reply:
        """Make the call if the limits allow it. `count` estimates the tokens that it sends."""
        if not self._limited:
            try:
                return self._charged(await call(), 0)
            except asyncio.CancelledError:
                self._budget.count(self._worst_usd(count()), simulated=self._simulated)
                raise
        tokens = count()
        if self._capped and self._longest_output is None:
            # Until one reply has shown what a call costs, they go one at a time.
            async with self._first_call:
                if self._longest_output is None:
                    return await self._within_limits(call, tokens)
        return await self._within_limits(call, tokens)

    async def _within_limits(self, call: Callable[[], Awaitable[Reply]], tokens: int) -> Reply:
        worst_usd = self._admit(tokens)
        if self._longest_output is None and not self._spec.max_output_tokens:
            worst_usd = max(worst_usd, self._recalled_usd)
        async with self._budget.reserving(worst_usd, self._spec.daily_budget_usd):
            try:
                reply = await call()
            except asyncio.CancelledError:  # The model may finish it, and bill it, all the same.
                self._budget.count(worst_usd, simulated=self._simulated)
                raise
            usage = reply.usage or Usage(tokens, estimate_tokens(reply.text))
            self._learn(usage, tokens)
            return self._charged(reply, self._pricer.cost_usd(usage) if self._pricer else 0)

    def charge_failure(self, request: Request, error: CallError) -> None:
        """Count an attempt that was billed and gave no answer. Past a cap, it is the last."""
        if error.bill is None:
            return
        bill = error.bill = priced(error.bill, self._pricer)
        tokens = estimate_prompt_tokens(request)
        if bill.usage:
            self._learn(bill.usage, tokens)
        self._budget.charge(bill.cost_usd, self._worst_usd(tokens), simulated=self._simulated)
        if not self._budget.covers_calls_in_flight(self._spec.daily_budget_usd):
            error.retryable = False

    def _learn(self, usage: Usage, estimated_tokens: int) -> None:
        self._longest_output = max(self._longest_output or 0, usage.output_tokens)
        self._undercount = max(self._undercount, usage.input_tokens - estimated_tokens)

    def _worst_usd(self, tokens: int) -> float:
        output = max(self._spec.max_output_tokens or 0, self._longest_output or 0)
        worst = Usage(tokens + self._undercount, output)
        return self._pricer.cost_usd(worst) if self._pricer else 0

    def _admit(self, tokens: int) -> float:
        """The most that the call could cost. Raises if it is past a limit on one call."""
        spec = self._spec
        if spec.max_input_tokens and tokens > spec.max_input_tokens:
            raise CallError(
                f"The prompt has about {tokens:,} tokens, more than max_input_tokens "
                f"({spec.max_input_tokens:,}). Shorten it or raise the limit.",
                Category.BUDGET_EXCEEDED,
            )
        usd = self._worst_usd(tokens)
        if spec.max_cost_usd and usd > spec.max_cost_usd:
            raise CallError(
                f"The call could cost ${usd:.4g}, more than max_cost_usd (${spec.max_cost_usd:g}). "
                "Lower max_output_tokens or raise the limit.",
                Category.BUDGET_EXCEEDED,
            )
        return usd

    def _charged(self, reply: Reply, estimate_usd: float) -> Reply:
        reply = self.priced(reply)
        self._budget.charge(reply.cost_usd, estimate_usd, simulated=self._simulated)
        return reply


class MeteredProvider:
    """Meters each call of a model, so that a cap can end a tool loop midway."""

    def __init__(self, provider: Provider, meter: Meter) -> None:
        self._provider = provider
        self._meter = meter

    async def complete(self, request: Request) -> Completion:
        return await self._meter.call(
            lambda: self._provider.complete(request), lambda: estimate_prompt_tokens(request)
        )


class MeteredTarget:
    """Meters an agent by whole trials, since its own calls cannot be seen."""

    def __init__(self, target: Target, meter: Meter) -> None:
        self._target = target
        self._meter = meter

    async def run(self, prompt: Prompt, on_text: OnText | None = None) -> Outcome:
        try:
            return await self._meter.call(
                lambda: self._target.run(prompt, on_text), lambda: tokens_of(prompt)
            )
        except CallError as refused:
            return Outcome(failure=refused.failure, attempts=0)


def priced(reply: Billed, pricer: Pricer | None) -> Billed:
    """With its cost: by the suite's prices, else as reported, else by the listed prices."""
    if pricer is None or reply.usage is None or (pricer.listed and reply.cost_usd is not None):
        return reply
    if isinstance(reply, Outcome) and reply.conversation:
        turns = (
            replace(each, cost_usd=pricer.cost_usd(each.usage)) if each.usage else each
            for each in reply.conversation
        )
        return changed(reply, cost_usd=pricer.cost_usd(reply.usage), conversation=tuple(turns))
    return changed(reply, cost_usd=pricer.cost_usd(reply.usage))


def tokens_of(prompt: Prompt) -> int:
    turns = (message.content for message in prompt.messages)
    files = attachment_tokens(attached((*prompt.messages, prompt)))
    return estimate_tokens("".join([prompt.instructions, *turns, prompt.input])) + files
