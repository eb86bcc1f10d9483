"""pydantic-ai: a capability that is added to every run.

Its OpenTelemetry hook would do too, but an agent has only one of those, and it is the user's.
"""

# mypy: disable-error-code="import-not-found, misc"

import functools
import inspect
from collections.abc import Awaitable
from contextvars import ContextVar
from typing import Any

from pydantic_ai import Agent
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import ApprovalRequired, CallDeferred, SkipToolExecution

from llmeval_tui.core.targets.child.hooks.recorder import SeenCall, SeenStep, harmless, recorder
from llmeval_tui.core.targets.recording import describe

_running_tool: ContextVar[str | None] = ContextVar("llmeval_running_tool", default=None)


def install() -> None:
    iterate = Agent.iter  # Every way of running an agent ends here.

    @functools.wraps(iterate)
    def iterate_and_record(*args: Any, capabilities: Any = None, **keywords: Any) -> Any:
        return iterate(*args, capabilities=[*(capabilities or ()), _Recording()], **keywords)

    if "capabilities" not in inspect.signature(iterate).parameters:
        raise TypeError("this version takes no capabilities for a run")
    Agent.iter = iterate_and_record


class _Recording(AbstractCapability[Any]):
    """Serves one run, whose model calls come one after another."""

    _call: SeenCall | None = None
    """The one under way."""
    _last: SeenCall | None = None

    async def wrap_model_request(self, ctx: Any, *, request_context: Any, handler: Any) -> Any:
        _settle(request_context.messages[-1:])
        self._last = self._call = _started(ctx)
        try:
            response = await handler(request_context)
        except BaseException as error:
            if self._call:
                recorder.model_failed(self._call, error)
            raise
        if self._call:
            _ended(self._call, request_context, response)
        return response

    async def after_model_request(self, ctx: Any, *, request_context: Any, response: Any) -> Any:
        # Here a reply is seen, and its tokens, even if the user's hook then asks for another.
        self._last, self._call = self._call or _started(ctx), None
        _ended(self._last, request_context, response)
        return response

    async def wrap_tool_execute(
        self, ctx: Any, *, call: Any, args: Any, handler: Any, **_: Any
    ) -> Any:
        outer = _running_tool.set(call.tool_name)
        try:
            return await _as_step(ctx, call, handler(args))
        finally:
            _running_tool.reset(outer)

    async def wrap_output_process(
        self, ctx: Any, *, output_context: Any, output: Any, handler: Any
    ) -> Any:
        """An output function acts as a tool does, and is how one agent hands over to another."""
        if not output_context.has_function:  # Only validators run, which are its guardrails.
            outer = _running_tool.set(_running_tool.get() or "validator")
            try:
                return await handler(output)
            finally:
                _running_tool.reset(outer)
        if not ((call := output_context.tool_call) and self._last):
            return await handler(output)
        recorder.was_a_call(self._last, SeenStep(call.tool_name, None, call.tool_call_id))
        return await _as_step(ctx, call, handler(output))


async def _as_step(ctx: Any, call: Any, running: Awaitable[Any]) -> Any:
    step = recorder.tool_started(call.tool_name, call.args or {}, call.tool_call_id, _agent(ctx))
    try:
        result = await running
    except (ApprovalRequired, CallDeferred):
        recorder.tool_held(step)
        raise
    except SkipToolExecution as skipped:
        recorder.tool_held(step, skipped.result)
        raise
    except BaseException as error:
        recorder.tool_ended(step, error=describe(error.__cause__ or error))
        raise
    wrapped = type(result).__name__ == "ToolReturn"
    recorder.tool_ended(step, result.return_value if wrapped else result)
    return result


def _agent(ctx: Any) -> str | None:
    return getattr(getattr(ctx, "agent", None), "name", None) or _running_tool.get()


def _started(ctx: Any) -> SeenCall:
    return recorder.model_started(_agent(ctx), inner=_running_tool.get() is not None)


@harmless
def _settle(requests: list[Any]) -> None:
    """Calls that never reached a tool: an unknown name, wrong arguments, or a refusal."""
    for part in (part for request in requests for part in request.parts):
        if part.part_kind not in ("tool-return", "retry-prompt"):
            continue
        outcome = getattr(
            part, "outcome", "success" if part.part_kind == "tool-return" else "failed"
        )
        if outcome in ("failed", "retried"):
            recorder.tool_answered(part.tool_call_id, None, str(part.content))
        else:
            recorder.tool_answered(part.tool_call_id, part.content, ran=outcome == "success")


@harmless
def _ended(call: SeenCall, request: Any, response: Any) -> None:
    call.model, call.provider = response.model_name, response.provider_name
    names = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
    call.usage = {name: getattr(response.usage, name) for name in names}
    # A structured answer comes as a call of a tool such as `final_result`.
    for_output = {tool.name for tool in request.model_request_parameters.output_tools}
    recorder.offered(tool.name for tool in request.model_request_parameters.function_tools)
    answer, asked, hosted = response.text, [], {}
    for part in response.parts:
        if part.part_kind == "tool-call" and part.tool_name in for_output:
            answer = part.args
        elif part.part_kind == "tool-call":
            asked.append(SeenStep(part.tool_name, part.args or {}, part.tool_call_id))
        elif part.part_kind == "builtin-tool-call":
            hosted[part.tool_call_id] = SeenStep(part.tool_name, part.args, part.tool_call_id)
        elif part.part_kind == "builtin-tool-return" and part.tool_call_id in hosted:
            hosted[part.tool_call_id].result = part.content
    recorder.model_ended(call, asked, answer, list(hosted.values()))
