"""What the store keeps, and the JSON that each thing is kept as."""

import json
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import lru_cache
from sys import intern
from typing import Any

from llmeval_tui.core.model.codec import Codec, from_json, to_json
from llmeval_tui.core.model.exchange import Exchange
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.record import record
from llmeval_tui.core.model.run import RunInfo, RunTable
from llmeval_tui.core.model.score import ScoreMark
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.trial import CaseRow, CheckMark, Reuse, Trial, TrialKey, TrialRow


@record
class Answer:
    """An outcome as it is stored, before it is graded, so that paid work outlives any crash."""

    key: TrialKey
    fingerprint: str
    outcome: Outcome
    generated_at: float
    fresh: bool = True
    reusable: bool = False
    """A later run with `--reuse` may take it."""
    redacted: bool = False
    """A key was taken out of its text, which therefore cannot be graded."""
    reuse: Reuse | None = None
    """The measurement of the run that it is rescored from."""
    prompt: Prompt | None = None
    """What a trace was asked. Other prompts are built again from the run's suite."""
    follow_ups: tuple[tuple[int, str], ...] = ()
    """How released stores hold a transcript's later turns: the steps before each, and its text."""
    source: str | None = None
    """Which trace it is, and where that was read."""
    tools: tuple[Json, ...] = ()
    """The definitions of those that a trace's model was offered."""

    def __post_init__(self) -> None:
        if self.follow_ups and self.prompt and not self.outcome.conversation:
            said = (0, self.prompt.input), *self.follow_ups
            turns = tuple(Exchange(user=text, first_step=steps) for steps, text in said)
            object.__setattr__(self, "outcome", replace(self.outcome, conversation=turns))


ANSWERS: Codec[Answer] = Codec(Answer)
INFOS: Codec[RunInfo] = Codec(RunInfo)
OPTIONS: Codec[RunOptions] = Codec(RunOptions)
OUTCOMES: Codec[Outcome] = Codec(Outcome)
TABLES: Codec[RunTable] = Codec(RunTable)
_SCORE_MARKS: Codec[tuple[ScoreMark, ...]] = Codec(tuple[ScoreMark, ...])
_TRIALS: Codec[Trial] = Codec(Trial)


def trial_body(trial: Trial) -> str:
    """A trial without its outcome, which is already stored as its answer."""
    return _TRIALS.dumps(trial, exclude={"outcome"})


def read_trial(trial_body: str, answer_body: str) -> Trial:
    outcome = from_json(answer_body)["outcome"]
    return _TRIALS.from_data({**from_json(trial_body), "outcome": outcome})


def write_row(row: TrialRow, scrub: Callable[[str], str]) -> tuple[object, ...]:
    *figures, checks, scored, scores, user_usd = row
    lists = (scrub(_write_score_marks(scored)), to_json(scores)) if scored else ("[]", "[]")
    return *figures, write_list(checks), *lists, user_usd


def read_marks(checks: str, scored: str) -> tuple[tuple[CheckMark, ...], tuple[ScoreMark, ...]]:
    return _read_marks(checks), _read_score_marks(scored)


CASE_COLUMNS = (
    "id",
    "sha256",
    "complexity",
    "tags",
    "critical",
    "group_name",
    "identities",
    "content",
)


def write_case_row(row: CaseRow, scrub: Callable[[str], str]) -> tuple[object, ...]:
    labels = write_list(row.tags), row.critical, row.group and scrub(row.group)
    return row.id, row.sha256, row.complexity, *labels, " ".join(row.identities), row.content


# A run has few distinct lists of marks or tags, so its rows share them.
@lru_cache(maxsize=4096)
def write_list(items: tuple[Any, ...]) -> str:
    return json.dumps(items, separators=(",", ":"))


@lru_cache(maxsize=4096)
def _read_marks(text: str) -> tuple[CheckMark, ...]:
    return tuple(CheckMark(*mark) for mark in json.loads(text))


@lru_cache(maxsize=4096)
def _write_score_marks(marks: tuple[ScoreMark, ...]) -> str:
    return _SCORE_MARKS.dumps(marks)


@lru_cache(maxsize=4096)
def _read_score_marks(text: str) -> tuple[ScoreMark, ...]:
    # Labels and fields make many combinations of few marks, so each mark is shared too.
    return () if text == "[]" else tuple(map(_shared, _SCORE_MARKS.loads(text)))


@lru_cache(maxsize=16_384)
def _shared(mark: ScoreMark) -> ScoreMark:
    return mark


# Single scores recur more often than their lists do, so each is shared too.
_SCORES = json.JSONDecoder(parse_float=lru_cache(maxsize=4096)(float))


@lru_cache(maxsize=4096)
def _read_scores(text: str) -> tuple[float | None, ...]:
    return tuple(_SCORES.decode(text))


@lru_cache(maxsize=4096)
def _read_tags(text: str) -> tuple[str, ...]:
    return tuple(json.loads(text))


@lru_cache(maxsize=4096)
def _read_identities(text: str) -> tuple[str, ...]:
    return tuple(text.split())


READERS: Mapping[str, Callable[[Any], object]] = {
    # So that a case and its trials share one id, instead of each holding a copy.
    **dict.fromkeys(("id", "case_id"), intern),
    **dict.fromkeys(("eligible", "fresh", "judged", "critical"), bool),
    "checks": _read_marks,
    "scored": _read_score_marks,
    "scores": _read_scores,
    "tags": _read_tags,
    "identities": _read_identities,
}
"""By field of a `TrialRow` or a `CaseRow`, where it is not the column as it stands."""
