"""What a run is given by whoever starts or resumes it."""

from dataclasses import dataclass, field

from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.run import Mode
from llmeval_tui.core.providers.keys import Keys
from llmeval_tui.core.run.overrides import Overrides
from llmeval_tui.core.suite.suite import Suite


@dataclass(frozen=True, kw_only=True)
class Job:
    suite: Suite
    options: RunOptions
    keys: Keys
    overrides: Overrides = field(default_factory=Overrides)
    pace_s: float = 0
    """How long each simulated answer takes to stream in, for someone who is watching."""

    @property
    def mode(self) -> Mode:
        return "fixture" if self.options.fixtures else "live"
