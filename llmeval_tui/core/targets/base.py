"""The seam that everything under evaluation stands behind."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.providers.base import OnText
from llmeval_tui.core.providers.keys import Keys
from llmeval_tui.core.providers.pacing import Pacer
from llmeval_tui.core.providers.transport import Http
from llmeval_tui.core.targets.user_code import UserCode


@dataclass(frozen=True, kw_only=True)
class Resources:
    """What a run lends to whoever answers for a spec."""

    directory: Path
    timeout_s: float
    keys: Keys
    http: Http
    pacer: Pacer
    code: UserCode


class Target(Protocol):
    async def run(self, prompt: Prompt, on_text: OnText | None = None) -> Outcome:
        """Answer one case from fresh state. What goes wrong is the outcome's `failure`."""
        ...
