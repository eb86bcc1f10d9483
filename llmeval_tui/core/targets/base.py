"""The seam that everything under evaluation stands behind."""

from typing import Protocol

from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.providers.base import OnText


class Target(Protocol):
    async def run(self, prompt: Prompt, on_text: OnText | None = None) -> Outcome:
        """Answer one case from fresh state. What goes wrong is the outcome's `failure`."""
        ...
