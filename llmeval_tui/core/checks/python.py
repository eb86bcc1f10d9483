"""The check that the user's own function grades. This is its settings; the engine calls it."""

from typing import Literal

from pydantic import Field, field_validator

from llmeval_tui.core.checks.base import Check, Kind
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.verdict import Verdict


class Python(Check):
    """Your own function accepts the answer. It is imported only when the suite runs."""

    kind: Kind[Literal["python"]]
    entry: str = Field(description="`module:function` or `file.py:function`.")

    pass_text = "the function accepts the answer"

    @field_validator("entry")
    @classmethod
    def _names_a_function(cls, entry: str) -> str:
        source, _, function = entry.rpartition(":")
        if not source.strip() or not all(name.isidentifier() for name in function.split(".")):
            raise ValueError("write the entry as module:function or file.py:function")
        return entry

    def _test(self, outcome: Outcome) -> Verdict:
        return Verdict.not_evaluated("a Python check is called only as part of a run")
