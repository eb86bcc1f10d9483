"""Short ways to build a check and to grade with it."""

from pydantic import TypeAdapter

from llmeval_tui.core.checks.kinds import AnyCheck
from llmeval_tui.core.model.outcome import Outcome

_CHECK = TypeAdapter(AnyCheck)


def check(kind, **fields):
    return _CHECK.validate_python({"kind": kind, **fields})


def grade(answer, kind, **fields):
    """`answer` is an outcome, or its text."""
    outcome = Outcome(text=answer) if isinstance(answer, str) else answer
    return check(kind, **fields).evaluate(outcome)
