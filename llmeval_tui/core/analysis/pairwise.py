"""How often a judge prefers B's answers to A's, and whether that is more than noise."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from statistics import fmean

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.judges.pairwise import Preference
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.stats.differences import DifferenceEstimate, Direction, paired


@dataclass(frozen=True, slots=True, kw_only=True)
class WinRate:
    """B against A. Only pairs with a verdict in both orders are counted; the rest are `errors`."""

    rate: float | None
    """B's share of the verdicts in both orders, a tie being half a win. None with no verdicts."""
    interval: tuple[float, float]
    verdict: Direction
    """Inconclusive, too, where the missing verdicts could overturn it."""
    wins: int
    ties: int
    losses: int
    order_changed: int
    errors: int
    errors_decide: bool
    """The missing verdicts could change the outcome."""

    @property
    def judged(self) -> int:
        return self.wins + self.ties + self.losses

    def sentence(self, a: str = "A", b: str = "B") -> str:
        """The result in plain words, with the two sides called `a` and `b`."""
        if not self.judged:
            if not self.errors:
                return "There are no pairs to judge."
            return f"No verdict: no pair could be judged ({self.errors:,} tried)."
        a, b = figures.name(a), figures.name(b)
        parts = [
            f"{self._headline(a, b)}: the win rate of {b} is {figures.rate(self.rate)} "
            f"({figures.interval(self.interval)}) over {counted(self.judged, 'pair')}",
            f"the order changed the verdict on {self.order_changed:,}",
        ]
        if self.errors:
            parts.append(f"{self.errors:,} more could not be judged")
        return "; ".join(parts) + "."

    def _headline(self, a: str, b: str) -> str:
        if self.errors_decide:
            return "No verdict, as the pairs without one could change it"
        if self.verdict == "inconclusive":
            return f"No clear preference between {a} and {b}"
        winner, loser = (b, a) if self.verdict == "better" else (a, b)
        return f"The judge prefers {winner} to {loser}"


def win_rate(preferences: Sequence[Preference], case_ids: Sequence[str] | None = None) -> WinRate:
    """B's win rate, with its 95% interval.

    Where a case has several pairs, give each pair's case id: repeats are then averaged within
    their case, and not taken for independent evidence.
    """
    cases: Sequence[Hashable] = range(len(preferences)) if case_ids is None else case_ids
    scores = [preference.score for preference in preferences]
    known = [score for score in scores if score is not None]
    errors = len(scores) - len(known)
    estimate = _lead(cases, scores)
    errors_decide = errors > 0 and (not known or _could_change(estimate.verdict, cases, scores))
    low, high = estimate.interval
    return WinRate(
        rate=None if estimate.difference is None else (estimate.difference + 1) / 2,
        interval=((low + 1) / 2, (high + 1) / 2),
        verdict="inconclusive" if errors_decide else estimate.verdict,
        wins=sum(score > 0.5 for score in known),
        ties=known.count(0.5),
        losses=sum(score < 0.5 for score in known),
        order_changed=sum(preference.order_changed for preference in preferences),
        errors=errors,
        errors_decide=errors_decide,
    )


def _lead(cases: Sequence[Hashable], scores: Sequence[float | None]) -> DifferenceEstimate:
    """B's lead over A, from -1 to 1, with the case as the unit."""
    by_case: defaultdict[Hashable, list[float]] = defaultdict(list)
    for case, score in zip(cases, scores, strict=True):
        if score is not None:
            by_case[case].append(score)
    return paired([2 * fmean(repeats) - 1 for repeats in by_case.values()])


def _could_change(
    verdict: Direction, cases: Sequence[Hashable], scores: Sequence[float | None]
) -> bool:
    """Whether the verdict would be another if every missing one had gone to one side."""
    return any(
        _lead(cases, [side if score is None else score for score in scores]).verdict != verdict
        for side in (0.0, 1.0)
    )
