"""Finding where a condition stops holding, for limits that have no closed form."""

from collections.abc import Callable

_HALVINGS = 60


def last_true(holds: Callable[[float], bool], low: float, high: float) -> float:
    """The highest value at which `holds`, given that it does below that and not above.

    `low` if it holds nowhere.
    """
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        if holds(middle):
            low = middle
        else:
            high = middle
    return low
