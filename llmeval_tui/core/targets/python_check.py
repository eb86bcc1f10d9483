"""Calling the function of a `python` check, and reading its verdict."""

from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import excerpt
from llmeval_tui.core.model.verdict import Verdict
from llmeval_tui.core.targets.failures import failure_of
from llmeval_tui.core.targets.reports import case_of
from llmeval_tui.core.targets.user_code import Session


async def run_python_check(
    entry: str, prompt: Prompt, outcome: Outcome, session: Session
) -> Verdict:
    """The verdict before negation. The function's own words go in the detail: they may quote."""
    if not outcome.complete or outcome.text_unknown:
        return Verdict.not_evaluated("there is no complete answer")
    try:
        called = await session.call(
            entry, outcome.text, case=case_of(prompt) | {"steps": _steps_of(outcome)}
        )
    except Exception as error:
        return Verdict.error(f"{entry} gave no verdict", failure_of(error).message)
    if called.raised:
        return Verdict.error(f"{entry} raised an exception", f"{entry} raised {called.raised}")
    return _read_verdict(entry, called.value)


def _steps_of(outcome: Outcome) -> Json:
    """None unless all are known, so that the function cannot pass on half a trajectory."""
    if outcome.steps is None or outcome.steps_incomplete:
        return None
    names = ("tool", "args", "result", "error", "started_at", "elapsed_ms")
    return [{name: getattr(step, name) for name in names} for step in outcome.steps]


def _read_verdict(entry: str, value: Json) -> Verdict:
    match value:
        case bool(passed):
            detail = ""
        case [bool(passed), str(detail)]:
            pass
        case _:
            return Verdict.error(
                f"{entry} returned no clear verdict",
                f"{entry} returned {excerpt(repr(value))}. "
                'Return True or False, or a pair such as (False, "why").',
            )
    if passed:
        return Verdict("passed", detail=detail)
    return Verdict("failed", f"{entry} rejected the answer", detail)
