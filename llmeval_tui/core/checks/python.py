"""The check that the user's own function grades."""

import os
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, field_validator

from llmeval_tui.core.checks.base import Kind, Needs, NotBlank
from llmeval_tui.core.checks.calling import CallingCheck, Evidence, Services
from llmeval_tui.core.checks.files import relative
from llmeval_tui.core.checks.scored import DECIDES, ThresholdCheck, shared_info
from llmeval_tui.core.model.score import ScoreInfo, Scoring
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import excerpt
from llmeval_tui.core.model.verdict import Verdict


class Python(CallingCheck, ThresholdCheck):
    """Your own function accepts or scores the answer. It is imported only when the suite runs."""

    kind: Kind[Literal["python"]]
    entry: str = Field(description="`module:function` or `file.py:function`.")
    args: dict[str, Json] | None = Field(
        default=None, description="Passed to the function by keyword, after the answer."
    )
    python: NotBlank | None = Field(
        default=None, description="Your interpreter, such as `.venv/bin/python`."
    )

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
        paths = {}
        if source.endswith(".py") or file.is_file():
            paths["entry"] = f"{relative(file, destination)}:{function}"
        if self.python and not Path(self.python).is_absolute() and (origin / self.python).exists():
            # Not through its links, which lead out of a virtual environment.
            paths["python"] = Path(os.path.relpath(origin / self.python, destination)).as_posix()
        return self.model_copy(update=paths)

    async def grade(self, evidence: Evidence, services: Services) -> Verdict:
        """The function's own words go in the detail: they may quote."""
        text = evidence.outcome.text
        value = returned = await services.call(self.entry, text, self.args or {}, self.python)
        detail = ""
        if isinstance(value, list) and len(value) == 2 and isinstance(value[1], str):
            value, detail = value
        if value is True:
            return Verdict("passed", "", detail, score=1.0, scoring=DECIDES)
        if value is False:
            reason = f"{self.entry} rejected the answer"
            return Verdict("failed", reason, detail, score=0.0, scoring=DECIDES)
        if isinstance(value, int | float) and 0 <= value <= 1:
            return self._scored(float(value), detail)
        return Verdict.error(
            f"{self.entry} returned no clear verdict",
            f"{self.entry} returned {excerpt(repr(returned))}. Return True, False or a score "
            'from 0 to 1, alone or in a pair such as (False, "why").',
        )

    def score_info(self) -> ScoreInfo:
        return shared_info(id=self.id, kind=self.kind, tentative=self.threshold is None)

    def _unanswered(self, *, wrong: bool) -> Scoring:
        return DECIDES  # Only a number from the function shows that it only measures.
