"""How far a judge agrees with labels, where it errs, and whether another threshold would help."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.judges.pairwise import MIRRORED, Choice, Preference
from llmeval_tui.core.model.text import counted, utf8
from llmeval_tui.core.stats.agreement import cohen_kappa
from llmeval_tui.core.stats.rates import wilson

Rating: TypeAlias = Literal["unknown", "unreliable", "poor", "fair", "good"]

# A judge is rated, and a threshold suggested, from this many labels, so many of each kind.
_FEWEST_LABELS = 20
_FEWEST_OF_A_KIND = 5

_FAIR_KAPPA = 0.6
_GOOD_KAPPA = 0.8
# A good judge's agreement is surely above the first, and one surely below the second is poor.
_GOOD_AGREEMENT = 0.8
_POOR_AGREEMENT = 0.7
# A good judge's misses and false alarms are each surely no more than this.
_GOOD_MISTAKES = 1 / 3
# Shares of the labels without a verdict: the most for a good judge, and for a usable one.
_GOOD_ERRORS = 0.05
_USABLE_ERRORS = 0.1

_HEADLINES: dict[Rating, str] = {
    "unknown": "It is too early to rate the judge",
    "unreliable": "The judge fails too often to rely on",
    "poor": "The judge is poor, so do not rely on it",
    "fair": "The judge is fair, so read its mistakes before relying on it",
    "good": "The judge is good",
}


class LabelledScore(NamedTuple):
    id: str
    label: bool
    """Whether the answer should pass."""
    score: float | None
    """The judge's score, or None after a judge error."""


class LabelledPreference(NamedTuple):
    id: str
    label: Choice
    preference: Preference


@dataclass(frozen=True, slots=True, kw_only=True)
class Agreement:
    agreed: int
    total: int
    rate: float | None
    interval: tuple[float, float]
    kappa: float | None
    """None where it is undefined: with nothing to compare, or one same verdict throughout."""
    confusion: Mapping[str, Mapping[str, int]]
    """Counts by label, then by the judge's verdict. Every cell is there, in the order to show."""

    @classmethod
    def of(cls, pairs: Sequence[tuple[str, str]], kinds: Sequence[str]) -> "Agreement":
        cells = Counter(pairs)
        agreed = sum(cells[kind, kind] for kind in kinds)
        return cls(
            agreed=agreed,
            total=len(pairs),
            rate=agreed / len(pairs) if pairs else None,
            interval=wilson(agreed, len(pairs)),
            kappa=cohen_kappa(pairs),
            confusion={row: {column: cells[row, column] for column in kinds} for row in kinds},
        )

    def labelled(self, kind: str) -> int:
        return sum(self.confusion[kind].values())


@dataclass(frozen=True, slots=True)
class Mistakes:
    """How often the judge is wrong on the answers that have one kind of label."""

    count: int
    total: int
    rate: float | None
    interval: tuple[float, float]

    @classmethod
    def of(cls, count: int, total: int) -> "Mistakes":
        return cls(count, total, count / total if total else None, wilson(count, total))

    def in_words(self, label: str) -> str:
        """`1 of 5 labelled "fail" (20%, 4–62%)`."""
        measures = f"{figures.rate(self.rate)}, {figures.interval(self.interval)}"
        return f'{self.count:,} of {self.total:,} labelled "{label}" ({measures})'


@dataclass(frozen=True, slots=True, kw_only=True)
class Suggestion:
    """A threshold that does better on one half of the labels, tried on the other half."""

    threshold: float
    held_out: Agreement
    current: Agreement
    """The present threshold on the same held-out labels, where it may well do no worse."""

    @property
    def sentence(self) -> str:
        helps = self.held_out.agreed > self.current.agreed
        return (
            f"A threshold of {self.threshold} {'may do better' if helps else 'did not help'}: "
            f"on labels not used to choose it, it agrees with {self.held_out.agreed:,} of "
            f"{self.held_out.total:,} ({figures.rate(self.held_out.rate)}, "
            f"{figures.interval(self.held_out.interval)}), "
            f"against {self.current.agreed:,} for the present one."
        )


@dataclass(frozen=True, slots=True, kw_only=True)
class Calibration:
    """A rubric judge against pass and fail labels. Judge errors are in no figure but `errors`."""

    agreement: Agreement
    false_passes: tuple[str, ...]
    false_fails: tuple[str, ...]
    misses: Mistakes
    """False passes, among the answers that should fail."""
    false_alarms: Mistakes
    """False fails, among the answers that should pass."""
    errors: tuple[str, ...]
    suggestion: Suggestion | None
    rating: Rating
    sentence: str


@dataclass(frozen=True, slots=True, kw_only=True)
class PairCalibration:
    """A pairwise judge against labels. A pair without a verdict in both orders is an error."""

    agreement: Agreement
    """With a verdict that changed with the order counted as a tie."""
    original: Agreement
    swapped: Agreement
    consistent: Agreement
    """On the pairs where both orders gave one verdict."""
    between_orders: Agreement
    """The original order against the swapped one, whatever the labels say."""
    disagreements: tuple[str, ...]
    order_changed: tuple[str, ...]
    errors: tuple[str, ...]
    rating: Rating
    sentence: str


class _Scored(NamedTuple):
    id: str
    label: bool
    score: float


def calibrate(
    labels: Iterable[LabelledScore], threshold: float, *, negate: bool = False
) -> Calibration:
    """The judge passes a score at or above `threshold`, or with `negate` one below it."""
    labels = list(labels)
    scored = [_Scored(id, label, score) for id, label, score in labels if score is not None]
    errors = tuple(id for id, _, score in labels if score is None)
    wrong = [item for item in scored if _passes(item.score, threshold, negate) != item.label]
    false_passes = tuple(item.id for item in wrong if not item.label)
    false_fails = tuple(item.id for item in wrong if item.label)
    agreement = _agreement_at(scored, threshold, negate)
    needs = _needs(agreement, {f'labelled "{kind}"': [kind] for kind in ("pass", "fail")})
    rating = _rating(agreement, agreement.kappa, len(errors), enough=not needs)
    misses = Mistakes.of(len(false_passes), agreement.labelled("fail"))
    false_alarms = Mistakes.of(len(false_fails), agreement.labelled("pass"))
    # Where one kind of answer is rare, a judge can get it mostly wrong and still agree well.
    if rating == "good" and max(misses.interval[1], false_alarms.interval[1]) > _GOOD_MISTAKES:
        rating = "fair"
    kinds = ("misses", misses, "fail"), ("raises a false alarm on", false_alarms, "pass")
    found = [f"{verb} {each.in_words(label)}" for verb, each, label in kinds if each.total]
    mistakes = f"and at a threshold of {threshold} it {' and '.join(found)}"
    return Calibration(
        agreement=agreement,
        false_passes=false_passes,
        false_fails=false_fails,
        misses=misses,
        false_alarms=false_alarms,
        errors=errors,
        suggestion=None if needs else _suggest(scored, threshold, negate),
        rating=rating,
        sentence=_sentence(rating, agreement, mistakes, len(errors), needs),
    )


def calibrate_pairs(labels: Iterable[LabelledPreference]) -> PairCalibration:
    labels = list(labels)
    judged = [
        (id, label, choices.original, choices.swapped)
        for id, label, choices in labels
        if choices.original is not None and choices.swapped is not None
    ]
    errors = tuple(id for id, _, preference in labels if preference.score is None)
    changed = tuple(id for id, _, preference in labels if preference.order_changed)
    verdicts: list[tuple[Choice, Choice]] = [
        (label, one if one == other else "tie") for _, label, one, other in judged
    ]
    kinds = ("a", "b", "tie")
    agreement = Agreement.of(verdicts, kinds)
    needs = _needs(agreement, {"with a winner": ["a", "b"]})
    # Which answer is called "a" is arbitrary, and many sets put the better one first throughout,
    # which makes kappa 0 for any judge. So the rating takes every pair both ways round.
    mirrored = [(MIRRORED[label], MIRRORED[verdict]) for label, verdict in verdicts]
    rating = _rating(agreement, cohen_kappa(verdicts + mirrored), len(errors), enough=not needs)
    order = f"and the order changed its verdict on {len(changed):,}"
    return PairCalibration(
        agreement=agreement,
        original=Agreement.of([(label, one) for _, label, one, _ in judged], kinds),
        swapped=Agreement.of([(label, other) for _, label, _, other in judged], kinds),
        consistent=Agreement.of(
            [(label, one) for _, label, one, other in judged if one == other], kinds
        ),
        between_orders=Agreement.of([(one, other) for _, _, one, other in judged], kinds),
        disagreements=tuple(
            id
            for (id, label, _, _), (_, verdict) in zip(judged, verdicts, strict=True)
            if label != verdict
        ),
        order_changed=changed,
        errors=errors,
        rating=rating,
        sentence=_sentence(rating, agreement, order, len(errors), needs),
    )


def is_rated(calibration: Calibration | PairCalibration) -> bool:
    """Whether it says enough of the judge to replace an earlier calibration."""
    return calibration.rating != "unknown" and calibration.agreement.total > 0


def _passes(score: float, threshold: float, negate: bool) -> bool:
    return (score >= threshold) != negate


def _agreement_at(scored: Sequence[_Scored], threshold: float, negate: bool) -> Agreement:
    word = {True: "pass", False: "fail"}
    pairs = [(word[label], word[_passes(score, threshold, negate)]) for _, label, score in scored]
    return Agreement.of(pairs, ("pass", "fail"))


def _needs(agreement: Agreement, groups: Mapping[str, Sequence[str]]) -> str:
    """The labels still needed for a rating, in words. Empty when there are enough."""
    short = {
        name: _FEWEST_OF_A_KIND - sum(map(agreement.labelled, kinds))
        for name, kinds in groups.items()
    }
    parts = [f"{count} more {name}" for name, count in short.items() if count > 0]
    more = _FEWEST_LABELS - agreement.total
    if more > sum(max(0, count) for count in short.values()):
        among = f", including {' and '.join(parts)}" if parts else ""
        return counted(more, "more label") + among
    return " and ".join(parts)


def _rating(agreement: Agreement, kappa: float | None, errors: int, *, enough: bool) -> Rating:
    low, high = agreement.interval
    asked = agreement.total + errors
    if high < _POOR_AGREEMENT or (enough and kappa is not None and kappa < _FAIR_KAPPA):
        return "poor"
    if wilson(errors, asked)[0] > _USABLE_ERRORS:
        return "unreliable"
    if not enough or kappa is None:
        return "unknown"
    good = kappa >= _GOOD_KAPPA and low >= _GOOD_AGREEMENT and errors <= _GOOD_ERRORS * asked
    return "good" if good else "fair"


def _sentence(rating: Rating, agreement: Agreement, detail: str, errors: int, needs: str) -> str:
    if not agreement.total:
        if not errors:
            return "The judge is not calibrated: there are no labels yet."
        return f"The judge is not calibrated: it failed on every labelled item ({errors:,})."
    measures = [figures.rate(agreement.rate), figures.interval(agreement.interval)]
    # Against labels of one kind, kappa is 0 whatever the judge does.
    if agreement.kappa is not None and agreement.total not in map(
        agreement.labelled, agreement.confusion
    ):
        measures.append(f"kappa {agreement.kappa:z.2f}")
    parts = [
        f"{_HEADLINES[rating]}: it agrees with {agreement.agreed:,} of "
        f"{counted(agreement.total, 'label')} ({', '.join(measures)}), {detail}"
    ]
    if errors:
        parts.append(f"it gave no usable verdict on {errors:,} more")
    if rating == "unknown":
        parts.append(f"a rating needs {needs}")
    return "; ".join(parts) + "."


def _suggest(scored: Sequence[_Scored], threshold: float, negate: bool) -> Suggestion | None:
    # Dealt out by label and a digest of the id: each half gets both kinds, in any order of input.
    dealt = sorted(scored, key=lambda item: (item.label, hashlib.sha256(utf8(item.id)).digest()))
    choosing, held_out = dealt[::2], dealt[1::2]
    best = _best_threshold(choosing, threshold, negate)
    if best == threshold:
        return None
    return Suggestion(
        threshold=best,
        held_out=_agreement_at(held_out, best, negate),
        current=_agreement_at(held_out, threshold, negate),
    )


def _best_threshold(scored: Sequence[_Scored], current: float, negate: bool) -> float:
    """The cut between two scores that agrees with most labels; of equals, the nearest `current`."""
    # What agreement gains when the threshold rises past each score.
    gains: Counter[float] = Counter()
    for _, label, score in scored:
        gains[score] += 1 if label == negate else -1
    gain_at = {current: sum(gain for score, gain in gains.items() if score < current)}
    gained = 0
    for below, above in pairwise(sorted(gains)):
        gained += gains[below]
        gain_at[_between(below, above)] = gained
    return max(gain_at, key=lambda cut: (gain_at[cut], -abs(cut - current)))


def _between(below: float, above: float) -> float:
    """A short number near the middle that parts the two scores."""
    middles = (round((below + above) / 2, decimals) for decimals in range(1, 7))
    return next((middle for middle in middles if below < middle < above), above)
