"""What every check kind has in common."""

from pathlib import Path
from typing import Self

from pydantic import Field

from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.strict import Strict
from llmeval_tui.core.model.verdict import Verdict


class Check(Strict):
    """A check kind is data plus one pure method. Its docstring is its help text."""

    kind: str
    id: str = Field(default="", description="Its name in reports. Default: from its kind.")
    negate: bool = Field(default=False, description="Pass where it would fail, and the reverse.")

    def evaluate(self, outcome: Outcome) -> Verdict:
        """The final verdict: negated if asked, and not evaluated where evidence is lacking."""
        raise NotImplementedError

    def bind(self, directory: Path) -> Self:
        """This check with the files that it names read in. Raises ValueError if one is unusable."""
        return self
