"""`reasoning_effort` for the older models that take a budget of tokens instead of a level."""

import re
from collections.abc import Iterator

from llmeval_tui.core.model.providers import VENDORS
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.providers.wire.base import Fields, Problem

_LEAST = 1024
_BUDGETS = {"minimal": _LEAST, "low": 2048, "medium": 8192, "high": 16384}


def budget_of(spec: Spec) -> int | None:
    """None unless the model takes one. Under a cap, half of that is left for the answer."""
    if not _takes_budget(spec):
        return None
    budget = _BUDGETS.get(spec.reasoning_effort or "", 0)
    if cap := spec.max_output_tokens:
        return min(budget, max(cap // 2, _LEAST))
    return budget


def claude_thinking(spec: Spec) -> tuple[Fields | None, str | None]:
    """Claude's `thinking`, and the effort that goes with it."""
    if spec.reasoning_effort == "none":
        return {"type": "disabled"}, None
    if budget := budget_of(spec):
        return {"type": "enabled", "budget_tokens": budget}, None
    return ({"type": "adaptive"}, spec.reasoning_effort) if spec.reasoning_effort else (None, None)


def effort_problems(spec: Spec) -> Iterator[Problem]:
    if not _takes_budget(spec) or spec.reasoning_effort == "none":
        return
    if spec.reasoning_effort not in _BUDGETS:
        fix = f"Write one of: none, {', '.join(_BUDGETS)}."
        yield ("reasoning_effort",), f"{spec.model} has no such effort", fix
    elif 0 < (spec.max_output_tokens or 0) <= _LEAST:
        message = f"{spec.model} needs {_LEAST:,} tokens to reason, which this cap must exceed"
        yield ("max_output_tokens",), message, 'Raise it, or remove "reasoning_effort".'


def _takes_budget(spec: Spec) -> bool:
    models = VENDORS[spec.provider].thinks_by_budget
    return bool(spec.reasoning_effort and models and re.search(models, spec.model or ""))
