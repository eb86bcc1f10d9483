"""Every case of a page, with how each configuration did and the groups that it is in."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.results import CaseCounts
from llmeval_tui.core.model.trial import CaseRow
from llmeval_tui.core.reports.failure_groups import FailureGroup
from llmeval_tui.core.reports.view import Finding, ReportView

_MOST_GROUPS = 200
_MOST_REASONS = 4
STATUSES = ("regressed", "fixed", "failed", "errored", "flaky", "differing", "unfinished", "passed")


class Group(NamedTuple):
    label: str
    case_ids: Sequence[str]


class CaseLine(NamedTuple):
    case: CaseRow
    place: int
    """In the suite."""
    tallies: Sequence[CaseCounts | None]
    """One for each side. None where the side lacks the case."""
    statuses: Sequence[str]
    input: str
    reasons: Sequence[FailureGroup]
    groups: Sequence[int]
    """Indexes into `CaseList.groups`."""
    findings: Sequence[Finding]


class CaseList:
    """Regressions first, then critical failures, then by how many trials did not pass."""

    def __init__(self, page: ReportView, with_outputs: bool) -> None:
        self.groups: list[Group] = []
        self.why_regressed = {
            name: [self._listed(*line) for line in why.lines(_MOST_GROUPS // 10)]
            for name, why in page.regressions.items()
        }
        """By candidate, the indexes of the groups of its regressions."""
        self.failures = [
            (self._listed(_label(group), group.case_ids), group)
            for group in page.failure_groups[:_MOST_GROUPS]
        ]
        self.lines = sorted(self._lines(page, with_outputs), key=_worst_first)
        self.by_id = {line.case.id: line for line in self.lines}
        self.tags = sorted({tag for line in self.lines for tag in line.case.tags})
        self.tag_numbers = {tag: number for number, tag in enumerate(self.tags)}
        found = {status for line in self.lines for status in line.statuses}
        self.statuses = [status for status in STATUSES if status in found]

    def _listed(self, label: str, case_ids: Sequence[str]) -> int:
        self.groups.append(Group(label, case_ids))
        return len(self.groups) - 1

    def _lines(self, page: ReportView, with_outputs: bool) -> list[CaseLine]:
        groups: defaultdict[str, list[int]] = defaultdict(list)
        reasons: defaultdict[str, list[FailureGroup]] = defaultdict(list)
        findings: defaultdict[str, list[Finding]] = defaultdict(list)
        for index, group in enumerate(self.groups):
            for case_id in group.case_ids:
                groups[case_id].append(index)
        regressions = (group for why in page.regressions.values() for group in why.by_failure)
        for failure in page.failure_groups or regressions:
            for case_id in failure.case_ids:
                reasons[case_id].append(failure)
        order = {name: place for place, name in enumerate(page.side_names)}
        beside = {trial.key for finding in page.findings for _, trial in finding.trials[:-1]}
        for finding in sorted(page.findings, key=lambda each: order[each.trials[-1][0]]):
            _, trial = finding.trials[-1]
            if trial.status != "passed" or trial.key not in beside:
                findings[finding.case_id].append(finding)
        compared = page.comparisons if page.has_baseline else ()
        changes = {
            "regressed": {case_id for c in compared for case_id in c.regressed},
            "fixed": {case_id for c in compared for case_id in c.fixed},
        }
        cases = {case.id: case for side in page.sides[-1:] for case in side.table.cases}
        cases |= {c.id: c for side in page.sides[:1] for c in side.table.cases if c.id not in cases}
        lines = []
        for place, case in enumerate(cases.values()):
            tallies = [side.tallies.get(case.id) for side in page.sides]
            statuses = [name for name, ids in changes.items() if case.id in ids]
            statuses += _statuses(tallies)
            quoted = with_outputs or "failed" in statuses or "errored" in statuses
            start = page.input_start(case.id) if quoted else ""
            why = reasons[case.id][:_MOST_REASONS]
            lines.append(
                CaseLine(
                    case, place, tallies, statuses, start, why, groups[case.id], findings[case.id]
                )
            )
        return lines


def mark(tally: CaseCounts | None) -> tuple[str, str]:
    """The tone and the sign of one side's result."""
    if tally is None or not tally.finished:
        return "", "–" if tally is None else "·"
    count = f" {tally.passed}/{tally.planned}" if tally.planned > 1 else ""
    if tally.failed:
        return ("undecided", f"~{count}") if tally.passed else ("fails", f"✗{count}")
    if tally.unknown:
        return ("undecided", f"!{count}") if tally.errors else ("", f"·{count}")
    return "holds", f"✓{count}"


def _label(group: FailureGroup) -> str:
    name, source = map(figures.name, (group.configuration_id, group.source))
    return f"{len(group.case_ids):,} on {name}, {source}: {group.cause.text}"


def _statuses(tallies: Sequence[CaseCounts | None]) -> list[str]:
    known = [tally for tally in tallies if tally]
    shares = {t.passed / (t.passed + t.failed) for t in known if t.passed or t.failed}
    applies = {
        "failed": any(t.failed for t in known),
        "errored": any(t.errors for t in known),
        "flaky": any(t.passed and t.failed for t in known),
        "differing": len(shares) > 1,
        "unfinished": any(t.pending for t in known),
        "passed": all(t.passed == t.planned for t in known),
    }
    return [status for status, does in applies.items() if does]


def _worst_first(line: CaseLine) -> tuple[bool, bool, int]:
    missed = sum(tally.failed + tally.errors for tally in line.tallies if tally)
    return "regressed" not in line.statuses, not (missed and line.case.critical), -missed
