"""The pass rate, as reports, the history and a run's progress all give it."""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence

from llmeval_tui.core.stats.differences import Mean
from llmeval_tui.core.stats.rates import Rate
from llmeval_tui.core.stats.scores import BoundedMean


def pass_rate(
    cases: Collection[tuple[int, int]], errors: int, groups: Sequence[Hashable] | None = None
) -> Mean | None:
    """From each case's passed and finished trials. None if all of them are among the `errors`.

    Every case weighs the same, and an error is not a pass.
    """
    trials = sum(finished for _, finished in cases)
    shares = [passed / finished for passed, finished in cases]
    return rate_of(shares, trials, groups) if trials > errors else None


def groups_of(units: Mapping[str, Hashable], case_ids: Iterable[str]) -> list[Hashable] | None:
    """The units of these cases as the functions here take them. None if each stands alone."""
    groups = list(map(units.get, case_ids)) if units else []
    shared = [group for group in groups if group is not None]
    return groups if len(set(shared)) < len(shared) else None


def rate_of(shares: Sequence[float], trials: int, groups: Sequence[Hashable] | None) -> Mean:
    """From each case's share of passes. The cases of a group are one piece of evidence."""
    return BoundedMean.of(shares, groups) if groups else Rate.of(shares, trials)
