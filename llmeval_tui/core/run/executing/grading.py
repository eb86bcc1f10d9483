"""The second half of a trial: code checks, then the user's functions, then judges."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from llmeval_tui.core.checks.base import TEXT_UNKNOWN, Check, Stage
from llmeval_tui.core.checks.calling import CallingCheck, Evidence
from llmeval_tui.core.checks.scored import KnownLabels
from llmeval_tui.core.files.disk import write_atomically
from llmeval_tui.core.model.outcome import Failure, Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.trial import Reuse, Trial
from llmeval_tui.core.model.usage import total_of
from llmeval_tui.core.model.verdict import PASSED, CheckResult, Verdict
from llmeval_tui.core.providers.base import CallError
from llmeval_tui.core.run.executing.journal import Journal
from llmeval_tui.core.run.executing.status import ineligibility, trial_result
from llmeval_tui.core.run.grading_calls import CheckServices, GradingModels
from llmeval_tui.core.run.planning.plan import Planned
from llmeval_tui.core.store.records import Answer
from llmeval_tui.core.suite.prompts import reference_context
from llmeval_tui.core.targets.workspaces import as_it_was_left

_SKIPPED = Verdict.not_evaluated("a judge is asked only once every code check has passed")
_RECORDED_FAIL = Verdict("failed", "the transcript records a failure")
_REDACTED = Verdict.not_evaluated("the answer held a key, which was not stored")
_NO_WORKSPACE = "the workspace could not be made as the trial left it"
_KEY_WITHHELD = "The answer holds a key, so it is not quoted."
_CODE_CHECKS_AT_ONCE = 8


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
            check.stage != "pure" for check in self.planned.case.checks
        )


class Grader:
    def __init__(self, models: GradingModels, journal: Journal) -> None:
        self._job = job = models.job
        self._models = models
        self._journal = journal
        self._labels = KnownLabels(models.run.info.scored_checks if models.run else ())
        self._code_slots = asyncio.Semaphore(
            job.suite.settings.run.concurrency or _CODE_CHECKS_AT_ONCE
        )

    def evaluate(self, grading: Grading) -> None:
        """Apply the checks that call no one."""
        outcome, case = grading.answer.outcome, grading.planned.case
        if self._job.options.update_golden and outcome.complete:
            case = replace(case, checks=tuple(self._updated(c, outcome) for c in case.checks))
            # Or this run, as a baseline, would pair with none that reads the new files.
            self._journal.revise_case(case)
        grading.verdicts = [
            check.evaluate(_with_turns(grading) if check.reads_user else outcome)
            for check in case.checks
        ]

    async def call_out(self, grading: Grading) -> None:
        """Apply the user's functions, and then the judges if everything else has passed."""
        checks, outcome = grading.planned.case.checks, grading.answer.outcome
        if any(check.stage == "code" for check in checks):
            async with self._code_slots:
                await self._code_stage(grading)
        graded = zip(checks, grading.verdicts, strict=True)
        passed = all(verdict.passed for check, verdict in graded if check.stage != "judge")
        await self._stage("judge", grading, ready=passed and outcome.recorded_pass is not False)

    async def _code_stage(self, grading: Grading) -> None:
        case, changes = grading.planned.case, grading.answer.outcome.changes
        if not (workspace := grading.prompt.workspace):
            return await self._stage("code", grading, ready=True)
        try:
            async with as_it_was_left(workspace, changes, self._job.suite.directory) as folder:
                await self._stage("code", grading, ready=True, folder=str(folder))
        except CallError as error:
            for index, check in enumerate(case.checks):
                if check.stage == "code":
                    grading.verdicts[index] = Verdict.error(_NO_WORKSPACE, str(error))

    async def _stage(
        self, stage: Stage, grading: Grading, *, ready: bool, folder: str | None = None
    ) -> None:
        planned = grading.planned
        _, configuration_id, repeat = planned.key
        prompt = replace(
            grading.prompt, configuration_id=configuration_id, repeat=repeat, folder=folder
        )
        evidence = Evidence(prompt, grading.answer.outcome, reference_context(planned.case))
        async with self._models.callers.code.session(folder=folder) as session:
            for index, check in enumerate(planned.case.checks):
                if check.stage != stage or not isinstance(check, CallingCheck):
                    continue
                so_far = check.in_turn(evidence.outcome)
                seen = (
                    evidence if isinstance(so_far, Verdict) else replace(evidence, outcome=so_far)
                )
                services = CheckServices(self._models, planned.key, seen, session)
                verdict = (
                    await check.evaluate_with(evidence, services)
                    if ready or not check.waits
                    else _SKIPPED
                )
                if verdict.status != "error":
                    services.keep()
                grading.verdicts[index] = verdict
                grading.judge_costs += services.costs
                grading.fatal = services.fatal or grading.fatal

    def trial(self, grading: Grading) -> Trial:
        planned, answer, outcome = grading.planned, grading.answer, grading.answer.outcome
        verdicts = grading.verdicts
        if answer.redacted:
            verdicts = [_REDACTED if verdict == TEXT_UNKNOWN else verdict for verdict in verdicts]
        checks = [
            check.result(verdict, outcome)
            for check, verdict in zip(planned.case.checks, verdicts, strict=True)
        ]
        checks = self._labels.applied_to(checks)
        if outcome.recorded_pass is not None:
            verdict = PASSED if outcome.recorded_pass else _RECORDED_FAIL
            checks.append(CheckResult("outcome", "outcome", verdict))
        if self._job.keys.scrub(replies := outcome.all_replies) != replies:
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

    def _updated(self, check: Check, outcome: Outcome) -> Check:
        path = check.needs().approved_file
        if path is None or isinstance(so_far := check.in_turn(outcome), Verdict):
            return check
        if isinstance(seen := check.seen(so_far), Verdict):
            return check
        text = self._job.keys.scrub(seen.text)
        if (updated := check.approving(text)) is check:
            return check
        _write_golden(self._job.suite.directory / path, text)
        return updated


def _with_turns(grading: Grading) -> Outcome:
    # Without the context and the configuration's template, which the user did not say.
    said = grading.prompt.input if grading.answer.prompt else grading.planned.case.input
    return grading.answer.outcome.with_turns(said, grading.prompt.messages)


def _write_golden(path: Path, text: str) -> None:
    with suppress(OSError):  # Writing the file then says what is wrong.
        path.parent.mkdir(parents=True, exist_ok=True)
    with write_atomically(path) as file:
        file.write(text)


def _without_detail(check: CheckResult) -> CheckResult:
    if not (check.verdict.detail or check.verdict.causes):
        return check
    return replace(check, verdict=replace(check.verdict, detail=_KEY_WITHHELD, causes=()))
