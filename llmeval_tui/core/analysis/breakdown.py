"""Where the passes and failures are: by tag, complexity, check and rule, and at what price."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from llmeval_tui.core.analysis.candidates import Candidate
from llmeval_tui.core.analysis.metrics import AXES
from llmeval_tui.core.analysis.pairing import Pairing
from llmeval_tui.core.analysis.results import CaseCounts, ConfigurationResults
from llmeval_tui.core.analysis.tags import Shares, shares_by_tag
from llmeval_tui.core.model.columns import column, fields
from llmeval_tui.core.model.trial import CaseRow
from llmeval_tui.core.stats.differences import DifferenceEstimate, Mean


@dataclass(frozen=True, slots=True)
class GroupRate:
    name: str
    pass_rate: float | None
    pass_interval: tuple[float, float]
    passed: int
    failed: int
    unscored: int
    """Like `passed` and `failed`, a count of trials: errored, pending or not evaluated."""


@dataclass(frozen=True, slots=True)
class GroupDifference:
    """B against A on the paired cases of one group, corrected for the number of groups."""

    name: str
    cases: int
    a: float
    b: float
    estimate: DifferenceEstimate


@dataclass(frozen=True, slots=True)
class RuleViolations:
    check_id: str
    kind: str
    violations: int
    trials: int
    cases: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Point:
    configuration_id: str
    pass_rate: float
    value: float
    """USD per trial, or mean milliseconds."""
    on_frontier: bool
    """No other configuration is as good on both axes and better on one."""


def rates_by_tag(side: ConfigurationResults) -> list[GroupRate]:
    return _rates_by(side, lambda case: case.tags)


def rates_by_complexity(side: ConfigurationResults) -> list[GroupRate]:
    return _rates_by(side, lambda case: (case.complexity,))


def rates_by_check(side: ConfigurationResults) -> list[GroupRate]:
    """Each check's rate over the trials in which it was evaluated, in the order first seen."""
    marks: Counter[tuple[str, str]] = Counter()
    for checks, trials in Counter(column(side.rows, "checks")).items():
        for check in checks:
            marks[check.id, check.status] += trials
    rates = {
        name: side.rate(shares, marks[name, "passed"] + marks[name, "failed"])
        for name, shares in _check_shares(side)
    }
    groups = []
    for name in dict.fromkeys(name for name, _ in marks if name not in side.measuring):
        passed, failed = marks[name, "passed"], marks[name, "failed"]
        unscored = marks[name, "error"] + marks[name, "not_evaluated"]
        groups.append(_group(name, rates.get(name), passed, failed, unscored))
    return groups


def weakest_first(columns: Sequence[Mapping[str, GroupRate]]) -> list[str]:
    """The groups that have a failure, from each configuration's groups by name."""
    if all(len({group.pass_rate for group in column.values()}) < 2 for column in columns):
        return []
    failing = [group for column in columns for group in column.values() if group.failed]
    if all(group.passed + group.failed == 1 for group in failing):
        return []  # Groups of one trial only repeat the list of failures.
    # By the interval's upper end, so that one failure in one trial does not outrank 50 in 100.
    failing.sort(key=lambda group: group.pass_interval[1])
    return list(dict.fromkeys(group.name for group in failing))


def differences_by_tag(a: ConfigurationResults, b: ConfigurationResults) -> list[GroupDifference]:
    pairing = Pairing(a, b)
    return _differences(pairing, shares_by_tag(pairing))


def differences_by_check(a: ConfigurationResults, b: ConfigurationResults) -> list[GroupDifference]:
    """For each check, on the paired cases where both sides had it evaluated."""
    pairing, before = Pairing(a, b), dict(_check_shares(a))
    groups = {
        name: {
            case_id: (before[name][case_id], share)
            for case_id, share in shares.items()
            if case_id in pairing.scored and case_id in before[name]
        }
        for name, shares in _check_shares(b)
        if name in before and name not in a.measuring & b.measuring
    }
    return _differences(pairing, {name: pairs for name, pairs in groups.items() if pairs})


def violations_by_rule(side: ConfigurationResults) -> list[RuleViolations]:
    """The trajectory rules that were broken, the one broken in most trials first."""
    broken: defaultdict[tuple[str, str], list[tuple[str, int]]] = defaultdict(list)
    for case_id, checks in fields(side.rows, "case_id", "checks"):
        for check in checks:
            if check.violations:
                broken[check.id, check.kind].append((case_id, check.violations))
    rules = [
        RuleViolations(
            check_id,
            kind,
            violations=sum(count for _, count in trials),
            trials=len(trials),
            cases=tuple(dict.fromkeys(case_id for case_id, _ in trials)),
        )
        for (check_id, kind), trials in broken.items()
    ]
    return sorted(rules, key=lambda rule: -rule.trials)


def frontier(candidates: Sequence[Candidate], axis: str) -> list[Point]:
    """Pass rate against `axis`, lowest value first. A candidate with either unknown is left out."""
    known = sorted(
        (value, c.pass_rate, c.configuration_id)
        for c in candidates
        if (value := AXES[axis].per_trial(c)) is not None and c.pass_rate is not None
    )

    def beaten(value: float, rate: float) -> bool:
        return any(v <= value and r >= rate and (v, r) != (value, rate) for v, r, _ in known)

    return [Point(name, rate, value, not beaten(value, rate)) for value, rate, name in known]


def _rates_by(
    side: ConfigurationResults, names_of: Callable[[CaseRow], Iterable[str]]
) -> list[GroupRate]:
    if side.has_no_pass_rate:
        return []
    groups: defaultdict[str, dict[str, CaseCounts]] = defaultdict(dict)
    for case in side.table.cases:
        if tally := side.due.get(case.id):
            for name in set(names_of(case)):
                groups[name][case.id] = tally
    return [
        _group(
            name,
            side.observed_rate(tallies),
            passed=sum(tally.passed for tally in tallies.values()),
            failed=sum(tally.failed for tally in tallies.values()),
            unscored=sum(tally.unknown for tally in tallies.values()),
        )
        for name, tallies in sorted(groups.items())
    ]


def _group(name: str, rate: Mean | None, passed: int, failed: int, unscored: int) -> GroupRate:
    mean, interval = (rate.mean, rate.interval()) if rate else (None, (0.0, 1.0))
    return GroupRate(name, mean, interval, passed, failed, unscored)


def _check_shares(side: ConfigurationResults) -> Iterator[tuple[str, dict[str, float]]]:
    """Each check in turn, with the share of its evaluations that passed, by case."""
    failures: defaultdict[str, list[str]] = defaultdict(list)
    evaluations: defaultdict[str, list[str]] = defaultdict(list)
    for case_id, checks in fields(side.rows, "case_id", "checks"):
        for check_id, _, status, _ in checks:
            if status == "failed":
                failures[check_id].append(case_id)
            if status in ("passed", "failed"):
                evaluations[check_id].append(case_id)
    for name, case_ids in evaluations.items():
        shares, failed = dict.fromkeys(case_ids, 1.0), Counter(failures[name])
        for case, n in Counter(filter(failed.__contains__, case_ids)).items():
            shares[case] = (n - failed[case]) / n
        yield name, shares


def _differences(pairing: Pairing, groups: Mapping[str, Shares]) -> list[GroupDifference]:
    return [
        GroupDifference(
            name,
            cases=len(pairs),
            a=sum(a for a, _ in pairs.values()) / len(pairs),
            b=sum(b for _, b in pairs.values()) / len(pairs),
            estimate=pairing.estimate({case: b - a for case, (a, b) in pairs.items()}, len(groups)),
        )
        for name, pairs in groups.items()
    ]
