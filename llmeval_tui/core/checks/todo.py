"""The check that stands for one that is yet to be written."""

from typing import Literal

from pydantic import Field

from llmeval_tui.core.checks.base import Check, Kind, NotBlank
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.verdict import Verdict


class Todo(Check):
    """Never: it stands for a check that is yet to be written, and is not evaluated."""

    kind: Kind[Literal["todo"]]
    note: NotBlank = Field(description="What is left to do.")

    pass_text = "the check is written"

    def _test(self, outcome: Outcome) -> Verdict:
        return Verdict("not_evaluated", "this check is yet to be written", self.note)
