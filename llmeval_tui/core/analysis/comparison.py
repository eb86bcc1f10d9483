"""Whether a candidate B is really better than a baseline A."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.decision import Decision, unless_unread
from llmeval_tui.core.analysis.differences import SettingChange, changed_settings
from llmeval_tui.core.analysis.evidence import Evidence, Method, weigh
from llmeval_tui.core.analysis.headline import (
    advice,
    caveats,
    different_suites,
    headline,
    on_chosen_failures,
    subset_of,
    tags_named,
)
from llmeval_tui.core.analysis.pairing import Pairing
from llmeval_tui.core.analysis.results import ConfigurationResults, mean, unknown_trials
from llmeval_tui.core.analysis.score_comparison import ScoreDifference, compare_scores, paired_cases
from llmeval_tui.core.analysis.score_wording import (
    lower_f1,
    means_named,
    score_caveats,
    surely,
    with_scores,
)
from llmeval_tui.core.analysis.tags import fallen_tags
from llmeval_tui.core.model.columns import column, where
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.model.trial import TrialRow
from llmeval_tui.core.stats.differences import Direction, Spread, cases_needed, overlap_verdict

__all__ = ["DEFAULT_DIFFERENCE", "Comparison", "ConfigurationResults", "compare"]

DEFAULT_DIFFERENCE = 0.1
_SMALLEST_DIFFERENCE = 0.001
_MOST_CHANGED = Fraction(1, 10)
"""The share of the cases on both sides that may have changed in a comparison that holds."""


@dataclass(frozen=True, slots=True)
class Compared:
    """One side, on the cases that were compared. None means unknown."""

    run_id: str
    configuration_id: str
    name: str
    """What the sentences call it."""
    pass_rate: float | None
    usd_per_trial: float | None
    mean_ms: float | None


@dataclass(frozen=True, slots=True)
class Overlap:
    """The conservative rule: both Wilson intervals, and a winner only if they lie apart."""

    a: tuple[float, float]
    b: tuple[float, float]
    verdict: Direction


@dataclass(frozen=True, slots=True, kw_only=True)
class Comparison:
    """Differences are B less A. Tuples of text hold case ids, except `caveats` and tags."""

    a: Compared
    b: Compared
    method: Method
    cases: int
    """Paired cases behind the difference."""
    difference: float | None
    interval: tuple[float, float]
    p_value: float
    verdict: Direction
    settled: bool
    """False if errored or pending trials could change the verdict."""
    wilson: Overlap
    regressed: tuple[str, ...]
    fixed: tuple[str, ...]
    critical_regressions: tuple[str, ...]
    new_critical_failures: tuple[str, ...]
    """Critical cases that B fails and that are new or changed since A."""
    only_in_a: tuple[str, ...]
    only_in_b: tuple[str, ...]
    changed: tuple[str, ...]
    errored: tuple[str, ...]
    pending: tuple[str, ...]
    cases_needed: int
    """To reveal `difference_sought` four times in five."""
    difference_sought: float
    headline: str
    advice: str
    """`cases_needed` as a sentence, for an inconclusive verdict."""
    caveats: tuple[str, ...]
    decision: Decision
    regressed_tags: tuple[str, ...] = ()
    """Tags on which B is surely worse, whatever the overall verdict."""
    scores: Mapping[str, ScoreDifference] = field(default_factory=dict, hash=False)
    """By check id."""
    only_measured: bool = False
    """No check could fail and no trial did, so only the scores tell the two apart."""
    changed_settings: tuple[SettingChange, ...] = ()

    @property
    def cost_change(self) -> float | None:
        """B's cost per trial relative to A's: -0.25 is a quarter less."""
        return _change(self.a.usd_per_trial, self.b.usd_per_trial)

    @property
    def latency_change(self) -> float | None:
        return _change(self.a.mean_ms, self.b.mean_ms)


def compare(
    a: ConfigurationResults,
    b: ConfigurationResults,
    *,
    difference: float = DEFAULT_DIFFERENCE,
    max_regressions: int | None = None,
    comparisons: int = 1,
) -> Comparison:
    """Compare the candidate `b` with the baseline `a`.

    `difference` is the smallest gap in pass rate that matters, for `cases_needed`. `comparisons`
    counts those made together with this one, which each then need stronger evidence.
    """
    if not _SMALLEST_DIFFERENCE <= difference <= 1:
        raise InputError(
            f"The difference to look for must be from {_SMALLEST_DIFFERENCE} to 1, such as 0.05 "
            f"for 5 points, not {difference:g}."
        )
    if max_regressions is not None and max_regressions < 0:
        raise InputError(f"--max-regressions must be 0 or more, not {max_regressions}.")
    pairing = Pairing(a, b)
    evidence = weigh(pairing, comparisons)
    estimate, shared = evidence.estimate, pairing.shared.items()
    rates = evidence.a, evidence.b
    intervals = evidence.a.interval(), evidence.b.interval()
    first, second = (
        _compared(side, name, rate.mean if rate.cases else None, _rows(side, pairing))
        for side, name, rate in zip((a, b), pairing.names, rates, strict=True)
    )
    needed = cases_needed(difference, estimate.spread or Spread(), comparisons)
    scores = compare_scores(pairing, comparisons)
    tags = fallen_tags(pairing, scores)
    only_measured = bool(scores) and all(s.only_measures for s in (a, b))
    only_measured &= evidence.a.mean == evidence.b.mean == 1
    decision = decide(pairing, evidence, max_regressions, tags, scores)
    fell = f" It is surely worse on {tags_named(tags)}." if tags else ""
    suites = different_suites(a.table.info, b.table.info)
    unread = {side.table.info.id: side.table.info.unread for side in (a, b)}
    found = Comparison(
        a=first,
        b=second,
        method=evidence.method,
        cases=evidence.cases,
        difference=estimate.difference,
        interval=estimate.interval,
        p_value=estimate.p_value,
        verdict=estimate.verdict,
        settled=evidence.settled,
        wilson=Overlap(*intervals, overlap_verdict(*intervals)),
        regressed=pairing.regressed,
        fixed=pairing.fixed,
        critical_regressions=pairing.critical_regressions,
        new_critical_failures=pairing.new_critical_failures,
        only_in_a=pairing.only_in_a,
        only_in_b=pairing.only_in_b,
        changed=pairing.changed,
        errored=tuple(case_id for case_id, (x, y) in shared if x.errors or y.errors),
        pending=tuple(case_id for case_id, (x, y) in shared if x.pending or y.pending),
        cases_needed=needed,
        difference_sought=difference,
        headline=with_scores(headline(pairing, evidence), pairing, scores, only_measured) + fell,
        advice=advice(evidence, difference, needed),
        caveats=(*caveats(pairing, evidence, comparisons), *score_caveats(pairing, scores)),
        decision=unless_unread(decision, sum(unread.values())).after(suites),
        regressed_tags=tags,
        scores=scores,
        only_measured=only_measured,
        changed_settings=changed_settings(pairing),
    )
    if not ((subset := subset_of(pairing)) and subset.failed_in):
        return found
    # Cases that were chosen by their results would show a gain even if nothing had changed.
    return replace(
        found,
        verdict="inconclusive",
        settled=False,
        wilson=replace(found.wilson, verdict="inconclusive"),
        headline=on_chosen_failures(pairing, evidence),
        advice="Run the whole suite to see what the change is worth.",
        regressed_tags=(),
        scores={},
    )


def _rows(side: ConfigurationResults, pairing: Pairing) -> Sequence[TrialRow]:
    if pairing.shared:
        return where(side.rows, "case_id", pairing.scored.__contains__)
    return where(side.rows, "status", lambda status: status != "error")


def _compared(
    side: ConfigurationResults, name: str, rate: float | None, rows: Sequence[TrialRow]
) -> Compared:
    usd, ms = (mean(list(column(rows, name))) for name in ("cost_usd", "elapsed_ms"))
    return Compared(side.table.info.id, side.configuration_id, name, rate, usd, ms)


def _change(before: float | None, after: float | None) -> float | None:
    return after / before - 1 if before and after is not None else None


def decide(
    pairing: Pairing,
    evidence: Evidence,
    max_regressions: int | None,
    tags: Sequence[str],
    scores: Mapping[str, ScoreDifference],
) -> Decision:
    a, b = pairing.names
    if failure := _failure(pairing, evidence, max_regressions):
        return Decision("fails", f"{b} {failure}.")
    if subset := subset_of(pairing):
        return Decision("undecided", f"{b} cannot be judged against {a} on {subset}.")
    if pairing.changed and not pairing.shared:
        scores = {}  # As with passes, a fall may only mean that the edited cases are harder.
    if lower := surely(scores, "worse"):
        return Decision("fails", f"{b} scores lower than {a} on {means_named(scores, lower)}.")
    if lower := lower_f1(scores):
        return Decision("fails", f"{b} has a lower macro-F1 than {a} on {figures.names(lower)}.")
    if doubt := _doubt(pairing, evidence, max_regressions) or _score_doubt(pairing, scores):
        return Decision("undecided", f"{b} cannot be judged against {a}: {doubt}.")
    if any(map(pairing.groups_hide_a_fall, _differences(pairing, scores))):
        return Decision(
            "undecided",
            f"{b} did worse than {a}, but the cases are in too few groups or copies to rule out "
            "luck. Make the groups smaller, or add more of them.",
        )
    better = evidence.estimate.verdict == "better" and evidence.settled
    finding = f"is better than {a}" if better else f"is not shown to be worse than {a}"
    if higher := surely(scores, "better"):
        finding += f", and scores higher on {figures.names(higher)}"
    if regressed := pairing.regressed:
        finding += f", though {counted(len(regressed), 'case')} regressed"
    if tags:
        finding += f", and {tags_named(tags)} fell"
    aside = f" The {evidence.unknown} could not change that." if evidence.unknown else ""
    added = pairing.only_in_b if pairing.shared and len(pairing.only_in_b) > evidence.cases else ()
    if failing := sum(bool(pairing.b.tallies[case_id].failed) for case_id in added):
        aside += f" Most of its cases are new and not compared, and it fails {failing:,} of those."
    return Decision("holds", f"{b} {finding}.{aside}")


def _failure(pairing: Pairing, evidence: Evidence, max_regressions: int | None) -> str | None:
    """What fails the candidate even if every unknown trial went its way."""
    a, _ = pairing.names
    if critical := pairing.critical_regressions:
        return f"regressed on {counted(len(critical), 'critical case')} ({figures.names(critical)})"
    if new := pairing.new_critical_failures:
        return f"failed {counted(len(new), 'new or changed critical case')} ({figures.names(new)})"
    # With no case left in common, a fall may only mean that the edited cases are harder.
    alike = (pairing.shared or not pairing.changed) and not subset_of(pairing)
    if alike and evidence.estimate.verdict == "worse" and evidence.settled:
        return f"is worse than {a}"
    regressed = pairing.regressed
    if max_regressions is not None and len(regressed) > max_regressions:
        return (
            f"regressed on {counted(len(regressed), 'case')} ({figures.names(regressed)}), "
            f"and the limit is {max_regressions:,}"
        )
    return None


def _why_changed(pairing: Pairing) -> str:
    both, causes = pairing.on_both_sides, "their data, checks or judge"
    if any(bool(a.identities) != bool(b.identities) for a, b in both):
        causes += ", or in the prompt under defaults, which an older run cannot tell from its cases"
    return (
        f"{len(pairing.changed):,} of the {counted(len(both), 'case')} that both sides have "
        f"({figures.names(pairing.changed)}) changed in {causes}. That is more than a tenth, so "
        "run the baseline again on today's cases"
    )


def _differences(pairing: Pairing, check_ids: Iterable[str]) -> Iterator[dict[str, float]]:
    """By case id, on passes and then on each score. Only cases in groups need them."""
    if pairing.units:
        yield {case_id: b.worst - a.worst for case_id, (a, b) in pairing.scored.items()}
        for check_id in check_ids:
            means = ((name, a.mean, b.mean) for name, a, b in paired_cases(pairing, check_id))
            yield {name: b - a for name, a, b in means if a is not None and b is not None}


def _score_doubt(pairing: Pairing, scores: Mapping[str, ScoreDifference]) -> str | None:
    a, b = pairing.a, pairing.b
    # A function's code is no part of a case, so the cases still pair once it returns numbers.
    functions = {check.id for check in b.scored_checks if check.tentative}
    if new := (functions & b.measuring) - a.scores.keys():
        graded = {mark.id for row in a.rows if row.case_id in pairing.shared for mark in row.checks}
        if lapsed := sorted(new & graded):
            return (
                f"{figures.names(lapsed)} passed or failed there, and now only measures. "
                "Rescore the baseline, or return True or False again"
            )
    at_risk = [check_id for check_id, score in scores.items() if score.could_be_worse]
    return f"missing scores could hide a fall on {figures.names(at_risk)}" if at_risk else None


def _doubt(pairing: Pairing, evidence: Evidence, max_regressions: int | None) -> str | None:
    """What keeps a candidate that has not failed from passing."""
    if pairing.changed and len(pairing.changed) > _MOST_CHANGED * len(pairing.on_both_sides):
        return _why_changed(pairing)
    if evidence.estimate.difference is None:
        cause = f", with {evidence.unknown}" if evidence.unknown else ""
        return f"there are no scored cases to compare{cause}"
    if evidence.could_be_worse:
        return f"{evidence.unknown} could change the verdict"
    at_risk = [case_id for case_id, (a, b) in pairing.shared.items() if b.worst < a.best]
    critical = [case_id for case_id in at_risk if case_id in pairing.critical]
    critical += [case_id for case_id, tally in pairing.new_critical.items() if tally.unknown]
    if critical:
        cases = counted(len(critical), "critical case")
        return f"results are missing for {cases} ({figures.names(critical)})"
    if max_regressions is None:
        return None
    if not pairing.shared:
        return "they share no case, so regressions cannot be counted"
    if len(at_risk) > max_regressions:
        unknown = unknown_trials([tally for case in at_risk for tally in pairing.shared[case]])
        return f"{unknown} could take the regressions past the limit of {max_regressions:,}"
    return None
