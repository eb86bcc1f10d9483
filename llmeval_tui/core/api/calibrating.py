"""Holding a judge against labels: a golden set's, or those given to a run's answers."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, TypeVar

from llmeval_tui.core.analysis.calibration import (
    LabelledPreference,
    LabelledScore,
    calibrate,
    calibrate_pairs,
    is_rated,
)
from llmeval_tui.core.api.reviewing import Review, Reviewable, golden_answer
from llmeval_tui.core.checks.calling import Evidence
from llmeval_tui.core.checks.judge import Judge
from llmeval_tui.core.importers.golden_set import GoldenAnswer, GoldenPair, GoldenSet
from llmeval_tui.core.judges.identity import judge_identity
from llmeval_tui.core.judges.pairwise import prefer
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.core.model.verdict import Verdict
from llmeval_tui.core.model.wording import quoted
from llmeval_tui.core.reports.judge_results import Calibrated
from llmeval_tui.core.run.judge_session import JudgeSession, OnProgress, Question
from llmeval_tui.core.run.planning.judge_choice import JudgeChoice as JudgeChoice
from llmeval_tui.core.run.planning.judge_choice import choose_judge, require_alike
from llmeval_tui.core.store import ratings
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.store.stored_run import StoredRun
from llmeval_tui.core.suite.suite import Suite

Row = TypeVar("Row", GoldenAnswer, GoldenPair)


class _Item(NamedTuple):
    answer: GoldenAnswer
    check: Judge
    key: TrialKey | None = None
    """The trial that gave the answer, so that the replies which its run paid for are found."""

    def question(self) -> Question[Verdict]:
        answer, key = self.answer, self.key
        prompt = replace(answer.prompt, case_id=key.case_id) if key else answer.prompt
        put = partial(self.check.rate, Evidence(prompt, answer.outcome, answer.context))
        return Question(key or (), put)


@dataclass(frozen=True)
class AnswerCalibration:
    session: JudgeSession
    items: Sequence[_Item]
    unlabelled: int = 0
    notes: tuple[str, ...] = ()

    async def go(self, on_progress: OnProgress | None = None) -> Calibrated:
        questions = [item.question() for item in self.items]
        verdicts = await self.session.answer(questions, lambda v: v.status != "error", on_progress)
        graded = list(zip((item.answer for item in self.items), verdicts, strict=True))
        check = self.items[0].check
        scores = (LabelledScore(each.id, each.label, verdict.observed) for each, verdict in graded)
        result = Calibrated(
            calibration=calibrate(scores, check.threshold, negate=check.negate),
            judge=self.session.work,
            check=check,
            answers=graded,
            unlabelled=self.unlabelled,
            notes=self.notes,
        )
        if any(item.check.rubric != check.rubric for item in self.items):
            return _noted(result, "The rubric differs by case, so reports will not quote this.")
        identity = judge_identity(self.session.judge.spec, check.criteria)
        return _kept(result, self.session, identity, [i.answer.id for i in self.items if i.key])


@dataclass(frozen=True)
class PairsCalibration:
    session: JudgeSession
    pairs: Sequence[GoldenPair]
    rubric: str | None
    unlabelled: int
    notes: tuple[str, ...] = ()

    async def go(self, on_progress: OnProgress | None = None) -> Calibrated:
        questions = [
            Question((), partial(prefer, p.prompt, p.output_a, p.output_b, self.rubric, p.context))
            for p in self.pairs
        ]
        choices = await self.session.answer(questions, lambda c: c.error is None, on_progress)
        judged = list(zip(self.pairs, choices, strict=True))
        result = Calibrated(
            calibration=calibrate_pairs(LabelledPreference(p.id, p.label, c) for p, c in judged),
            judge=self.session.work,
            pairs=judged,
            unlabelled=self.unlabelled,
            notes=self.notes,
        )
        return _kept(result, self.session, judge_identity(self.session.judge.spec, self.rubric))


def prepare_calibration(
    suite: Suite, golden: GoldenSet, choice: JudgeChoice, options: RunOptions
) -> AnswerCalibration | PairsCalibration:
    """Raises whatever is wrong with the input. Nobody is called until `go`."""
    chosen = choose_judge(suite, choice)
    session = JudgeSession(Store.default(), suite, chosen.entry, options)
    if golden.pairs:
        if choice.threshold is not None:
            raise InputError("A choice between two answers has no score. Leave out --threshold.")
        pairs, notes = _distinct(golden.pairs)
        notes, rubric = (*golden.notes, *notes), chosen.pairwise_rubric()
        return PairsCalibration(session, pairs[: options.limit], rubric, golden.unlabelled, notes)
    check = chosen.one_check()
    answers, notes = _distinct(golden.answers)
    items = [_Item(answer, _for(answer, check)) for answer in answers[: options.limit]]
    return AnswerCalibration(
        session, _with_steps(items), golden.unlabelled, (*golden.notes, *notes)
    )


def prepare_run_calibration(
    run: StoredRun, suite: Suite | None, choice: JudgeChoice, options: RunOptions
) -> AnswerCalibration:
    """Against the labels of a run's answers, by the run's own copy of the suite or by `suite`."""
    suite = suite or run.suite()
    chosen = choose_judge(suite, choice)
    labelled = list(Review(run).labelled.values())
    if not labelled:
        raise InputError(f"Run {run.id} has no labels. Open it in the app, and choose Review.")
    checks = dict(chosen.checks)
    # The cases of traces, or of another suite, have no check of their own here.
    foreign = not any(answer.exchange.case_id in checks for answer, _ in labelled)
    shared = chosen.one_check() if foreign else None
    items = []
    for answer, passes in labelled:
        golden = golden_answer(answer.exchange, passes)
        check = _for(golden, shared) if shared else checks.get(answer.exchange.case_id)
        if check and _reaches_a_judge(answer):
            items.append(_Item(golden, check, answer.trial.key))
    if not items:
        raise InputError(
            f"No labelled answer of run {run.id} reaches the judge: each failed a code check. "
            "Label some that passed them."
        )
    if not foreign:
        require_alike((check for _, check in chosen.checks), ("id", "threshold", "negate"))
    notes = []
    if left_out := len(labelled) - len(items):
        notes.append(f"Left out {counted(left_out, 'label')} on answers that no judge is shown.")
    session = JudgeSession(Store.default(), suite, chosen.entry, options)
    return AnswerCalibration(session, _with_steps(items[: options.limit]), notes=tuple(notes))


def _distinct(rows: Sequence[Row]) -> tuple[list[Row], tuple[str, ...]]:
    """A repeated row is no further evidence, yet it would narrow every interval."""
    first: dict[str, Row] = {}
    for row in rows:
        first.setdefault(repr(replace(row, id="")), row)
    repeats = len(rows) - len(first)
    note = f"Left out {counted(repeats, 'row')} equal to an earlier one."
    return list(first.values()), (note,) if repeats else ()


def _reaches_a_judge(answer: Reviewable) -> bool:
    return answer.trial.code_score in (None, 1)


def _for(answer: GoldenAnswer, check: Judge) -> Judge:
    return check.model_copy(update={"reference": answer.reference or None})


def _with_steps(items: list[_Item]) -> list[_Item]:
    for answer, check, _ in items:
        if check.trajectory and answer.steps is None:
            raise InputError(
                f"The check shows its judge the trajectory, and {quoted(answer.id)} has no "
                "`steps`. Add them, or take its label away."
            )
    return items


def _kept(
    result: Calibrated, session: JudgeSession, identity: str, label_ids: Sequence[str] = ()
) -> Calibrated:
    if result.judge.simulated:
        return _noted(result, "The judge is simulated by a script, so nothing was measured.")
    if result.judge.stopped or not is_rated(result.calibration):
        return result
    ratings.keep(session.store.database, identity, result.calibration.sentence, label_ids)
    return replace(result, stored=True)


def _noted(result: Calibrated, note: str) -> Calibrated:
    return replace(result, notes=(*result.notes, note))
