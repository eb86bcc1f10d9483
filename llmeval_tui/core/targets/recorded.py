"""Answers that were produced elsewhere and are kept in the suite."""

from llmeval_tui.core.model.outcome import Category, Failure, Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.providers.base import OnText

_NO_OUTPUT = Failure(
    Category.NOT_RECORDED,
    "This case has no recorded answer. Give it an `output`, or its dataset an `output` column.",
)


class Recorded:
    """Gives the case's `output`. Its steps, time and cost are unknown."""

    def __init__(self, *_: object) -> None: ...

    async def run(self, prompt: Prompt, on_text: OnText | None = None) -> Outcome:
        if prompt.recorded_output is None:
            return Outcome(failure=_NO_OUTPUT)
        return Outcome(text=prompt.recorded_output)
