"""Everything that a run says: candidates, the selection, comparisons and the decision."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.candidates import Candidate, assess
from llmeval_tui.core.analysis.comparison import Comparison, compare
from llmeval_tui.core.analysis.decision import Decision, all_of, any_of
from llmeval_tui.core.analysis.gate import GateTest
from llmeval_tui.core.analysis.limitations import limitations
from llmeval_tui.core.analysis.pairing import pair_configurations
from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.analysis.selection import Selection, select
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.run import Gate, RunInfo, RunTable

_NOTHING_PAIRS = Decision(
    "undecided", "The baseline has none of this run's configuration ids, so nothing is compared."
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Report:
    info: RunInfo
    candidates: tuple[Candidate, ...]
    selection: Selection | None
    selection_note: str
    limitations: tuple[str, ...]
    comparisons: tuple[Comparison, ...]
    """Against the baseline, or without one, each configuration against the first."""
    baseline: RunInfo | None
    decision: Decision

    @property
    def recommends(self) -> bool:
        """A selection is advice to use it only where the whole run has ended and its gate holds."""
        whole = self.info.status == "finished" and not self.info.shard
        return self.selection is not None and whole and self.decision.status == "holds"

    def is_selected(self, configuration_id: str) -> bool:
        return self.selection is not None and self.selection.configuration_id == configuration_id

    def ranked(self) -> list[Candidate]:
        """The selection, and then by pass rate."""
        return sorted(
            self.candidates,
            key=lambda c: (not self.is_selected(c.configuration_id), -(c.pass_rate or 0)),
        )


def summarise(
    table: RunTable, baseline: RunTable | None = None, max_regressions: int | None = None
) -> Report:
    if baseline is None and max_regressions is not None:
        raise InputError("--max-regressions needs a --baseline to count regressions against.")
    info, sides = table.info, ConfigurationResults.each(table)
    candidates, selection, note = select(info, sides, [assess(side) for side in sides])
    pairs = _against(baseline, sides) if baseline else [(sides[0], side) for side in sides[1:]]
    comparisons = tuple(
        compare(a, b, max_regressions=max_regressions, comparisons=len(pairs)) for a, b in pairs
    )
    found = limitations(table, candidates)
    if baseline:
        found[:0] = _baseline_limitations(baseline.info, sides, comparisons)
    return Report(
        info=info,
        candidates=candidates,
        selection=selection,
        selection_note=note,
        limitations=tuple(found),
        comparisons=comparisons,
        baseline=baseline.info if baseline else None,
        decision=_decide(info, sides, candidates, comparisons, baseline is not None),
    )


def _against(
    baseline: RunTable, sides: Sequence[ConfigurationResults]
) -> list[tuple[ConfigurationResults, ConfigurationResults]]:
    before = {side.configuration_id: side for side in ConfigurationResults.each(baseline)}
    now = {side.configuration_id: side for side in sides}
    return [(before[a], now[b]) for a, b in pair_configurations(list(before), list(now))]


def _baseline_limitations(
    baseline: RunInfo, sides: Sequence[ConfigurationResults], comparisons: Sequence[Comparison]
) -> Iterator[str]:
    compared = {comparison.b.configuration_id for comparison in comparisons}
    if alone := [side.configuration_id for side in sides if side.configuration_id not in compared]:
        yield f"The baseline has nothing to compare {figures.names(alone)} with."
    if baseline.simulated:
        yield "The baseline's answers are simulated."


def _decide(
    info: RunInfo,
    sides: Sequence[ConfigurationResults],
    candidates: Sequence[Candidate],
    comparisons: Sequence[Comparison],
    has_baseline: bool,
) -> Decision:
    combine = all_of if info.gate and info.gate.require == "all" else any_of
    gate = combine([candidate.gate for candidate in candidates])
    compared = [comparison.decision for comparison in comparisons] or [_NOTHING_PAIRS]
    if has_baseline:
        if comparisons:
            compared += _unpaired(sides, comparisons)
        decision = all_of([*compared, gate] if info.gate else compared)
    elif info.early_stop and not info.gate:
        # The first configuration is no approved baseline, so it excuses no critical failure.
        critical = _on_critical_cases(sides[1])
        decision = all_of(compared if critical.status == "holds" else [*compared, critical])
    else:
        decision = gate
    if info.shard:
        return decision.titled(f" on shard {info.shard[0]} of {info.shard[1]}")
    return decision.titled(" on the cases run before the early stop" if info.early_stop else "")


def _unpaired(
    sides: Sequence[ConfigurationResults], comparisons: Sequence[Comparison]
) -> Iterator[Decision]:
    """A new or renamed configuration has no baseline to excuse what it gets wrong."""
    paired = {comparison.b.configuration_id for comparison in comparisons}
    for side in sides:
        if side.configuration_id in paired or GateTest(side).decide().status == "holds":
            continue
        if (critical := _on_critical_cases(side)).status == "fails":
            yield critical
        else:
            yield Decision(
                "undecided",
                f"{side.name} is not in the baseline, and is not shown to meet the gate without "
                "one. Write the baseline again, or leave it out with --configuration.",
            )


def _on_critical_cases(side: ConfigurationResults) -> Decision:
    return GateTest(side, Gate(min_pass_rate=0)).decide()
