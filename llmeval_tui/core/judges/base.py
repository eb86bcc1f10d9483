"""Putting a question to a judge, and asking once more if its reply cannot be read."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import TypeAlias, TypeVar

from llmeval_tui.core.judges.reply import UnreadableReply
from llmeval_tui.core.model.outcome import Category, Failure, Outcome
from llmeval_tui.core.model.prompt import Prompt

Ask: TypeAlias = Callable[[Prompt], Awaitable[Outcome]]
"""One call to a judge. Replies are reused by prompt, so a prompt holds nothing random."""

PROMPT_VERSION = 1
"""Raise this with any change to what judges are sent: it retires stored calibrations."""

T = TypeVar("T")

_REMINDER = "Your last reply could not be used: {}. Reply with the one JSON object alone."


@dataclass(frozen=True, slots=True)
class NoVerdict:
    reason: str
    """Quotes nothing."""
    detail: str
    """The reason, what the provider said, and every raw reply."""


async def consult(ask: Ask, prompt: Prompt, read: Callable[[str], T]) -> T | NoVerdict:
    """What `read` makes of the judge's reply. Retrying a failed call is up to `ask`."""
    replies: list[str] = []
    question = prompt
    for _ in range(2):
        outcome = await ask(question)
        if outcome.failure is not None:
            replies += [outcome.text] if outcome.text else []
            return _no_verdict(_why(outcome.failure), replies, outcome.failure.message)
        replies.append(outcome.text)
        try:
            return read(outcome.text)
        except UnreadableReply as unreadable:
            problem = str(unreadable)
        question = replace(prompt, input=f"{prompt.input}\n\n{_REMINDER.format(problem)}")
    return _no_verdict(f"the judge's reply could not be used: {problem}", replies)


def _why(failure: Failure) -> str:
    match failure.category:
        case Category.INCOMPLETE:
            return "the judge's reply was cut off; raise the judge's max_output_tokens"
        case Category.REFUSED:
            return "the judge refused to give a verdict"
        case category:
            return f"the call to the judge failed ({category})"


def _no_verdict(reason: str, replies: list[str], message: str = "") -> NoVerdict:
    raw = [f"Reply {number}:\n{text}" for number, text in enumerate(replies, start=1)]
    return NoVerdict(reason, "\n\n".join(filter(None, [reason, message, *raw])))
