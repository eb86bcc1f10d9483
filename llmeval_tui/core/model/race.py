"""What became of a race, in which configurations drop out once they are surely beaten."""

from dataclasses import dataclass

from llmeval_tui.core.model.text import counted, excerpt


@dataclass(frozen=True, slots=True)
class Dropout:
    configuration_id: str
    cases: int
    """How many of the shuffled cases it took to show that."""
    beaten_by: str

    @property
    def account(self) -> str:
        """To follow its name, or to stand alone."""
        rival = excerpt(self.beaten_by, 60)
        return f"dropped out after {counted(self.cases, 'case')}, beaten by {rival}"


@dataclass(frozen=True, slots=True, kw_only=True)
class Race:
    dropouts: tuple[Dropout, ...] = ()
    """In the order in which they dropped out."""
    calls_saved: int = 0
    """Trials that were never needed. It is 0 until the run has finished."""
