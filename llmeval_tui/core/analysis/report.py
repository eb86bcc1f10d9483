"""Everything that a run says: candidates, the selection, comparisons and the decision."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.candidates import Candidate, assess
from llmeval_tui.core.analysis.comparison import Comparison, compare
from llmeval_tui.core.analysis.decision import (
    GATE_HOLDS,
    NO_REGRESSION,
    ONLY_MEASURED,
    Decision,
    all_of,
)
from llmeval_tui.core.analysis.gate import GateTest, gate_of_run
from llmeval_tui.core.analysis.limitations import limitations
from llmeval_tui.core.analysis.metrics import objective_of
from llmeval_tui.core.analysis.pairing import pair_configurations
from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.analysis.selection import Selection, open_selection, select
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.run import Gate, RunInfo, RunTable
from llmeval_tui.core.stats.normal import ALPHA

_NOTHING_COULD_FAIL = Decision(
    "holds", "Nothing in this run could fail: no case is critical, and no gate sets a bar."
)
_NO_CHECK_COULD_FAIL = Decision(
    "holds", "Nothing in this run could fail: no check has a threshold, and no gate bars a score."
)
_NOT_ALL_MEASURED = Decision(
    "undecided", "The run has not finished, so its figures are of only some cases."
)
_GATE_TESTS_NOTHING = Decision(
    "undecided",
    "The gate asks for a pass rate, but nothing in this run could fail. Give a check a "
    "threshold, or give the gate a min_mean.",
)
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
    def made_together(self) -> int:
        """How many comparisons share one risk of a false verdict."""
        return _made_together(self.info, len(self.comparisons), self.baseline is not None)

    @property
    def false_alarm_risk(self) -> float | None:
        """At most how often the baseline would fail this run if nothing had changed."""
        return (
            _false_alarm_risk(self.comparisons) / max(1, self.made_together)
            if self.baseline
            else None
        )

    @property
    def only_measured(self) -> bool:
        """Nothing could fail, so no configuration is said to meet a gate."""
        return self.decision.title.startswith(ONLY_MEASURED)

    @property
    def recommends(self) -> bool:
        """A selection is advice to use it only where the whole run has ended and its gate holds."""
        whole = self.info.status == "finished" and not (self.info.shard or self.info.subset)
        return self.selection is not None and whole and self.decision.status == "holds"

    def is_selected(self, configuration_id: str) -> bool:
        return self.selection is not None and self.selection.configuration_id == configuration_id

    def ranked(self) -> list[Candidate]:
        """By the objective if that is quality. Otherwise the selection, and then by pass rate."""
        order = sorted(
            self.candidates,
            key=lambda c: (not self.is_selected(c.configuration_id), -(c.pass_rate or 0)),
        )
        if self.info.seeks_quality:
            value = objective_of(self.info).of
            order.sort(key=lambda c: (value(c) is None, -(value(c) or 0)))
            # Rates on different cases do not compare, so a race goes by who lasted longest.
            order.sort(key=lambda c: -(c.dropped_after or math.inf))
        return order


def summarise(
    table: RunTable, baseline: RunTable | None = None, max_regressions: int | None = None
) -> Report:
    if baseline is None and max_regressions is not None:
        raise InputError("--max-regressions needs a --baseline to count regressions against.")
    info, sides = table.info, ConfigurationResults.each(table)
    candidates, selection, note = select(info, sides, [assess(side) for side in sides])
    pairs = _against(baseline, sides) if baseline else [(sides[0], side) for side in sides[1:]]
    together = _made_together(info, len(pairs), baseline is not None)
    comparisons = tuple(
        compare(a, b, max_regressions=max_regressions, comparisons=together) for a, b in pairs
    )
    found = limitations(table, candidates, sides)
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
        decision=_decide(info, sides, candidates, comparisons, selection, baseline is not None),
    )


def _made_together(info: RunInfo, comparisons: int, has_baseline: bool) -> int:
    """Against a baseline each stands alone, or adding configurations would hide a regression."""
    return 1 if has_baseline and info.judged_alone else comparisons


def _false_alarm_risk(comparisons: Sequence[Comparison]) -> float:
    """Only one side of each interval raises an alarm."""
    tests = sum(len(each.scores) + (not each.only_measured) for each in comparisons)
    tests += sum(bool(score.macro_f1) for each in comparisons for score in each.scores.values())
    return min(1.0, tests * ALPHA / 2)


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
    if len(comparisons) > 1 and sides[0].table.info.judged_alone:
        risk = figures.exact_rate(_false_alarm_risk(comparisons))
        yield (
            "Each configuration is judged against its own baseline as if it ran alone, so the "
            f"combined risk of a false alarm is up to {risk}."
        )
    if baseline.simulated:
        yield "The baseline's answers are simulated."


def _decide(
    info: RunInfo,
    sides: Sequence[ConfigurationResults],
    candidates: Sequence[Candidate],
    comparisons: Sequence[Comparison],
    selection: Selection | None,
    has_baseline: bool,
) -> Decision:
    gate = gate_of_run(info, [candidate.gate for candidate in candidates])
    compared = [comparison.decision for comparison in comparisons] or [_NOTHING_PAIRS]
    could_fail = any(GateTest(side).could_fail for side in sides)
    if gate.status == "holds" and not could_fail and info.gate and info.gate.min_pass_rate:
        gate = _GATE_TESTS_NOTHING
    if_holds = GATE_HOLDS
    if has_baseline:
        if_holds = GATE_HOLDS if info.gate and could_fail else NO_REGRESSION
        if comparisons:
            compared += _unpaired(sides, comparisons)
        decision = all_of([*compared, gate] if info.gate else compared)
    elif info.stop_without_race and not info.gate:
        # The first configuration is no approved baseline, so it excuses no critical failure.
        critical = _on_critical_cases(sides[1])
        decision = all_of(compared if critical.status == "holds" else [*compared, critical])
    else:
        decision = gate
        if gate.status == "holds" and not could_fail:
            decision = _NO_CHECK_COULD_FAIL if sides[0].only_measures else _NOTHING_COULD_FAIL
            if_holds = ONLY_MEASURED
            if info.status != "finished":
                decision = _NOT_ALL_MEASURED
        # With no gate the selection is the run's whole answer, so it must not rest on a gap.
        if (
            selection
            and not info.gate
            and (doubt := open_selection(sides, candidates, selection.configuration_id))
        ):
            decision = all_of([decision, Decision("undecided", doubt)])
    return decision.titled(if_holds, _scope(info))


def _scope(info: RunInfo) -> str:
    """What a verdict is about, where that is not the whole suite."""
    parts = [f"shard {info.shard[0]} of {info.shard[1]}"] if info.shard else []
    if info.subset:
        parts.append(str(info.subset))
    if parts:
        return f" on {' of '.join(parts)}"
    return " on the cases run before the early stop" if info.stop_without_race else ""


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
