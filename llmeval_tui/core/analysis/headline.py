"""A comparison in words that need no statistics."""

from collections.abc import Sequence

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.evidence import FEW_CASES, Evidence
from llmeval_tui.core.analysis.pairing import Pairing
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.core.model.subset import Subset
from llmeval_tui.core.model.text import counted

_FAILURES_FLATTER = (
    "Fixes among chosen failures flatter a noisy model: some would pass on any second try, and "
    "what passed before is not asked, so nothing can be seen to break."
)


def subset_of(pairing: Pairing) -> Subset | None:
    """That of either side. Chosen failures come first, as they bias the difference."""
    subsets = filter(None, (pairing.b.table.info.subset, pairing.a.table.info.subset))
    return max(subsets, key=lambda subset: bool(subset.failed_in), default=None)


def subset_caveats(subset: Subset | None) -> list[str]:
    found = [f"This is not the whole suite, but {subset}."] if subset else []
    return [*found, _FAILURES_FLATTER] if subset and subset.failed_in else found


def on_chosen_failures(pairing: Pairing, evidence: Evidence) -> str:
    a, b = pairing.names
    seen = f": {b} {_observed(evidence)} for {a}" if evidence.a.cases and evidence.b.cases else ""
    return f"No verdict on cases that were chosen for failing{seen}."


def headline(pairing: Pairing, evidence: Evidence) -> str:
    suites = different_suites(pairing.a.table.info, pairing.b.table.info)
    return f"{suites} {_on_pass_rate(pairing, evidence)}".lstrip()


def different_suites(a: RunInfo, b: RunInfo) -> str:
    """Empty for two runs of one suite."""
    if a.suite_id == b.suite_id:
        return ""
    names = figures.name(a.suite_id), figures.name(b.suite_id)
    return f"These runs are of different suites, {' and '.join(names)}."


def tags_named(tags: Sequence[str]) -> str:
    return f"the {'tags' if len(tags) > 1 else 'tag'} {figures.names(tags)}"


def _on_pass_rate(pairing: Pairing, evidence: Evidence) -> str:
    a, b = pairing.names
    estimate = evidence.estimate
    if estimate.difference is None:
        return f"No verdict: {b} and {a} have no scored cases to compare."
    observed = _observed(evidence)
    if not evidence.settled:
        return f"No verdict yet: {evidence.unknown} could change it. So far {b} {observed} for {a}."
    low, high = (figures.points(limit, signed=False) for limit in estimate.interval)
    if estimate.verdict == "inconclusive":
        return (
            f"Cannot tell whether {b} is better or worse than {a}: it {observed}, "
            f"and could really be anywhere from {low} worse to {high} better."
        )
    gap = "gain" if estimate.verdict == "better" else "loss"
    least, most = (low, high) if estimate.verdict == "better" else (high, low)
    return (
        f"{b} is {estimate.verdict} than {a}: it {observed}, "
        f"and the real {gap} is likely between {least.split()[0]} and {most}."
    )


def _observed(evidence: Evidence) -> str:
    a, b = evidence.a, evidence.b
    passed = f"passed {figures.rate(b.mean)} of {counted(b.cases, 'case')}"
    others = f" of {counted(a.cases, 'other')}" if evidence.method == "unpaired" else ""
    return f"{passed} against {figures.rate(a.mean)}{others}"


def caveats(pairing: Pairing, evidence: Evidence, comparisons: int) -> list[str]:
    """What a reader must know before trusting the headline."""
    found = []
    if pairing.a.simulated or pairing.b.simulated:
        found.append("Simulated answers are compared, so this says nothing of a real model.")
    found += subset_caveats(subset_of(pairing))
    if edits := len(pairing.reworded):
        found.append(f"The prompt under defaults differs for {counted(edits, 'paired case')}.")
    if stop := pairing.early_stop:
        found.append(
            f"The answer was clear after {counted(stop.cases, 'case')}, so the run stopped and "
            f"saved {counted(stop.calls_saved, 'call')}. The range allows for that; the "
            "difference itself is probably overstated."
        )
    if pairing.look and evidence.method == "anytime":
        found.append(
            f"The two raced on {counted(pairing.look.after, 'case')}, until one dropped out. The "
            "range allows for that; the difference itself is probably overstated."
        )
    elif pairing.look:
        found.append("The range is widened because the race looked at the results along the way.")
    if evidence.method == "unpaired" and evidence.estimate.difference is not None:
        found.append(
            "The sides share no case, so the comparison is unpaired: a gap may only mean that "
            "one side's cases are easier."
        )
    if evidence.method == "paired" and 0 < evidence.cases <= FEW_CASES:
        found.append(f"With only {counted(evidence.cases, 'case')}, any verdict is rough.")
    if not pairing.equal_repeats:
        found.append("The sides have unequal repeats, which the range allows for.")
    if pairing.groups(pairing.scored):
        found.append("The range counts each group, and each set of exact copies, as one case.")
    if comparisons > 1 and not pairing.look:
        found.append(f"The range is widened because {comparisons} comparisons were made together.")
    apart = {
        "changed": len(pairing.changed),
        "on one side only": len(pairing.only_in_a) + len(pairing.only_in_b),
        "not fully scored": len(pairing.shared) - len(pairing.scored),
    }
    if pairing.shared and any(apart.values()):
        counts = ", ".join(f"{count:,} {why}" for why, count in apart.items() if count)
        found.append(f"Cases left out of the difference: {counts}.")
    return found


def advice(evidence: Evidence, difference: float, needed: int) -> str:
    """How many cases it takes to see a difference of the size asked about."""
    size = figures.points(difference, signed=False)
    if evidence.cases >= needed:
        return f"There are enough cases to reveal a real difference of {size} four times in five."
    assumed = "" if evidence.estimate.spread else ", assuming typical noise"
    return (
        f"It takes about {counted(needed, 'shared case')} to reveal a real difference of {size} "
        f"four times in five{assumed}."
    )
