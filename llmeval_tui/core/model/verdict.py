"""What one check says of one outcome."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from llmeval_tui.core.model.score import Scoring

CheckStatus: TypeAlias = Literal["passed", "failed", "not_evaluated", "error"]


@dataclass(frozen=True, slots=True)
class Violation:
    step: int | None
    """Counted from 1; None where the fault is a step that never happened."""
    message: str
    """May name tools, but never quotes their arguments or results."""


@dataclass(frozen=True, slots=True)
class Verdict:
    status: CheckStatus
    reason: str = ""
    """Safe to publish: it quotes no prompt, answer, expected text, tool argument or result."""
    detail: str = ""
    """Expected against observed, a diff or a judge's reasoning. It quotes freely."""
    observed: int | float | None = None
    """A count, a time, a cost or a judge's score on its own scale."""
    violations: tuple[Violation, ...] = ()
    score: float | None = None
    """From 0 to 1. None if the check is not scored, or if its score is missing."""
    scoring: Scoring | None = None

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def explanation(self) -> str:
        """The fullest account, for a reader who may see the answer."""
        return self.detail or self.reason

    @classmethod
    def not_evaluated(cls, reason: str) -> "Verdict":
        return cls("not_evaluated", reason)

    @classmethod
    def error(cls, reason: str, detail: str = "") -> "Verdict":
        return cls("error", reason, detail)

    @classmethod
    def from_violations(cls, violations: Iterable[Violation]) -> "Verdict":
        found = tuple(violations)
        if not found:
            return PASSED
        first = found[0]
        reason = first.message if first.step is None else f"step {first.step}: {first.message}"
        more = f" (and {len(found) - 1} more)" if len(found) > 1 else ""
        return cls("failed", reason + more, violations=found)


PASSED = Verdict("passed")


@dataclass(frozen=True, slots=True)
class CheckResult:
    id: str
    kind: str
    verdict: Verdict
    by_judge: bool = False

    def __bool__(self) -> bool:
        """So that `assert all(results)` means what it seems to."""
        return self.verdict.passed

    def __post_init__(self) -> None:
        if self.kind == "judge":  # Earlier records say so by their kind alone.
            object.__setattr__(self, "by_judge", True)
