"""Percentiles of measurements."""

from collections.abc import Sequence


def percentile(sorted_values: Sequence[float], share: float) -> float | None:
    """The value that `share` (0 to 1) of the others lie below, interpolated. None of nothing."""
    if not sorted_values:
        return None
    position = share * (len(sorted_values) - 1)
    index = int(position)
    below = sorted_values[index]
    above = sorted_values[min(index + 1, len(sorted_values) - 1)]
    return below + (above - below) * (position - index)
