"""The second half of a trial: code checks, then the user's functions, then judges."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from llmeval_tui.core.checks.base import TEXT_UNKNOWN
from llmeval_tui.core.checks.golden import Golden
from llmeval_tui.core.checks.judge import Judge
from llmeval_tui.core.checks.kinds import AnyCheck
from llmeval_tui.core.checks.python import Python
from llmeval_tui.core.files.disk import write_atomically
from llmeval_tui.core.judges import rubric
from llmeval_tui.core.model.outcome import Failure, Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.trial import Reuse, Trial
from llmeval_tui.core.model.usage import total_of
from llmeval_tui.core.model.verdict import PASSED, CheckResult, Verdict
from llmeval_tui.core.run.callers import Callers
from llmeval_tui.core.run.executing.journal import Journal
from llmeval_tui.core.run.executing.status import ineligibility, trial_result
from llmeval_tui.core.run.job import Job
from llmeval_tui.core.run.judging import JudgeCalls, JudgeReplies
from llmeval_tui.core.run.planning.plan import Planned
from llmeval_tui.core.store.records import Answer
from llmeval_tui.core.suite.prompts import reference_context
from llmeval_tui.core.targets.python_check import run_python_check

_JUDGE_SKIPPED = Verdict.not_evaluated("a judge is asked only once every code check has passed")
_RECORDED_FAIL = Verdict("failed", "the transcript records a failure")
_REDACTED = Verdict.not_evaluated("the answer held a key, which was not stored")
_KEY_WITHHELD = "The answer holds a key, so it is not quoted."
_PYTHON_CHECKS_AT_ONCE = 8


@dataclass(slots=True)
class Grading:
    """A trial whose answer is stored, on its way to a verdict."""

    planned: Planned
    prompt: Prompt
    answer: Answer
    reuse: Reuse | None
    verdicts: list[Verdict] = field(default_factory=list)
    """One for each of the case's checks."""
    judge_costs: list[float | None] = field(default_factory=list)
    fatal: Failure | None = None
    """Why no further trial could be judged either."""

    @property
    def needs_calls(self) -> bool:
        return self.answer.outcome.complete and any(
            isinstance(check, Judge | Python) for check in self.planned.case.checks
        )


class Grader:
    def __init__(self, job: Job, callers: Callers, replies: JudgeReplies, journal: Journal) -> None:
        self._job = job
        self._callers = callers
        self._replies = replies
        self._journal = journal
        self._python_slots = asyncio.Semaphore(
            job.suite.settings.run.concurrency or _PYTHON_CHECKS_AT_ONCE
        )

    def evaluate(self, grading: Grading) -> None:
        """Apply the checks that call no one."""
        outcome, case = grading.answer.outcome, grading.planned.case
        if self._job.options.update_golden and outcome.complete:
            case = replace(case, checks=tuple(self._updated(c, outcome) for c in case.checks))
            # Or this run, as a baseline, would pair with none that reads the new files.
            self._journal.revise_case(case)
        grading.verdicts = [check.evaluate(outcome) for check in case.checks]

    async def call_out(self, grading: Grading) -> None:
        """Apply the user's functions, and then the judges if everything else has passed."""
        checks, verdicts = grading.planned.case.checks, grading.verdicts
        functions = {i: check for i, check in enumerate(checks) if isinstance(check, Python)}
        judges = {i: check for i, check in enumerate(checks) if isinstance(check, Judge)}
        if functions:
            async with self._python_slots, self._callers.code.session() as session:
                for index, function in functions.items():
                    verdict = await run_python_check(
                        function.entry, grading.prompt, grading.answer.outcome, session
                    )
                    verdicts[index] = function.conclude(verdict)
        ready = grading.answer.outcome.recorded_pass is not False and all(
            verdict.passed for index, verdict in enumerate(verdicts) if index not in judges
        )
        for index, judge in judges.items():
            verdicts[index] = await self._judged(judge, grading) if ready else _JUDGE_SKIPPED

    def trial(self, grading: Grading) -> Trial:
        planned, answer, outcome = grading.planned, grading.answer, grading.answer.outcome
        verdicts = grading.verdicts
        if answer.redacted:
            verdicts = [_REDACTED if verdict == TEXT_UNKNOWN else verdict for verdict in verdicts]
        checks = [
            CheckResult(check.id, check.kind, verdict)
            for check, verdict in zip(planned.case.checks, verdicts, strict=True)
        ]
        if outcome.recorded_pass is not None:
            verdict = PASSED if outcome.recorded_pass else _RECORDED_FAIL
            checks.append(CheckResult("outcome", "outcome", verdict))
        if self._job.keys.scrub(outcome.text) != outcome.text:
            # A detail may quote part of the key, which scrubbing would not recognise.
            checks = [_without_detail(check) for check in checks]
        status, category, reason = trial_result(
            outcome, checks, planned.configuration.max_first_run_ms
        )
        reason = reason or ineligibility(answer.fresh, grading.reuse, planned.configuration)
        return Trial(
            key=planned.key,
            fingerprint=answer.fingerprint,
            outcome=outcome,
            checks=tuple(checks),
            status=status,
            eligible=not reason,
            fresh=answer.fresh,
            error_category=category,
            reason=reason,
            reuse=grading.reuse,
            judge_usd=total_of(grading.judge_costs),
            judged=bool(grading.judge_costs),
            context_left_out=grading.prompt.context_left_out,
            output_sha256=(
                outcome.output_sha256 if outcome.complete and not outcome.text_unknown else None
            ),
            steps=None if outcome.steps is None else len(outcome.steps),
        )

    async def _judged(self, check: Judge, grading: Grading) -> Verdict:
        calls = JudgeCalls(self._callers.judges[check.judge], grading.planned.key, self._replies)
        outcome = grading.answer.outcome
        shown = replace(outcome, text=self._job.keys.scrub(outcome.text))
        context = reference_context(grading.planned.case)
        verdict = await rubric.grade(check, grading.prompt, shown, context, calls.ask)
        grading.judge_costs += [reply.cost_usd for _, reply in calls.replies if reply.answered]
        if fatal := calls.fatal:
            grading.fatal = replace(fatal, message=f'Judge "{check.judge}": {fatal.message}')
        if verdict.status != "error" and calls.judge.reusable:
            self._journal.save_judge_replies(calls.replies)
        return check.conclude(verdict)

    def _updated(self, check: AnyCheck, outcome: Outcome) -> AnyCheck:
        if not isinstance(check, Golden) or check.negate or check.expected == outcome.text:
            return check
        text = self._job.keys.scrub(outcome.text)
        _write_golden(self._job.suite.directory / check.path, text)
        return check.model_copy(update={"expected": text})


def _write_golden(path: Path, text: str) -> None:
    with suppress(OSError):  # Writing the file then says what is wrong.
        path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as file:
        file.write(text)


def _without_detail(check: CheckResult) -> CheckResult:
    if not check.verdict.detail:
        return check
    return replace(check, verdict=replace(check.verdict, detail=_KEY_WITHHELD))
