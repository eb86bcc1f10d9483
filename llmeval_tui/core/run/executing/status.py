"""The rules by which an answer and its verdicts make a trial that passed, failed or errored."""

from collections.abc import Sequence
from typing import NamedTuple

from llmeval_tui.core.model.outcome import Category, Outcome
from llmeval_tui.core.model.trial import Reuse, TrialStatus
from llmeval_tui.core.model.verdict import CheckResult
from llmeval_tui.core.suite.schema import Configuration

_WHAT_HAPPENED = {
    Category.INCOMPLETE: "the answer was cut off",
    Category.REFUSED: "the model refused to answer",
    Category.MALFORMED: "the model wrote a tool call or an output that cannot be read",
    Category.STEP_LIMIT: "the agent reached the step cap without answering",
    Category.DEADLINE_EXCEEDED: "no answer came in time",
    Category.CANCELED: "the call was canceled",
    Category.BUDGET_EXCEEDED: "a limit on cost or tokens stopped the call",
    Category.INITIALIZATION_FAILED: "the configuration could not start",
    Category.RATE_LIMITED: "the provider kept refusing for its rate limit",
    Category.QUOTA_EXHAUSTED: "the provider's quota is spent",
    Category.CONTEXT_OVERFLOW: "the prompt does not fit the model's context",
    Category.NOT_RECORDED: "no stored answer matches this request",
    Category.USER_FAILED: "the simulated user failed",
}


class TrialResult(NamedTuple):
    status: TrialStatus
    category: Category | None = None
    reason: str = ""


def trial_result(outcome: Outcome, checks: Sequence[CheckResult], limit_ms: float) -> TrialResult:
    """What is known to be wrong decides before what could not be found out."""
    category = outcome.failure.category if outcome.failure else None
    for check in checks:
        if check.verdict.status == "failed":
            return TrialResult("failed", category, f"{check.id}: {check.verdict.reason}")
    if category:
        reason = _WHAT_HAPPENED.get(category, "the call failed")
        return TrialResult("failed" if category.final else "error", category, reason)
    if limit_ms and (outcome.elapsed_ms or 0) > limit_ms:
        reason = f"took {outcome.elapsed_ms:,.0f} ms, more than max_first_run_ms ({limit_ms:g})"
        return TrialResult("failed", reason=reason)
    if undecided := [check for check in checks if not check.verdict.passed]:
        # A judge that waits on a broken code check is not the cause.
        check = min(undecided, key=lambda check: check.by_judge)
        return TrialResult("error", _category(check), f"{check.id}: {check.verdict.reason}")
    if limit_ms and outcome.elapsed_ms is None:
        reason = "max_first_run_ms is set, but the answer's time is unknown"
        return TrialResult("error", Category.NOT_EVALUATED, reason)
    return TrialResult("passed")


def ineligibility(fresh: bool, reuse: Reuse | None, configuration: Configuration) -> str:
    """Why a trial that passed cannot count toward the selection; empty if it can."""
    if not fresh:
        return "reused from an earlier run, so it is no fresh baseline"
    if reuse is None or not reuse.exact:
        return "the store did not give the same answer back"
    if 0 < configuration.max_reuse_ms < reuse.elapsed_ms:
        limit = configuration.max_reuse_ms
        return f"its reuse took {reuse.elapsed_ms:.3g} ms, more than max_reuse_ms ({limit:g})"
    return ""


def _category(check: CheckResult) -> Category:
    if check.verdict.status == "not_evaluated":
        return Category.NOT_EVALUATED
    return Category.JUDGE_FAILED if check.by_judge else Category.CHECK_FAILED
