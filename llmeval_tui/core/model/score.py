"""What is known of scores besides their values, which run from 0 to 1, and higher is better."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple
from unicodedata import normalize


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

    def on_scale(self, score: float) -> float:
        low, high = self.scale
        return low + score * (high - low)

    def off_scale(self, value: float) -> float:
        low, high = self.scale
        return (value - low) / (high - low)


@lru_cache(maxsize=1024)
def label_key(label: str) -> str:
    """What two spellings of one label share."""
    return normalize("NFC", label.strip().casefold())


def score_beside(score: float, threshold: float) -> float:
    """The score rounded for reading, unless that would carry it across the threshold."""
    short = round(score, 3)
    return short if (short >= threshold) == (score >= threshold) else score
