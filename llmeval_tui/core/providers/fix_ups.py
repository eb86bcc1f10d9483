"""A second look at a completion, for what its server left unsaid or mixed together."""

import re
from dataclasses import replace

from llmeval_tui.core.model.codec import to_json
from llmeval_tui.core.model.limits import MAX_TEXT_BYTES, MIB
from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.model.text import excerpt, utf8
from llmeval_tui.core.model.thinking import split_thinking
from llmeval_tui.core.providers.addresses import is_at_vendor, is_local
from llmeval_tui.core.providers.base import CallError, Completion, Request
from llmeval_tui.core.providers.faults import OVERFLOW_FIX
from llmeval_tui.core.providers.prices import estimate_prompt_tokens
from llmeval_tui.core.providers.wire.base import Fields
from llmeval_tui.core.providers.wire.stop_reasons import FOR_A_TOOL

_CONTEXT_SIZES = frozenset(2**power for power in range(11, 21))
_CALL_IN_TEXT = re.compile(
    r"^[ \t]*(<(\w+:)?(tool_call|function_calls?)>|<function=|"
    r"\[TOOL_CALLS\]|<\|(python_tag|tool_call)|<｜tool▁call)",
    re.MULTILINE,
)
"""How models' chat templates begin a call. It stays in the text where it cannot be parsed."""


def reviewed(completion: Completion, request: Request, body: Fields) -> Completion:
    """The completion as it may be graded. `body` is what was sent for `request`."""
    _refuse_malformed(completion)
    if len(utf8(completion.text)) > MAX_TEXT_BYTES:
        raise CallError(f"The answer is over the limit of {MAX_TEXT_BYTES // MIB} MiB.")
    _refuse_cut_prompt(completion, request)
    _refuse_ignored_cap(completion, body)
    thought, answer, mid_thought = split_thinking(completion.text)
    finish = completion.finish
    if finish == "complete":
        if _was_cut_silently(completion, request, body) or (
            mid_thought and not completion.tool_calls
        ):
            finish = "truncated"
        elif request.tools and _CALL_IN_TEXT.search(answer):
            finish = "malformed"
    if (answer, finish) == (completion.text, "complete"):
        return completion
    return replace(
        completion,
        text=answer,
        finish=finish,
        reasoning="\n\n".join(filter(None, (completion.reasoning, thought))) or None,
        tool_calls=completion.tool_calls if finish == "complete" else (),
    )


def _refuse_malformed(completion: Completion) -> None:
    """A reply's fields are taken as they come, and the rest of a run relies on their types."""
    texts = [completion.text, completion.reasoning or "", completion.model or ""]
    for call in completion.tool_calls:
        texts += call.id, call.name
    for text in texts:
        if not isinstance(text, str):
            raise TypeError(f"it has {excerpt(to_json(text))} where text belongs")
    if completion.stop_reason in FOR_A_TOOL and not completion.tool_calls:
        raise CallError("The model stopped to call a tool, but the reply holds no call.")


def _refuse_cut_prompt(completion: Completion, request: Request) -> None:
    """Ollama's compatible APIs cut a long prompt to the context size, and report success."""
    read = completion.usage.input_tokens if completion.usage else 0
    if read not in _CONTEXT_SIZES or not is_local(request.spec):
        return
    if not (completion.text or completion.tool_calls) or estimate_prompt_tokens(request) > read:
        raise CallError(
            f"The server read exactly {read:,} tokens, so it seems to have cut the prompt to its "
            f"context size. {OVERFLOW_FIX}",
            Category.CONTEXT_OVERFLOW,
        )


def _refuse_ignored_cap(completion: Completion, body: Fields) -> None:
    usage, cap = completion.usage, body.get("max_completion_tokens")
    if usage and cap and usage.output_tokens - usage.reasoning_tokens > cap + 1:
        raise CallError(
            "The server ignores max_completion_tokens. Set max_tokens_field: max_tokens.",
            Category.INITIALIZATION_FAILED,
            fatal=True,
        )


def _was_cut_silently(completion: Completion, request: Request, body: Fields) -> bool:
    """On Responses, llama.cpp and Ollama call an answer that ran into its cap completed.

    Other servers give no reason at all.
    """
    usage, cap = completion.usage, body.get("max_output_tokens")
    if completion.stop_reason is None:
        cap = request.spec.max_output_tokens or body.get("max_tokens")
    reached = usage is not None and cap is not None and usage.output_tokens >= cap
    return reached and (completion.stop_reason is None or not is_at_vendor(request.spec))
