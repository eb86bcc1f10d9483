"""What a page for people says of a run or a comparison. Markdown and HTML only lay it out."""

import heapq
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property, partial
from itertools import islice

from llmeval_tui.core.analysis import figures, metrics
from llmeval_tui.core.analysis.candidates import Candidate
from llmeval_tui.core.analysis.comparison import Comparison
from llmeval_tui.core.analysis.decision import NO_REGRESSION, Decision
from llmeval_tui.core.analysis.report import Report
from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.analysis.selection import Selection
from llmeval_tui.core.analysis.trajectories import align
from llmeval_tui.core.model.columns import where
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.run import RunInfo, RunTable
from llmeval_tui.core.model.text import counted, excerpt, plain
from llmeval_tui.core.model.trial import Trial
from llmeval_tui.core.reports import attempt
from llmeval_tui.core.reports.aligned_steps import AlignedSteps, aligned_steps
from llmeval_tui.core.reports.changes import Changes, telling_keys
from llmeval_tui.core.reports.failure_groups import FailureGroup, failure_groups
from llmeval_tui.core.reports.json_results import simulated_ids
from llmeval_tui.core.reports.prompt_diff import PromptChange, prompt_changes
from llmeval_tui.core.reports.regressions import Regressions, explain, explain_within
from llmeval_tui.core.reports.score_tables import Table, score_changes, score_tables
from llmeval_tui.core.store.lookups import input_start, last_trial, run_beside
from llmeval_tui.core.store.stored_run import StoredRun

_GATE_WORDS = {"holds": "meets the gate", "fails": "fails the gate", "undecided": "undecided"}
_CRITICAL_WORDS = {"holds": "qualifies", "fails": "fails a critical case", "undecided": "undecided"}
_GENERATED_ID = re.compile(r"[0-9a-f]{12}")
_OVERLAP = {
    "better": "lie apart, in favour of {b}",
    "worse": "lie apart, in favour of {a}",
    "inconclusive": "overlap, so it names no winner",
}


@dataclass(frozen=True, slots=True)
class CandidateLine:
    candidate: Candidate
    simulated: bool
    selected: bool
    badge: str
    model: str
    cells: dict[str, str]
    """By heading. A column that says nothing of any candidate is left out."""


@dataclass(frozen=True)
class Finding:
    """A case that went badly, with one trial of it, or in a comparison one of each side."""

    case_id: str
    marks: tuple[str, ...]
    prompt: Prompt | None
    trials: tuple[tuple[str, Trial], ...]
    """Each with the name of its side. The last is the one that went badly."""

    @cached_property
    def steps(self) -> AlignedSteps | None:
        """Both sides' trajectories, if there are two."""
        return aligned_steps(*(trial for _, trial in self.trials)) if self.trials[1:] else None

    @property
    def input_start(self) -> str:
        return excerpt(self.prompt.input, 100) if self.prompt else ""


@dataclass(frozen=True, slots=True, kw_only=True)
class ReportView:
    subject: str
    facts: Sequence[str]
    decision: Decision
    simulated: bool
    selection_note: str = ""
    choice: Selection | None = None
    """The selection, where it is advice to use it."""
    sides: Sequence[ConfigurationResults]
    side_names: Sequence[str]
    models: Mapping[tuple[str, str], str]
    """What answered, by run id and configuration id."""
    has_baseline: bool
    gate_rate: float | None = None
    """The pass rate that the suite's own gate asks for."""
    candidates: Sequence[CandidateLine] = ()
    score_tables: Sequence[Table] = ()
    comparisons: Sequence[Comparison]
    regressions: Mapping[str, Regressions]
    """By the id of a comparison's candidate."""
    failure_groups: Sequence[FailureGroup] = ()
    input_start: Callable[[str], str]
    """Of a case, by its id."""
    prompt_changes: Callable[[Comparison], list[PromptChange]]
    """They quote the prompts, so only a page with outputs asks for them."""
    findings_title: str
    findings: Sequence[Finding]
    findings_total: int
    limitations: Sequence[str] = ()

    @property
    def verdict(self) -> str:
        return self.decision.title

    @property
    def grounds(self) -> str:
        return self.decision.grounds

    def why_regressed(self, comparison: Comparison) -> Regressions:
        return self.regressions[comparison.b.configuration_id]

    def case_name(self, case_id: str) -> str:
        """For a list of cases that failed. An id that is a digest gets the start of its input."""
        start = self.input_start(case_id) if _GENERATED_ID.search(case_id) else ""
        return figures.name(case_id) + (f" ({plain(excerpt(start, 40))})" if start else "")

    def left_out(self, shown: int) -> str:
        """What to say where only the first `shown` findings fit."""
        if shown == self.findings_total:
            return ""
        return f"Showing {shown:,} of {self.findings_total:,}. The CSV export has them all."


def of_report(
    run: StoredRun,
    table: RunTable,
    report: Report,
    most_findings: int,
    *,
    with_passes: bool = False,
) -> ReportView:
    """`with_passes`, cases that passed take what room the failures leave among the findings."""
    info, baseline = report.info, report.baseline
    sides = ConfigurationResults.each(table)
    findings, total = _failures(run, sides, report, most_findings)
    if with_passes:
        findings += islice(_passes(run, sides), most_findings - len(findings))
    groups = failure_groups(run)
    facts = [_run_fact(info), _date(info)]
    if baseline:
        facts.append(f"baseline {_run_fact(baseline)}")
    if info.status != "finished":
        facts.append("partial run")
    return ReportView(
        subject=figures.name(info.suite_id),
        facts=facts,
        decision=report.decision,
        simulated=info.simulated or bool(baseline and baseline.simulated),
        selection_note=report.selection_note,
        choice=report.selection if report.recommends and len(sides) > 1 else None,
        sides=sides,
        side_names=[side.name for side in sides],
        models=_models(baseline, info),
        has_baseline=baseline is not None,
        gate_rate=(info.gate.min_pass_rate or None) if info.gate else None,
        candidates=(lines := _candidate_lines(report)),
        score_tables=score_tables([line.candidate for line in lines]),
        comparisons=report.comparisons,
        regressions={
            c.b.configuration_id: explain_within(c, run, groups) for c in report.comparisons
        },
        failure_groups=groups,
        input_start=partial(input_start, run),
        prompt_changes=lambda c: prompt_changes(c, run_beside(run, c.a.run_id), run),
        findings_title="Failures and errors",
        findings=findings,
        findings_total=total,
        limitations=report.limitations,
    )


def of_comparison(
    comparison: Comparison, a: StoredRun, b: StoredRun, most_findings: int
) -> ReportView:
    changes = Changes(comparison, a, b)
    before, after = changes.a.table.info, changes.b.table.info
    cases = [*comparison.critical_regressions, *comparison.new_critical_failures]
    cases = list(dict.fromkeys([*cases, *comparison.regressed]))
    return ReportView(
        subject=figures.name(after.suite_id),
        facts=[f"baseline {_run_fact(before)}", f"candidate {_run_fact(after)}"],
        decision=comparison.decision.titled(NO_REGRESSION),
        simulated=changes.a.simulated or changes.b.simulated,
        sides=[changes.a, changes.b],
        side_names=[comparison.a.name, comparison.b.name],
        models=_models(before, after),
        has_baseline=True,
        comparisons=[comparison],
        regressions={comparison.b.configuration_id: explain(comparison, a, b)},
        input_start=partial(input_start, b),
        prompt_changes=lambda c: prompt_changes(c, a, b),
        findings_title="Regressions",
        findings=[_regression(changes, case_id) for case_id in cases[:most_findings]],
        findings_total=len(cases),
    )


def comparison_title(comparison: Comparison) -> str:
    return f"{comparison.b.name} against {comparison.a.name}"


def comparison_figures(c: Comparison) -> dict[str, str]:
    """The figures behind a comparison's headline, by label."""
    differs = {"Differs in": ", ".join(map(str, c.changed_settings))} if c.changed_settings else {}
    if c.difference is None:
        return differs | score_changes(c)
    method = "unpaired" if c.method == "unpaired" else f"on {counted(c.cases, 'paired case')}"
    overlap = _OVERLAP[c.wilson.verdict].format(a=c.a.name, b=c.b.name)
    lines = {
        "Difference": (
            f"{figures.points(c.difference)} {method} (95% range "
            f"{figures.points_interval(c.interval)}, p {figures.p_value(c.p_value)})"
        ),
        "Conservative rule": (
            f"the intervals {figures.interval(c.wilson.a)} and {figures.interval(c.wilson.b)} "
            f"{overlap}"
        ),
    }
    lines = differs | ({} if c.only_measured else lines) | score_changes(c)
    for label, show, a, b, change in (
        ("Cost per trial", figures.dollars, c.a.usd_per_trial, c.b.usd_per_trial, c.cost_change),
        ("Mean time", figures.milliseconds, c.a.mean_ms, c.b.mean_ms, c.latency_change),
    ):
        if a is not None or b is not None:
            relative = "" if change is None else f" ({figures.change(change)})"
            lines[label] = f"{show(a)} → {show(b)}{relative}"
    return lines


def comparison_notes(comparison: Comparison) -> list[str]:
    open_question = comparison.verdict == "inconclusive" and not comparison.only_measured
    advice = [comparison.advice] if open_question else []
    return [*advice, *comparison.caveats]


def groups_table(groups: Sequence[FailureGroup], most: int) -> Table:
    rows = [
        [
            *map(figures.name, (group.configuration_id, group.source)),
            plain(excerpt(group.cause.text, 130)),
            f"{len(group.case_ids):,}",
        ]
        for group in groups[:most]
    ]
    note = f"the largest {most} of {len(groups):,} groups" if len(groups) > most else ""
    headings = ["Configuration", "Check", "What went wrong", "Cases"]
    return Table("What goes wrong most", note, headings, rows, names=3)


def case_lists(
    c: Comparison, most: int, name_failure: Callable[[str], str] = figures.name
) -> Iterator[tuple[str, list[str]]]:
    """Each list of cases or tags that is not empty, with its label and at most `most` names."""
    failures = {*c.regressed, *c.fixed, *c.new_critical_failures, *c.errored}
    for label, ids in listed_ids(c).items():
        more = [f"and {len(ids) - most:,} more"] if len(ids) > most else []
        names = [(name_failure if each in failures else figures.name)(each) for each in ids[:most]]
        yield f"{label} ({len(ids):,})", [*names, *more]


def listed_ids(c: Comparison) -> dict[str, Sequence[str]]:
    lists = {
        "Critical regressions": c.critical_regressions,
        "New critical failures": c.new_critical_failures,
        "Tags that fell": c.regressed_tags,
        "Regressed": c.regressed,
        **{
            f"Fell most on {figures.name(check_id)}": score.fell_most
            for check_id, score in c.scores.items()
            if score.verdict == "worse" and not score.macro_f1
        },
        "Fixed": c.fixed,
        "Changed, so not paired": c.changed,
        "Only in the baseline": c.only_in_a,
        "Only in the candidate": c.only_in_b,
        "Errored": c.errored,
        "Not run": c.pending,
    }
    return {label: ids for label, ids in lists.items() if ids}


def regressions(report: Report) -> set[tuple[str, str]]:
    """(configuration id, case id) of what regressed against the baseline, if there is one."""
    comparisons = report.comparisons if report.baseline else ()
    return {(c.b.configuration_id, case_id) for c in comparisons for case_id in c.regressed}


def _run_fact(info: RunInfo) -> str:
    revision = f", revision {figures.name(info.revision)}" if info.revision else ""
    about = f" ({words})" if (words := attempt.about(info)) else ""
    return f"run {figures.name(info.id)}{revision}{about}"


def _models(*runs: RunInfo | None) -> dict[tuple[str, str], str]:
    return {
        (info.id, c.id): figures.name(f"{c.model} ({c.provider})" if c.model else c.provider)
        for info in filter(None, runs)
        for c in info.configurations
    }


def _date(info: RunInfo) -> str:
    return f"{datetime.fromtimestamp(info.created_at, UTC):%Y-%m-%d %H:%M} UTC"


def _candidate_lines(report: Report) -> list[CandidateLine]:
    simulated, models = simulated_ids(report.info), _models(report.info)
    columns = [
        metric
        for metric in metrics.columns(report.info, report.candidates, "reports")
        if any(metric.cell(c) not in ("0", figures.UNKNOWN) for c in report.candidates)
    ]
    words = _GATE_WORDS if report.info.gate or not report.info.seeks_quality else _CRITICAL_WORDS
    if report.only_measured:
        words = words | {"holds": "measured"}
    return [
        CandidateLine(
            c,
            simulated=c.configuration_id in simulated,
            selected=(selected := report.is_selected(c.configuration_id)),
            model=models[report.info.id, c.configuration_id],
            badge="selected" if selected else words[c.gate.status],
            cells={metric.heading: metric.cell(c) for metric in columns},
        )
        for c in (report.ranked() if report.info.seeks_quality else report.candidates)
    ]


def _failures(
    run: StoredRun, sides: Sequence[ConfigurationResults], report: Report, most: int
) -> tuple[list[Finding], int]:
    """Regressions and critical cases first, and then the configurations in turn."""
    regressed = regressions(report)
    ranked = []
    for side in sides:
        keys = telling_keys(where(side.rows, "status", lambda status: status != "passed"))
        for turn, (case_id, key) in enumerate(keys.items()):
            is_regression = (side.configuration_id, case_id) in regressed
            ranked.append(((not is_regression, case_id not in side.critical, turn), key, side))
    findings = []
    baselines = {c.b.configuration_id: c for c in report.comparisons}
    for rank, key, side in heapq.nsmallest(most, ranked, key=lambda entry: entry[0]):
        if trial := run.trial(key):
            marks = _marks(side, key.case_id, regressed=not rank[0])
            before = _agent_that_passed(run, baselines.get(key.configuration_id), trial)
            trials = (*before, (side.name, trial))
            findings.append(Finding(key.case_id, marks, run.prompt(key), trials))
    return findings, len(ranked)


def _passes(run: StoredRun, sides: Sequence[ConfigurationResults]) -> Iterator[Finding]:
    for case_id in (case.id for case in sides[0].table.cases) if sides else ():
        for side in (side for side in sides if case_id in side.tallies):
            tally = side.tallies[case_id]
            if tally.passed == tally.finished and (
                trial := last_trial(run, case_id, side.configuration_id, "passed")
            ):
                marks = _marks(side, case_id, regressed=False)
                yield Finding(case_id, marks, run.prompt(trial.key), ((side.name, trial),))


def _agent_that_passed(
    run: StoredRun, comparison: Comparison | None, trial: Trial
) -> Iterator[tuple[str, Trial]]:
    """Side A's trial of a case that regressed, where its steps can show why."""
    case_id = trial.key.case_id
    if comparison and trial.steps is not None and case_id in comparison.regressed:
        a = run_beside(run, comparison.a.run_id)
        before = a and last_trial(a, case_id, comparison.a.configuration_id, "passed")
        if before and align(before.outcome, trial.outcome):
            yield comparison.a.name, before


def _regression(changes: Changes, case_id: str) -> Finding:
    comparison = changes.comparison
    sides = zip((comparison.a.name, comparison.b.name), changes.trials(case_id), strict=True)
    trials = tuple((name, trial) for name, trial in sides if trial)
    marks = _marks(changes.b, case_id, regressed=case_id in comparison.regressed)
    return Finding(case_id, marks, changes.runs[1].prompt(trials[-1][1].key), trials)


def _marks(side: ConfigurationResults, case_id: str, *, regressed: bool) -> tuple[str, ...]:
    tally = side.tallies[case_id]
    marks = {
        "regressed": regressed,
        "critical": case_id in side.critical,
        f"passed {tally.passed} of {tally.planned}": tally.planned > 1,
        "simulated": side.simulated,
    }
    return tuple(mark for mark, applies in marks.items() if applies)
