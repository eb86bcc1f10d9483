"""The check that the user's own function grades."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, field_validator

from llmeval_tui.core.checks.base import Kind, Needs
from llmeval_tui.core.checks.calling import CallingCheck, Evidence, Services
from llmeval_tui.core.checks.files import relative
from llmeval_tui.core.model.text import excerpt
from llmeval_tui.core.model.verdict import Verdict


class Python(CallingCheck):
    """Your own function accepts the answer. It is imported only when the suite runs."""

    kind: Kind[Literal["python"]]
    entry: str = Field(description="`module:function` or `file.py:function`.")

    stage = "code"
    callee = "a Python check"
    pass_text = "the function accepts the answer"

    @field_validator("entry")
    @classmethod
    def _names_a_function(cls, entry: str) -> str:
        source, _, function = entry.rpartition(":")
        if not source.strip() or not all(name.isidentifier() for name in function.split(".")):
            raise ValueError("write the entry as module:function or file.py:function")
        return entry

    def needs(self) -> Needs:
        return Needs(variables=True)

    def moved(self, origin: Path, destination: Path) -> Self:
        source, _, function = self.entry.rpartition(":")
        file = origin / (source if source.endswith(".py") else f"{source.replace('.', '/')}.py")
        if source.endswith(".py") or file.is_file():
            return self.model_copy(update={"entry": f"{relative(file, destination)}:{function}"})
        return self

    async def grade(self, evidence: Evidence, services: Services) -> Verdict:
        """The function's own words go in the detail: they may quote."""
        match value := await services.call(self.entry, evidence.outcome.text, {}):
            case bool(passed):
                detail = ""
            case [bool(passed), str(detail)]:
                pass
            case _:
                return Verdict.error(
                    f"{self.entry} returned no clear verdict",
                    f"{self.entry} returned {excerpt(repr(value))}. "
                    'Return True or False, or a pair such as (False, "why").',
                )
        if passed:
            return Verdict("passed", detail=detail)
        return Verdict("failed", f"{self.entry} rejected the answer", detail)
