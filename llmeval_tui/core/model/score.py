"""What is known of scores besides their values, which run from 0 to 1, and higher is better."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize

BINS = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class Scoring:
    """Every verdict of a scored check has one, even if its score is missing.

    It is safe to publish: labels and fields are the suite's own names, as tags are.
    """

    only_measures: bool = False
    """The check has no threshold, so its pass says only that there is a score."""
    expected: str | None = None
    """The right label."""
    given: str | None = None
    """The label that the answer is. None if it is no label, or if there is no answer."""
    right_fields: tuple[str, ...] = ()
    wrong_fields: tuple[str, ...] = ()


class ScoreMark(NamedTuple):
    """The part of a score that many trials have in common, so that their rows can share it."""

    id: str
    scoring: Scoring


@dataclass(frozen=True, slots=True, kw_only=True)
class ScoreInfo:
    """The scored checks of one id, over all the cases of a suite."""

    id: str
    kind: str
    scale: tuple[int, int] = (0, 1)
    """What 0 and 1 are written as in thresholds, gates and tables."""
    labels: tuple[str, ...] = ()
    """Those that an answer can be, if the check classifies."""
    tentative: bool = False
    """The user's function may give numbers, or may only ever pass and fail."""
    embeds: bool = False
    """It calls an embedder."""

    def on_scale(self, score: float) -> float:
        return on_scale(score, self.scale)

    def off_scale(self, value: float) -> float:
        low, high = self.scale
        return (value - low) / (high - low)


def graders(*, judges: bool, embedders: bool) -> str:
    """What to call the calls that checks make, and their cost."""
    return "Judge" if not embedders else "Grading" if judges else "Embedding"


def on_scale(score: float, scale: tuple[int, int]) -> float:
    return scale[0] + score * (scale[1] - scale[0])


def bin_of(score: float) -> int:
    """Its bar in a histogram."""
    return min(BINS - 1, int(score * BINS + 1e-9))


def histogram(scores: Iterable[float]) -> tuple[int, ...]:
    counts = [0] * BINS
    for score in scores:
        counts[bin_of(score)] += 1
    return tuple(counts)


@lru_cache(maxsize=1024)
def label_key(label: str) -> str:
    """What two spellings of one label share."""
    return normalize("NFC", label.strip().casefold())


def score_beside(score: float, threshold: float) -> float:
    """The score rounded for reading, unless that would carry it across the threshold."""
    short = round(score, 3)
    return short if (short >= threshold) == (score >= threshold) else score
