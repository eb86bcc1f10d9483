"""Labelling a run's answers, and holding its judge against the labels."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import chain
from pathlib import Path

from llmeval_tui.core.analysis.calibration import Calibration, LabelledScore, calibrate, is_rated
from llmeval_tui.core.analysis.judge_error import Correction, correct, rests_on_a_judge
from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.checks.judge import Judge
from llmeval_tui.core.importers.golden_set import GoldenAnswer, write_golden_set
from llmeval_tui.core.judges.identity import judge_identity
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.exchange import last_prompt
from llmeval_tui.core.model.labels import TrialLabel
from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.run import RunTable
from llmeval_tui.core.model.text import sha256_of, utf8
from llmeval_tui.core.model.trial import Trial, TrialKey, TrialRow
from llmeval_tui.core.model.verdict import Verdict
from llmeval_tui.core.model.wording import quoted, suggest
from llmeval_tui.core.store import ratings
from llmeval_tui.core.store.labels import Exchange, Label, Labels, labelled_suites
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


@dataclass(frozen=True, slots=True)
class Sample:
    """The judged answers from the start of the shuffled order, up to the first without a label.

    Labels beyond a gap are left out, because a person skips an answer for what it says.
    """

    labels: tuple[TrialLabel, ...]
    """Also those that were not asked for in this order, which speak for their own trials alone."""
    gap: int | None
    """The index of a skipped answer that keeps later labels out."""


class Review:
    """Making one reads the whole of the run's narrow table."""

    def __init__(self, run: StoredRun, table: RunTable | None = None) -> None:
        self.run = run
        self._table = table or run.table()
        self.info = self._table.info
        self._store = Store.default()
        self._labels = Labels(self._store.database, self.info.suite_id)
        self._judges = [judge.identity for judge in self.info.judges]
        # An edit to the suite may be fitted to the labels so far, so it starts a new sample.
        self._shuffle = sha256_of([self.info.suite_sha256, self._judges])
        rows = [row for row in self._table.rows if row.error_category in _ANSWERED]
        self._judged = sum(map(rests_on_a_judge, rows))
        self.keys = [row.key for row in sorted(rows, key=self._place)]
        """Shuffled, so that the first few are a fair sample. Those that were judged come first."""
        self._stored = {label.exchange.id: label for label in self._labels.all()}
        self._answer_ids: dict[TrialKey, str] = {}
        """For every trial of the cases that have had a label."""
        self.labelled: dict[str, tuple[Reviewable, bool]] = {}
        self._find_labelled({label.exchange.case_id for label in self._stored.values()})

    def answer(self, key: TrialKey) -> Reviewable | None:
        """None where the run does not hold the prompt or the answer."""
        trial, prompt, case = self.run.trial(key), self.run.prompt(key), self.run.case(key.case_id)
        if not (trial and prompt and trial.outcome.complete) or trial.outcome.text_unknown:
            return None
        verdicts = {result.id: result.verdict for result in trial.checks}
        checks = [check for check in (case.checks if case else ()) if isinstance(check, Judge)]
        last = last_prompt(prompt, trial.outcome.conversation)
        exchange = Exchange(
            case_id=key.case_id,
            input=last.input,
            instructions=prompt.instructions,
            messages=last.messages,
            attachments=last.attachments,
            output=trial.outcome.text,
            steps=None if trial.outcome.steps_incomplete else trial.outcome.steps,
            file_changes=trial.outcome.changes,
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
        before = self._stored.pop(answer.id, None)
        if before and before.passes != passes:
            ratings.withdraw(self._store.database, answer.id, self._judges)
        if passes is None:
            self._labels.clear(answer.exchange)
            self.labelled.pop(answer.id, None)
            return
        label = Label(answer.exchange, passes, before.shuffle if before else self._shuffle)
        self._labels.give(label)
        self._stored[answer.id] = label
        self.labelled[answer.id] = answer, passes
        self._find_labelled({answer.exchange.case_id})

    def sample(self) -> Sample:
        labels: list[TrialLabel] = []
        gap: int | None = None
        beyond = False
        sampled: set[str] = set()
        for index, key in enumerate(self.keys[: self._judged]):
            label = self._stored.get(answer_id := self._answer_ids.get(key, ""))
            if label is None:
                gap = index if gap is None else gap
            elif label.shuffle != self._shuffle:
                labels.append(TrialLabel(*key, label.passes, sampled=False))
            elif gap is None:
                labels.append(TrialLabel(*key, label.passes, sampled=True))
                sampled.add(answer_id)
            else:
                beyond = beyond or answer_id not in sampled
        return Sample(tuple(labels), gap if beyond else None)

    def corrections(self, sample: Sample) -> dict[str, Correction]:
        """By configuration, for those that have an answer in the sample."""
        found = {side.configuration_id: correct(side, sample.labels) for side in self._sides}
        return {name: correction for name, correction in found.items() if correction}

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
                sentence = only.calibration.sentence
                ratings.keep(self._store.database, only.identity, sentence, self.labelled)

    def export(self, path: Path) -> int:
        """Write this run's labels as a golden set. Returns how many there are."""
        return _export(path, ((each.exchange, passes) for each, passes in self.labelled.values()))

    @cached_property
    def _sides(self) -> list[ConfigurationResults]:
        return ConfigurationResults.each(self._table)

    def _place(self, row: TrialRow) -> tuple[bool, bytes]:
        digest = hashlib.sha256(utf8(f"{self._shuffle}{tuple(row.key)}")).digest()
        return not rests_on_a_judge(row), digest

    def _find_labelled(self, case_ids: Collection[str]) -> None:
        for key in self.keys:
            if key.case_id in case_ids and (answer := self.answer(key)):
                self._answer_ids[key] = answer.id
                if label := self._stored.get(answer.id):
                    self.labelled.setdefault(answer.id, (answer, label.passes))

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
    return _export(path, (label[:2] for label in Labels(database, suite_id).all()))


def golden_answer(exchange: Exchange, passes: bool) -> GoldenAnswer:
    shown = {f.name: getattr(exchange, f.name) for f in fields(exchange) if f.name != "case_id"}
    return GoldenAnswer(id=exchange.id, label=passes, **shown)


def _export(path: Path, labels: Iterable[tuple[Exchange, bool]]) -> int:
    answers = [golden_answer(exchange, passes) for exchange, passes in labels]
    write_golden_set(path, answers)
    return len(answers)
