"""How far two raters agree."""

from collections import Counter
from collections.abc import Hashable, Iterable


def cohen_kappa(pairs: Iterable[tuple[Hashable, Hashable]]) -> float | None:
    """Agreement beyond chance: 1 is complete, 0 is what guessing gives.

    None where it is undefined: with no pairs, or when both raters only ever gave one same label.
    """
    labelled = list(pairs)
    total = len(labelled)
    firsts = Counter(first for first, _ in labelled)
    seconds = Counter(second for _, second in labelled)
    agreed = sum(first == second for first, second in labelled)
    by_chance = sum(count * seconds[label] for label, count in firsts.items())
    if by_chance == total * total:
        return None
    return (agreed * total - by_chance) / (total * total - by_chance)
