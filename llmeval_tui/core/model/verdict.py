"""What one check says of one outcome."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, TypeAlias

from llmeval_tui.core.model.score import Scoring
from llmeval_tui.core.model.text import excerpt, sha256_of

CheckStatus: TypeAlias = Literal["passed", "failed", "not_evaluated", "error"]

_SHORT = 60
"""Characters. Longer texts seldom come twice, and would not fit a line."""
_AROUND = " \t\r\n.!\"'`*“”‘’。"


@dataclass(frozen=True, slots=True)
class Violation:
    step: int | None
    """Counted from 1; None where the fault is a step that never happened."""
    message: str
    """May name tools, but never quotes their arguments or results."""


@dataclass(frozen=True, slots=True)
class Cause:
    """What a failure has in common with others of its check, which makes them a group."""

    reason: str
    """Safe to publish, as a verdict's is."""
    expected: str | None = None
    observed: str | None = None
    digest: str = ""
    """Of `expected` and `observed`. It keeps groups apart in a report that withholds them."""

    @classmethod
    def quoting(cls, reason: str, expected: str, observed: str | None = None) -> "Cause":
        if max(len(expected), len(observed or "")) > _SHORT:
            return cls(reason)
        return cls(reason, expected, observed, sha256_of([expected, observed])[:12])

    @classmethod
    def of_texts(cls, reason: str, expected: str, observed: str) -> "Cause":
        """For texts that should be equal. A slip of form is one group, whatever the text."""
        left, right = expected.casefold(), observed.casefold()
        if left == right:
            return cls("differs only in letter case")
        if "".join(expected.split()) == "".join(observed.split()):
            return cls("differs only in white space")
        if (core := left.strip(_AROUND)) and core == right.strip(_AROUND):
            same_case = expected.strip(_AROUND) == observed.strip(_AROUND)
            return cls("differs only in punctuation" + ("" if same_case else " and letter case"))
        return cls.quoting(reason, expected, observed)

    @property
    def text(self) -> str:
        """The fullest wording, for a reader who may see the answer."""
        if self.expected is None:
            return self.reason
        if self.observed is None:
            return f"{self.reason}: {self.expected}"
        sides = (excerpt(side, _SHORT) or "(empty)" for side in (self.expected, self.observed))
        return " → ".join(sides)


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
    causes: tuple[Cause, ...] = ()
    """The groups of a failure. Without any, its violations or else its reason name them."""
    relevant: tuple[str, ...] = ()
    """The ids that a retriever should have found, if it reported passages."""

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
    turn: int | None = None
    """The turn of a conversation that it graded, if only one."""

    def __bool__(self) -> bool:
        """So that `assert all(results)` means what it seems to."""
        return self.verdict.passed

    def __post_init__(self) -> None:
        if self.kind == "judge":  # Earlier records say so by their kind alone.
            object.__setattr__(self, "by_judge", True)
