"""The pass rate, as reports, the history and a run's progress all give it."""

from collections.abc import Collection

from llmeval_tui.core.stats.rates import Rate


def pass_rate(cases: Collection[tuple[int, int]], errors: int) -> Rate | None:
    """From each case's passed and finished trials. None if all of them are among the `errors`.

    Every case weighs the same, and an error is not a pass.
    """
    trials = sum(finished for _, finished in cases)
    shares = [passed / finished for passed, finished in cases if finished]
    return Rate.of(shares, trials) if trials > errors else None
