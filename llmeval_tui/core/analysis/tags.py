"""The tags on which a candidate fell, which an unchanged average can hide."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import TypeAlias

from llmeval_tui.core.analysis.pairing import Pairing
from llmeval_tui.core.stats.regressions import regressed_tags

Shares: TypeAlias = Mapping[str, tuple[float, float]]
"""By case id, the share of its repeats that passed on each side."""

_ROUNDING = 1e-9


def shares_by_tag(pairing: Pairing) -> dict[str, Shares]:
    """Of the cases that are scored on both sides, by the candidate's tags."""
    found: defaultdict[str, dict[str, tuple[float, float]]] = defaultdict(dict)
    for case in pairing.b.table.cases:
        if case.tags and (pair := pairing.scored.get(case.id)):
            for tag in case.tags:
                found[tag][case.id] = pair[0].worst, pair[1].worst
    return dict(sorted(found.items()))


def fallen_tags(pairing: Pairing) -> tuple[str, ...]:
    """The clearest first. All the tags together have a 5% risk of one being named by luck."""
    by_tag = {
        tag: {case_id: b - a for case_id, (a, b) in shares.items()}
        for tag, shares in (shares_by_tag(pairing) if pairing.regressed else {}).items()
    }
    if pairing.equal_repeats:
        return tuple(regressed_tags({t: _signs(pairing, each) for t, each in by_tag.items()}))
    # More repeats show more rare failures, so a count of cases that got worse would mislead.
    estimates = {tag: pairing.estimate(each, len(by_tag)) for tag, each in by_tag.items()}
    worse = [tag for tag, estimate in estimates.items() if estimate.verdict == "worse"]
    return tuple(sorted(worse, key=lambda tag: estimates[tag].p_value))


def _signs(pairing: Pairing, differences: Mapping[str, float]) -> tuple[int, int]:
    """How many cases regressed and how many were fixed, taking a group as one."""
    totals: defaultdict[Hashable, float] = defaultdict(float)
    for case_id, difference in differences.items():
        totals[pairing.units.get(case_id, case_id)] += difference
    gaps = totals.values()
    return sum(gap < -_ROUNDING for gap in gaps), sum(gap > _ROUNDING for gap in gaps)
