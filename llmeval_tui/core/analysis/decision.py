"""Whether a release may go ahead."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, TypeAlias

from llmeval_tui.core.model.text import counted

Status: TypeAlias = Literal["holds", "fails", "undecided"]

GATE_HOLDS = "The gate holds"
NO_REGRESSION = "No regression is shown"
ONLY_MEASURED = "Only measured"

_EXIT_CODES = {"holds": 0, "fails": 1, "undecided": 3}
_TITLES = {"fails": "The gate fails", "undecided": "No verdict"}
_REASONS_SHOWN = 3


@dataclass(frozen=True, slots=True)
class Decision:
    """`undecided` means that what is missing could turn it either way."""

    status: Status
    sentence: str
    title: str = ""
    """The few words that `sentence` opens with, if it is a whole run's."""
    reasons: tuple[str, ...] = ()
    """The rest of `sentence`, if it was put together from other decisions."""

    @property
    def grounds(self) -> str:
        return " ".join(self.reasons) or self.sentence

    def after(self, warning: str) -> "Decision":
        """With a sentence that must be read first, if there is one."""
        if not warning:
            return self
        reasons = (warning, *(self.reasons or [self.sentence]))
        return Decision(self.status, f"{warning} {self.sentence}", reasons=reasons)

    def titled(self, if_holds: str = GATE_HOLDS, scope: str = "") -> "Decision":
        title = _TITLES.get(self.status, if_holds) + scope
        reasons = self.reasons or (self.sentence,)
        return Decision(self.status, f"{title}. {self.sentence}", title, reasons)

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES[self.status]


def all_of(decisions: Sequence[Decision]) -> Decision:
    """Holds if every one does. One failure settles it, whatever else is undecided."""
    return _settle(decisions, ("fails", "undecided", "holds"))


def any_of(decisions: Sequence[Decision]) -> Decision:
    """Fails if every one does. One that holds settles it, whatever else is undecided."""
    return _settle(decisions, ("holds", "undecided", "fails"))


def unless_unread(decision: Decision, unread: int) -> Decision:
    """No decision stands on an input that was only partly read."""
    if not unread:
        return decision
    missing = f"{counted(unread, 'record')} could not be read"
    return Decision("undecided", f"{missing}. Of the rest: {decision.sentence}")


def _settle(decisions: Sequence[Decision], precedence: Sequence[Status]) -> Decision:
    for status in precedence:
        if alike := [decision for decision in decisions if decision.status == status]:
            reasons = [r for d in alike[:_REASONS_SHOWN] for r in d.reasons or [d.sentence]]
            reasons = list(dict.fromkeys(reasons))
            if len(alike) > _REASONS_SHOWN:
                reasons.append(f"Likewise for {len(alike) - _REASONS_SHOWN} more.")
            return Decision(status, " ".join(reasons), reasons=tuple(reasons))
    return Decision("undecided", "There are no configurations to evaluate.")
