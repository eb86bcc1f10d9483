"""The tags on which a candidate fell, which an unchanged average can hide."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping
from typing import TypeAlias

from llmeval_tui.core.analysis.pairing import Pairing
from llmeval_tui.core.analysis.score_comparison import best_changes
from llmeval_tui.core.model.columns import fields, where
from llmeval_tui.core.stats.regressions import regressed_tags
from llmeval_tui.core.stats.scores import paired_scores

Shares: TypeAlias = Mapping[str, tuple[float, float]]
"""By case id, the share of its repeats that passed on each side."""

_ROUNDING = 1e-9


def shares_by_tag(pairing: Pairing) -> dict[str, Shares]:
    """Of the cases that are scored on both sides, by the candidate's tags."""
    found: defaultdict[str, dict[str, tuple[float, float]]] = defaultdict(dict)
    for case_id, tags in fields(pairing.b.table.cases, "id", "tags"):
        if tags and (pair := pairing.scored.get(case_id)):
            for tag in tags:
                found[tag][case_id] = pair[0].worst, pair[1].worst
    return dict(sorted(found.items()))


def fallen_tags(pairing: Pairing, scored_checks: Collection[str]) -> tuple[str, ...]:
    """Those whose pass rate fell, then those whose mean score did. The clearest come first."""
    return tuple(dict.fromkeys([*_by_passes(pairing), *_by_scores(pairing, scored_checks)]))


def _by_scores(pairing: Pairing, check_ids: Collection[str]) -> list[str]:
    """Every pair of a tag and a check shares one 5% risk."""
    tagged = where(pairing.b.table.cases, "tags", bool) if check_ids else ()
    tags = dict(fields(tagged, "id", "tags"))
    changes: defaultdict[tuple[str, str], dict[str, float]] = defaultdict(dict)
    for check_id in check_ids if tags else ():
        for case_id, change in best_changes(pairing, check_id):
            for tag in tags.get(case_id, ()):
                changes[tag, check_id][case_id] = change
    estimates = (
        (tag, paired_scores(list(each.values()), pairing.groups(each), len(changes)))
        for (tag, _), each in changes.items()
        if sum(each.values()) < 0
    )
    worse = sorted((found.p_value, tag) for tag, found in estimates if found.verdict == "worse")
    return [tag for _, tag in worse]


def _by_passes(pairing: Pairing) -> tuple[str, ...]:
    """All the tags together have a 5% risk of one being named by luck."""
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
