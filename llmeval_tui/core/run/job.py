"""What a run is given by whoever starts or resumes it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.run import Mode
from llmeval_tui.core.providers.addresses import endpoint_of, host_of
from llmeval_tui.core.providers.keys import Keys
from llmeval_tui.core.run.overrides import Overrides
from llmeval_tui.core.run.planning.subset import Chosen
from llmeval_tui.core.suite.suite import Suite


@dataclass(frozen=True, kw_only=True)
class Job:
    suite: Suite
    options: RunOptions
    keys: Keys
    overrides: Overrides = field(default_factory=Overrides)
    chosen: Chosen | None = None
    """The only cases to run, where `--sample` or `--failed-in` leaves some out."""
    pace_s: float = 0
    """How long each simulated answer takes to stream in, for someone who is watching."""

    def __post_init__(self) -> None:
        self.keys.spare(names_in(self.suite))

    @property
    def mode(self) -> Mode:
        return "fixture" if self.options.fixtures else "live"


def names_in(suite: Suite) -> Iterator[str]:
    """Those by which a run's records refer to one another, and by which it is resumed."""
    yield suite.id
    for caller in suite.settings.callers:
        spec = caller.spec
        yield from filter(None, (caller.id, spec.model, spec.api_key_env))
        yield host_of(endpoint_of(spec)) or ""
    recurring: set[str] = set()
    for case in suite.cases:
        yield case.id
        recurring.update(case.tags, [check.id for check in case.checks])
    yield from recurring
