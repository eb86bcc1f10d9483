"""A model as the thing under evaluation: one call, or the built-in tool loop."""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from dataclasses import replace
from importlib import import_module

from llmeval_tui.core.model.attachment import attached
from llmeval_tui.core.model.limits import MAX_STEPS, too_deep
from llmeval_tui.core.model.outcome import Category, Failure, Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.scope import TrialScope, within
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.step import ModelCall, Step
from llmeval_tui.core.model.strict import text_or_json
from llmeval_tui.core.model.tool import Tool
from llmeval_tui.core.model.usage import total_of
from llmeval_tui.core.providers.attachments import refusal
from llmeval_tui.core.providers.base import (
    Bill,
    CallError,
    Completion,
    OnText,
    Provider,
    Reply,
    Request,
    ToolCall,
    ToolResult,
    Turn,
)
from llmeval_tui.core.providers.connect import Remote
from llmeval_tui.core.targets.base import Resources
from llmeval_tui.core.targets.failures import failure_of, within_limit
from llmeval_tui.core.targets.tools import Toolbox, open_toolbox
from llmeval_tui.core.targets.user_code import LentState, UserCode

_UNFINISHED = {
    "truncated": Failure(
        Category.INCOMPLETE,
        "The reply was cut off at the token limit, which reasoning also spends. "
        "Raise max_output_tokens, or lower reasoning_effort.",
    ),
    "refused": Failure(Category.REFUSED, "The model refused, or its provider withheld the reply."),
    "malformed": Failure(
        Category.MALFORMED, "The model wrote a tool call or an output that cannot be read."
    ),
}


def open_model(spec: Spec, resources: Resources) -> Provider:
    return Remote(spec, resources.keys, resources.http)


class ModelTarget:
    """Asks again after each reply that calls tools, so without them it is a single call."""

    def __init__(
        self,
        spec: Spec,
        provider: Provider,
        tools: Sequence[Tool],
        code: UserCode,
        resources: Resources | None = None,
    ) -> None:
        """`resources` are needed for MCP servers."""
        self._spec = spec
        self._provider = provider
        self._offered = tuple(tools)
        self._code = code
        self._resources = resources
        if any(tool.mcp for tool in tools):
            with suppress(ImportError):  # Now, or it would hold up replies that are being timed.
                import_module("llmeval_tui.core.targets.mcp_servers")

    async def run(self, prompt: Prompt, on_text: OnText | None = None) -> Outcome:
        turns = prompt.conversation
        # A suite's own are validated. Those of a golden set or a pairwise judge get this far.
        if attached(turns) and (why := refusal(self._spec, [turn.attachments for turn in turns])):
            return Outcome(failure=Failure(Category.RUN_FAILED, f"The provider {why}."), attempts=0)
        # Unlike the prompt's messages, it has the tool calls and results of the earlier turns.
        history = await prompt.scope.hold((self, "turns"), _no_turns) if prompt.scope else []
        request = Request(
            spec=self._spec,
            instructions=prompt.instructions,
            turns=(*history, turns[-1]) if history else turns,
            response_schema=prompt.response_schema,
            case_id=prompt.case_id,
            on_text=on_text,
        )
        loop = _Loop(self._provider, request)
        try:
            if self._offered or not await loop.answers(prompt.max_steps):
                async with within(prompt.scope) as scope:
                    await self._use_tools(loop, prompt, scope)
        except Exception as error:
            return loop.outcome(failure_of(error))
        history[:] = loop.turns
        return loop.outcome(None)

    async def _use_tools(self, loop: "_Loop", prompt: Prompt, scope: TrialScope) -> None:
        toolbox = await scope.hold(
            self, lambda: open_toolbox(self._offered, prompt, self._code, self._resources)
        )
        loop.offer(toolbox)
        while not await loop.answers(prompt.max_steps):
            await loop.answer_tools(toolbox, prompt.max_steps)


def _no_turns() -> AbstractAsyncContextManager[list[Turn]]:
    return nullcontext([])


class _Loop:
    """The calls that lead to one answer, and the record of them."""

    def __init__(self, provider: Provider, request: Request) -> None:
        self._provider = provider
        self._request = request
        self._replies: list[Completion] = []
        self._unanswered: list[Bill] = []
        self._calls: list[ModelCall] = []
        self._steps: list[Step] = []
        self._text = ""
        self._retries = 0
        self._tools_ms = 0.0
        self._waits_for_tools = False
        self._real_name: Callable[[str], str] = str
        self._listed: tuple[str, ...] = ()
        self.state: LentState | None = None

    def offer(self, toolbox: Toolbox) -> None:
        self.state, self._real_name = toolbox.state, toolbox.offered.real_name
        self._listed = tuple(toolbox.offered.by_name) if toolbox.offered.servers else ()
        self._request = replace(self._request, tools=toolbox.offered.for_the_model())

    @property
    def turns(self) -> tuple[Turn, ...]:
        """All that was sent, and the answer."""
        return (*self._request.turns, self._replies[-1])

    async def answers(self, max_steps: int) -> bool:
        """Get the model's next turn, unless it waits for tools. False if it then does."""
        if not self._waits_for_tools:
            self._text = ""
            # A provider that runs tools itself may give it in parts.
            while (reply := await self._next_reply()).finish == "paused":
                self._go_on(max_steps, reply)
            self._waits_for_tools = bool(reply.tool_calls) and reply.finish == "complete"
        return not self._waits_for_tools

    async def _next_reply(self) -> Completion:
        """Its tool calls are steps at once, for an attempt counts."""
        turn = len(self._calls)
        try:
            reply = await self._provider.complete(self._request)
        except CallError as error:
            self._retries += max(error.attempts - 1, 0)
            self._calls.append(ModelCall(model=self._request.spec.model, error=str(error)))
            self._unanswered += [error.bill] if error.bill else []
            raise
        self._retries += reply.attempts - 1
        self._replies.append(reply)
        self._calls.append(
            ModelCall(
                model=reply.model or self._request.spec.model,
                started_at=reply.started_at,
                elapsed_ms=reply.elapsed_ms,
                usage=reply.usage,
                stop_reason=reply.stop_reason,
            )
        )
        if isinstance(reply, Reply):
            self._steps.extend(_step_of(call, call.name, turn) for call in reply.server_calls)
        if reply.tool_calls:
            self._steps.extend(
                _step_of(call, self._real_name(call.name), turn) for call in reply.tool_calls
            )
        elif reply.finish != "paused":
            step = Step(started_at=reply.started_at, elapsed_ms=reply.elapsed_ms, turn=turn)
            self._steps.append(step)
        self._text = within_limit(self._text + reply.text)
        return reply

    async def answer_tools(self, toolbox: Toolbox, max_steps: int) -> None:
        """Answer the last reply's calls in order, so that tools with state give the same result."""
        reply = self._replies[-1]
        results = []
        first = len(self._steps) - len(reply.tool_calls)
        for index, call in zip(range(first, max_steps), reply.tool_calls, strict=False):
            step = self._steps[index] = await toolbox.answer(self._steps[index])
            self._tools_ms += step.elapsed_ms or 0
            content = text_or_json(step.result) if step.error is None else f"Error: {step.error}"
            try:
                within_limit(content, f"The result of {call.name}")
            except CallError:
                self._steps[index] = replace(step, result=None)
                raise
            results.append(ToolResult(call, content, failed=step.error is not None))
        self._go_on(max_steps, reply, *results)
        self._waits_for_tools = False

    def _go_on(self, max_steps: int, *turns: Completion | ToolResult) -> None:
        if max(len(self._steps), len(self._calls)) >= max_steps:
            raise CallError(
                f"The model reached the cap of {max_steps:,} steps without answering. "
                "If the task needs more, raise run.max_steps.",
                Category.STEP_LIMIT,
            )
        self._request = replace(self._request, turns=(*self._request.turns, *turns))

    def outcome(self, failure: Failure | None) -> Outcome:
        replies, calls = self._replies, tuple(self._calls)
        billed: list[Completion | Bill] = [*replies, *self._unanswered]
        usage = total_of(each.usage for each in billed)
        cost_usd = total_of(each.cost_usd for each in billed)
        attempts = 1 + self._retries
        if not replies:
            return Outcome(
                failure=failure, calls=calls, usage=usage, cost_usd=cost_usd, attempts=attempts
            )
        failure = failure or _UNFINISHED.get(replies[-1].finish)
        model_ms = total_of(call.elapsed_ms for call in calls)
        return Outcome(
            text=self._text,
            failure=failure,
            reasoning="\n\n".join(reply.reasoning for reply in replies if reply.reasoning) or None,
            steps=tuple(self._steps[:MAX_STEPS]),
            # Even a reply that was cut off may have lost a call.
            steps_incomplete=bool(failure and (self._request.tools or replies[0].tool_calls)),
            offered_tools=self._listed,
            calls=calls,
            usage=usage,
            cost_usd=cost_usd,
            started_at=replies[0].started_at,
            elapsed_ms=None if model_ms is None else model_ms + self._tools_ms,
            first_token_ms=replies[0].first_token_ms,
            attempts=attempts,
            state=self.state.value if self.state else None,
        )


def _step_of(call: ToolCall, tool: str, turn: int) -> Step:
    args = text_or_json(call.arguments) if too_deep(call.arguments) else call.arguments
    return Step(tool=tool, args=args, turn=turn, call_id=call.id)
