"""What a person said of a trial's answer."""

from dataclasses import dataclass

from llmeval_tui.core.model.trial import TrialKey


@dataclass(frozen=True, slots=True)
class TrialLabel:
    case_id: str
    configuration_id: str
    repeat: int
    passes: bool
    sampled: bool
    """It is of Review's random sample, and so speaks for the answers that have no label too."""

    @property
    def key(self) -> TrialKey:
        return TrialKey(self.case_id, self.configuration_id, self.repeat)
