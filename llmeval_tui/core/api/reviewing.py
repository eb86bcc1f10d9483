"""Labelling a run's answers, and holding its judge against the labels."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import chain
from pathlib import Path
from zlib import crc32

from llmeval_tui.core.analysis.calibration import Calibration, LabelledScore, calibrate, is_rated
from llmeval_tui.core.checks.judge import Judge
from llmeval_tui.core.importers.golden_set import GoldenAnswer, write_golden_set
from llmeval_tui.core.judges.identity import judge_identity
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.text import utf8
from llmeval_tui.core.model.trial import Trial, TrialKey, TrialRow
from llmeval_tui.core.model.verdict import Verdict
from llmeval_tui.core.model.wording import quoted, suggest
from llmeval_tui.core.store.labels import Exchange, Labels, labelled_suites
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.store.stored_run import StoredRun
from llmeval_tui.core.suite.prompts import reference_context

_ANSWERED = {None, Category.JUDGE_FAILED, Category.CHECK_FAILED, Category.NOT_EVALUATED}


@dataclass(frozen=True)
class Reviewable:
    """A complete answer, with what its judges made of it."""

    trial: Trial
    prompt: Prompt
    exchange: Exchange
    judged: tuple[tuple[Judge, Verdict], ...]

    @cached_property
    def id(self) -> str:
        """Trials that gave one answer to one prompt share it, and so share a label."""
        return self.exchange.id


@dataclass(frozen=True, slots=True)
class CheckAgreement:
    check: Judge
    """It stands for all with its id, judge and threshold."""
    calibration: Calibration
    simulated: bool
    identity: str | None
    """None where the rubric differs from case to case."""


class Review:
    """Making one reads the whole of the run's narrow table."""

    def __init__(self, run: StoredRun) -> None:
        self.run = run
        self.info = run.info
        self._store = Store.default()
        self._labels = Labels(self._store.database, self.info.suite_id)
        rows = [row for row in run.rows() if row.error_category in _ANSWERED]
        self.keys = [row.key for row in sorted(rows, key=_place)]
        """Shuffled, so that the first few are a fair sample. Those that were judged come first."""
        self.labelled = {answer.id: (answer, passes) for answer, passes in self._find_labelled()}

    def answer(self, key: TrialKey) -> Reviewable | None:
        """None where the run does not hold the prompt or the answer."""
        trial, prompt, case = self.run.trial(key), self.run.prompt(key), self.run.case(key.case_id)
        if not (trial and prompt and trial.outcome.complete) or trial.outcome.text_unknown:
            return None
        verdicts = {result.id: result.verdict for result in trial.checks}
        checks = [check for check in (case.checks if case else ()) if isinstance(check, Judge)]
        exchange = Exchange(
            case_id=key.case_id,
            input=prompt.input,
            instructions=prompt.instructions,
            messages=prompt.messages,
            output=trial.outcome.text,
            steps=None if trial.outcome.steps_incomplete else trial.outcome.steps,
            context=reference_context(case) if case else "",
            reference=next((check.reference for check in checks if check.reference), ""),
        )
        judged = tuple((check, verdicts[check.id]) for check in checks)
        return Reviewable(trial, prompt, exchange, judged)

    def next_unlabelled(self, start: int) -> int | None:
        """The index in `keys` of the first answer without a label, going round from `start`."""
        for index in chain(range(start, len(self.keys)), range(start)):
            answer = self.answer(self.keys[index])
            if answer is None or answer.id not in self.labelled:
                return index
        return None

    def label_of(self, answer: Reviewable) -> bool | None:
        return self.labelled[answer.id][1] if answer.id in self.labelled else None

    def label(self, answer: Reviewable, passes: bool | None) -> None:
        """None takes the label away."""
        if passes is None:
            self._labels.clear(answer.exchange)
            self.labelled.pop(answer.id, None)
        else:
            self._labels.give(answer.exchange, passes)
            self.labelled[answer.id] = answer, passes

    def agreements(self) -> list[CheckAgreement]:
        """By the verdicts that the run holds, so nobody is called."""
        groups: defaultdict[object, list[tuple[Judge, LabelledScore]]] = defaultdict(list)
        for answer, passes in self.labelled.values():
            for check, verdict in answer.judged:
                if verdict.status != "not_evaluated":
                    group = groups[check.id, check.judge, check.threshold, check.negate]
                    group.append((check, LabelledScore(answer.id, passes, verdict.observed)))
        return [self._agreement(group) for group in groups.values()]

    def keep(self, agreements: list[CheckAgreement]) -> None:
        """Store a rating for reports to quote. Among several checks, a label speaks for no one."""
        if len(agreements) == 1:
            [only] = agreements
            measured = not only.simulated and is_rated(only.calibration)
            if only.identity and measured:
                self._store.set_calibration(only.identity, only.calibration.sentence)

    def export(self, path: Path) -> int:
        """Write this run's labels as a golden set. Returns how many there are."""
        return _export(path, ((each.exchange, passes) for each, passes in self.labelled.values()))

    def _find_labelled(self) -> Iterator[tuple[Reviewable, bool]]:
        stored = self._labels.all()
        cases = {exchange.case_id for exchange, _ in stored}
        labels = {exchange.id: passes for exchange, passes in stored}
        for key in self.keys:
            answer = self.answer(key) if key.case_id in cases else None
            if answer and answer.id in labels:
                yield answer, labels.pop(answer.id)

    def _agreement(self, group: list[tuple[Judge, LabelledScore]]) -> CheckAgreement:
        check = group[0][0]
        assert self.run.settings  # Or it would have no checks.
        [spec] = [judge.spec for judge in self.run.settings.judges if judge.id == check.judge]
        one_rubric = all(other.rubric == check.rubric for other, _ in group)
        return CheckAgreement(
            check,
            calibrate((score for _, score in group), check.threshold, negate=check.negate),
            simulated=spec.kind.answers == "script",
            identity=judge_identity(spec, check.criteria) if one_rubric else None,
        )


def export_labels(suite_id: str, path: Path) -> int:
    """Write all of a suite's labels, those from deleted runs too. Returns how many there are."""
    database = Store.default().database
    if suite_id not in (known := labelled_suites(database)):
        hint = suggest(suite_id, known, "suites with labels")
        raise InputError(f"No answer of a suite {quoted(suite_id)} is labelled. {hint}")
    return _export(path, Labels(database, suite_id).all())


def golden_answer(exchange: Exchange, passes: bool) -> GoldenAnswer:
    shown = {f.name: getattr(exchange, f.name) for f in fields(exchange) if f.name != "case_id"}
    return GoldenAnswer(id=exchange.id, label=passes, **shown)


def _export(path: Path, labels: Iterable[tuple[Exchange, bool]]) -> int:
    answers = [golden_answer(exchange, passes) for exchange, passes in labels]
    write_golden_set(path, answers)
    return len(answers)


def _place(row: TrialRow) -> tuple[bool, int]:
    judged = any(mark.kind == "judge" and mark.status != "not_evaluated" for mark in row.checks)
    return not judged, crc32(utf8(repr(row.key)))
