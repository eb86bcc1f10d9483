"""Allowing for several comparisons at once."""

import pytest

from llmeval_tui.core.stats.differences import unpaired
from llmeval_tui.core.stats.rates import Rate


def test_an_unpaired_interval_widens_with_the_number_of_comparisons():
    first, second = (Rate.of([1.0] * passed + [0.0] * (100 - passed), 100) for passed in (50, 65))
    alone, among_five = unpaired(first, second), unpaired(first, second, comparisons=5)
    # Newcombe's interval from two Wilson intervals, at 95% and at 99%.
    assert alone.interval == pytest.approx((0.0131, 0.2793), abs=1e-4)
    assert among_five.interval == pytest.approx((-0.0292, 0.3163), abs=1e-4)
    assert alone.p_value < 0.05 < among_five.p_value
