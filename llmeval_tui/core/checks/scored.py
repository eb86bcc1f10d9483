"""What checks that give a score have in common."""

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from pydantic import Field

from llmeval_tui.core.checks.base import AnswerCheck, Check
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.score import ScoreInfo, Scoring, label_key, score_beside
from llmeval_tui.core.model.verdict import CheckResult, Verdict
from llmeval_tui.core.model.wording import quoted

DECIDES = Scoring()
MEASURES = Scoring(only_measures=True)
_ROUNDING = 1e-12
"""A score that is exactly at its threshold can come out a hair below it."""

shared_info = lru_cache(maxsize=1024)(ScoreInfo)
"""A dataset has another check in every row, and they all say the same of their scores."""


class ScoredCheck(AnswerCheck):
    """A check whose `_test` or `grade` gives a verdict with a `score` and a `scoring`."""

    def score_info(self) -> ScoreInfo:
        return shared_info(id=self.id, kind=self.kind)

    @property
    def only_measures(self) -> bool:
        """It is known before it runs that no score fails it."""
        return self._scoring.only_measures and not self.score_info().tentative

    def result(self, verdict: Verdict, outcome: Outcome) -> CheckResult:
        if verdict.scoring is None:
            # What the candidate itself left unanswered is wrong. Anything else is unknown.
            wrong = verdict.status == "failed" or (outcome.answered and not outcome.complete)
            scoring = self._unanswered(wrong=wrong)
            if verdict.status == "failed":
                scoring = replace(scoring, only_measures=False)
            verdict = replace(verdict, score=0.0 if wrong else None, scoring=scoring)
        return super().result(verdict, outcome)

    def _unanswered(self, *, wrong: bool) -> Scoring:
        """The scoring where there was nothing to score."""
        return self._scoring

    @property
    def _scoring(self) -> Scoring:
        return DECIDES


class ThresholdCheck(ScoredCheck):
    threshold: float | None = Field(
        default=None,
        ge=0,
        le=1,
        description="The lowest score that passes, from 0 to 1. Without one, it only measures.",
    )

    pass_text = "the score reaches the threshold"

    @property
    def _scoring(self) -> Scoring:
        return MEASURES if self.threshold is None else DECIDES

    def _explain(self, verdict: Verdict, outcome: Outcome) -> Verdict:
        return verdict

    def _scored(self, score: float, detail: str = "", scoring: Scoring | None = None) -> Verdict:
        scoring = scoring or self._scoring
        if self.threshold is None or score + _ROUNDING >= self.threshold:
            return Verdict("passed", detail=detail, score=score, scoring=scoring)
        shown = score_beside(score, self.threshold)
        reason = f"the score of {shown} is below the threshold of {self.threshold:g}"
        return Verdict("failed", reason, detail, score=score, scoring=scoring)


def scored_checks(checks: Iterable[Check]) -> tuple[ScoreInfo, ...]:
    """One for each id. Raises InputError if the checks of an id could not share a mean."""
    by_id: dict[str, list[ScoreInfo]] = {}
    for info in dict.fromkeys(check.score_info() for check in checks):
        if info:
            by_id.setdefault(info.id, []).append(info)
    return tuple(map(_joined, by_id.values()))


def _joined(infos: list[ScoreInfo]) -> ScoreInfo:
    if len({info.scale for info in infos}) > 1:
        raise InputError(
            f"The checks with the id {quoted(infos[0].id)} differ in their scale, so their "
            "scores have no one mean. Give each scale its own id."
        )
    labels: dict[str, str] = {}
    for label in (label for info in infos for label in info.labels):
        labels.setdefault(label_key(label), label.strip())
    tentative = all(info.tentative for info in infos)
    embeds = any(info.embeds for info in infos)
    return replace(infos[0], labels=tuple(labels.values()), tentative=tentative, embeds=embeds)


class KnownLabels:
    """Spells a result's labels as the suite does. An answer that is none of them is no label."""

    def __init__(self, infos: Iterable[ScoreInfo]) -> None:
        self._by_id = {i.id: {label_key(x): x for x in i.labels} for i in infos if i.labels}

    def applied_to(self, results: list[CheckResult]) -> list[CheckResult]:
        return list(map(self._applied, results)) if self._by_id else results

    def _applied(self, result: CheckResult) -> CheckResult:
        scoring = result.verdict.scoring
        if scoring is None or scoring.expected is None:
            return result
        known = self._by_id[result.id]
        expected, given = (known.get(label_key(x or "")) for x in (scoring.expected, scoring.given))
        if (expected, given) == (scoring.expected, scoring.given):
            return result
        scoring = replace(scoring, expected=expected, given=given)
        return replace(result, verdict=replace(result.verdict, scoring=scoring))
