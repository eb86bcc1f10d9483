"""One case, asked once of one configuration, and graded."""

from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from llmeval_tui.core.model.columns import column
from llmeval_tui.core.model.outcome import Category, Outcome
from llmeval_tui.core.model.record import record
from llmeval_tui.core.model.score import ScoreMark, Scoring
from llmeval_tui.core.model.verdict import CheckResult, CheckStatus

TrialStatus: TypeAlias = Literal["passed", "failed", "error"]
"""`failed` is final, and the candidate's doing. `error` means that we could not find out."""


class TrialKey(NamedTuple):
    case_id: str
    configuration_id: str
    repeat: int = 0


@dataclass(frozen=True, slots=True)
class Reuse:
    """The measured second request for an answer, served by the store."""

    elapsed_ms: float
    exact: bool


@record
class Trial:
    key: TrialKey
    fingerprint: str
    outcome: Outcome
    checks: tuple[CheckResult, ...]
    status: TrialStatus
    eligible: bool
    """Passed on a fresh generation, with an exact reuse within the configuration's limit."""
    fresh: bool
    """Generated for this run, not taken from an earlier one."""
    error_category: Category | None = None
    reason: str = ""
    """Why the trial did not pass or is not eligible, in words that quote nothing."""
    reuse: Reuse | None = None
    judge_usd: float | None = None
    """The cost of the judge's verdicts; None if there were none or their cost is unknown."""
    judged: bool = False
    context_left_out: tuple[str, ...] = ()
    output_sha256: str | None = None
    """Of the complete answer. It outlives the text, which a JSON report may withhold."""
    steps: int | None = None
    """How many steps the trajectory has, if it is known."""

    @property
    def code_score(self) -> float | None:
        """The share of code checks that passed."""
        passes = [check.verdict.passed for check in self.checks if not check.by_judge]
        return sum(passes) / len(passes) if passes else None

    @property
    def judge_score(self) -> float | None:
        """The lowest score that a judge gave."""
        scores = (check.verdict.observed for check in self.checks if check.by_judge)
        return min((score for score in scores if score is not None), default=None)

    def row(self) -> "TrialRow":
        outcome = self.outcome
        scored = [
            (c.id, c.verdict.scoring, c.verdict.score) for c in self.checks if c.verdict.scoring
        ]
        return TrialRow(
            *self.key,
            status=self.status,
            eligible=self.eligible,
            fresh=self.fresh,
            error_category=self.error_category,
            elapsed_ms=outcome.elapsed_ms if outcome.answered else None,
            reuse_ms=self.reuse.elapsed_ms if self.reuse else None,
            tokens=outcome.usage.total_tokens if outcome.usage else None,
            cost_usd=outcome.cost_usd,
            judged=self.judged,
            judge_usd=self.judge_usd,
            judge_score=self.judge_score,
            steps=self.steps,
            checks=tuple(
                CheckMark(check.id, check.kind, check.verdict.status, len(check.verdict.violations))
                for check in self.checks
            ),
            scored=tuple([ScoreMark(name, scoring) for name, scoring, _ in scored]),
            scores=tuple([score for _, _, score in scored]),
            user_usd=outcome.simulation.cost_usd if outcome.simulation else 0,
        )


class CheckMark(NamedTuple):
    id: str
    kind: str
    status: CheckStatus
    violations: int = 0


class TrialRow(NamedTuple):
    """The narrow view of a trial that analysis and tables read, cheap at 100,000 rows."""

    case_id: str
    configuration_id: str
    repeat: int
    status: TrialStatus
    eligible: bool = False
    fresh: bool = True
    error_category: str | None = None
    elapsed_ms: float | None = None
    """Of the first run. None where it is unknown or an error cut the trial short."""
    reuse_ms: float | None = None
    tokens: int | None = None
    cost_usd: float | None = None
    """What generating the answer cost, in this run or in the one it is reused from."""
    judged: bool = False
    judge_usd: float | None = None
    judge_score: float | None = None
    steps: int | None = None
    checks: tuple[CheckMark, ...] = ()
    scored: tuple[ScoreMark, ...] = ()
    """One for each scored check of the case, whether or not it gave a score."""
    scores: tuple[float | None, ...] = ()
    """In the order of `scored`. They are kept apart because rows share their marks."""
    user_usd: float | None = 0
    """What its simulated user cost."""

    def score(self, check_id: str) -> tuple[float | None, Scoring] | None:
        """None if the case has no such check. A missing score is None within the pair."""
        for mark, score in zip(self.scored, self.scores, strict=True):
            if mark.id == check_id:
                return score, mark.scoring
        return None

    @property
    def key(self) -> TrialKey:
        return TrialKey(self.case_id, self.configuration_id, self.repeat)

    @property
    def only_measures(self) -> bool:
        """It has checks, and none of them could have failed."""
        return 0 < len(self.checks) == sum(mark.scoring.only_measures for mark in self.scored)


def nothing_graded(rows: Iterable[TrialRow]) -> bool:
    """Answers were scored, but none was passed or failed, so a pass rate would say nothing."""
    found = False
    for row in (row for row in rows if row.status != "error"):
        if not (found := row.status == "passed" and row.only_measures):
            break
    return found


class CaseRow(NamedTuple):
    """The narrow view of a case."""

    id: str
    sha256: str
    """Of the case's prompt as `defaults` leaves it, and its checks."""
    complexity: str = "simple"
    tags: tuple[str, ...] = ()
    critical: bool = False
    place: int = 0
    """Its index among the run's cases before any sharding, by which shards are merged."""
    group: str = ""
    identities: tuple[str, ...] = ()
    """Digests of its own data and its checks. Runs from before there were any have none."""
    content: str = ""
    """A digest that only its exact copies share."""

    def is_same_case(self, other: "CaseRow") -> bool:
        """Only then are the two paired."""
        return self.sha256 == other.sha256 or not set(self.identities).isdisjoint(other.identities)

    @property
    def unit(self) -> Hashable:
        """What it has in common with the cases that count as one with it, or None."""
        return ("group", self.group) if self.group else self.content or None


def shared_units(cases: Sequence[CaseRow]) -> dict[str, Hashable]:
    """By id, the unit of each case that shares it with another."""
    if not (any(column(cases, "group")) or any(column(cases, "content"))):
        return {}
    sizes = Counter(case.unit for case in cases if case.group or case.content)
    shared = {unit for unit, size in sizes.items() if size > 1}
    return {case.id: case.unit for case in cases if case.unit in shared} if shared else {}
