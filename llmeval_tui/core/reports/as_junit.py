"""JUnit XML: the verdict is a test, and so is every planned trial.

What failed is a `failure`, what could not be found out an `error`, what has not run `skipped`.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, TextIO, TypeAlias
from xml.sax.saxutils import escape, quoteattr

from llmeval_tui.core.analysis.comparison import Comparison
from llmeval_tui.core.analysis.decision import Decision, Status
from llmeval_tui.core.analysis.report import Report
from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.model.columns import column
from llmeval_tui.core.model.text import plain
from llmeval_tui.core.model.trial import Trial, TrialRow, TrialStatus
from llmeval_tui.core.reports import excerpts, view
from llmeval_tui.core.reports.changes import CaseChange, Changes
from llmeval_tui.core.reports.failure_groups import failure_groups
from llmeval_tui.core.reports.regressions import Regressions, explain, explain_within
from llmeval_tui.core.reports.score_tables import score_changes, score_tables
from llmeval_tui.core.store.stored_run import StoredRun

Result: TypeAlias = Literal["passed", "failure", "error", "skipped"]

_TEXT_SIZE = 4000
_NAMES = 1000
_GROUPS = 20
_OF_DECISION: dict[Status, Result] = {"holds": "passed", "fails": "failure", "undecided": "error"}
_OF_TRIAL: dict[TrialStatus, Result] = {"passed": "passed", "failed": "failure", "error": "error"}
_OF_CHANGE: dict[str, tuple[Result, str]] = {
    "unchanged": ("passed", ""),
    "fixed": ("passed", ""),
    "regressed": ("failure", "Regressed"),
    "errored": ("error", "An error on one side kept it from being compared"),
    "pending": ("skipped", "Not run on one side"),
    "changed": ("skipped", "Changed since the baseline, so not compared"),
    "only_in_a": ("skipped", "Only in the baseline"),
    "only_in_b": ("skipped", "Only in the candidate"),
}


@dataclass(frozen=True, slots=True)
class _Test:
    name: str
    result: Result
    message: str = ""
    text: str = ""
    type: str | None = None
    elapsed_ms: float | None = None


@dataclass(frozen=True, slots=True)
class _Suite:
    name: str
    counts: Counter[Result]
    """Known before the tests are, as the opening tag holds them."""
    tests: Iterable[_Test]


def write_report(run: StoredRun, report: Report, stream: TextIO, with_outputs: bool) -> None:
    info = report.info
    groups = failure_groups(run)
    compared = [_comparison_text(c, explain_within(c, run, groups)) for c in report.comparisons]
    tables = [
        "\n".join(" | ".join(row) for row in (table.headings, *table.rows))
        for table in (*score_tables(report.candidates)[:1], view.groups_table(groups, _GROUPS))
        if table.rows
    ]
    text = "\n\n".join([report.selection_note, *tables, *compared, "\n".join(report.limitations)])
    regressed = view.regressions(report)
    suites = [_gate(f"{info.suite_id}.gate", info.simulated, report.decision, text)]
    for side in ConfigurationResults.each(run.report_table()):
        counts = Counter(_OF_TRIAL[status] for status in column(side.rows, "status"))
        counts["skipped"] = sum(tally.pending for tally in side.tallies.values())
        name = _marked(f"{info.suite_id}.{side.configuration_id}", side.simulated)
        suites.append(_Suite(name, counts, _trial_tests(run, side, regressed, with_outputs)))
    _write(info.suite_id, suites, stream)


def write_comparison(
    comparison: Comparison, a: StoredRun, b: StoredRun, stream: TextIO, with_outputs: bool
) -> None:
    changes = Changes(comparison, a, b)
    name, simulated = changes.b.table.info.suite_id, changes.a.simulated or changes.b.simulated
    text = _comparison_text(comparison, explain(comparison, a, b))
    gate = _gate(f"{name}.gate", simulated, comparison.decision, text)
    cases = _Suite(
        _marked(f"{name}.{view.comparison_title(comparison)}", simulated),
        Counter(_OF_CHANGE[case.change][0] for case in changes),
        (_case_test(changes, case, with_outputs) for case in changes),
    )
    _write(name, [gate, cases], stream)


def _marked(name: str, simulated: bool) -> str:
    return f"{name} (simulated)" if simulated else name


def _gate(name: str, simulated: bool, decision: Decision, text: str) -> _Suite:
    result = _OF_DECISION[decision.status]
    test = _Test("verdict", result, decision.sentence, f"{decision.sentence}\n\n{text}", "gate")
    return _Suite(_marked(name, simulated), Counter([result]), [test])


def _comparison_text(comparison: Comparison, why: Regressions) -> str:
    named = (f"{label}: {', '.join(ids)}" for label, ids in view.case_lists(comparison, _NAMES))
    scores = map(": ".join, score_changes(comparison).items())
    notes = view.comparison_notes(comparison)
    return "\n".join([comparison.headline, *scores, *named, *why.sentences(_GROUPS), *notes])


def _trial_tests(
    run: StoredRun, side: ConfigurationResults, regressed: set[tuple[str, str]], with_outputs: bool
) -> Iterator[_Test]:
    rows: defaultdict[str, dict[int, TrialRow]] = defaultdict(dict)
    for finished in side.rows:
        rows[finished.case_id][finished.repeat] = finished
    for case_id, tally in side.tallies.items():
        done = rows.pop(case_id, {})
        missing = [repeat for repeat in range(tally.planned) if repeat not in done]
        for repeat in sorted([*done, *missing[: tally.pending]]):
            name = f"{case_id} [repeat {repeat + 1}]" if tally.planned > 1 else case_id
            if row := done.get(repeat):
                is_regression = (side.configuration_id, case_id) in regressed
                yield _trial_test(name, run, row, is_regression, with_outputs)
            else:
                yield _Test(name, "skipped", "Not run")


def _trial_test(
    name: str, run: StoredRun, row: TrialRow, is_regression: bool, with_outputs: bool
) -> _Test:
    result = _OF_TRIAL[row.status]
    trial = run.trial(row.key) if with_outputs or result != "passed" else None
    if trial is None:
        return _Test(name, result, elapsed_ms=row.elapsed_ms)
    message, kind = trial.reason, row.error_category or "check"
    if is_regression and result == "failure":
        message, kind = f"Regressed: {message}", "regression"
    return _Test(name, result, message, _trial_text(run, trial), kind, row.elapsed_ms)


def _case_test(changes: Changes, case: CaseChange, with_outputs: bool) -> _Test:
    result, message = _OF_CHANGE[case.change]
    shown = with_outputs or result in ("failure", "error")
    trial = changes.trials(case.case_id)[1] if shown else None
    if trial and result == "failure":
        message = f"{message}: {trial.reason}"
    text = _trial_text(changes.runs[1], trial) if trial else ""
    kind = "regression" if result == "failure" else None
    return _Test(case.case_id, result, message, text, kind)


def _trial_text(run: StoredRun, trial: Trial) -> str:
    return excerpts.as_text(excerpts.account(trial, run.prompt(trial.key)), _TEXT_SIZE)


def _write(name: str, suites: Sequence[_Suite], stream: TextIO) -> None:
    counts: Counter[Result] = sum((suite.counts for suite in suites), Counter())
    stream.write('<?xml version="1.0" encoding="UTF-8"?>\n')
    stream.write(f"<testsuites{_attributes(name=name)}{_totals(counts)}>\n")
    for suite in suites:
        stream.write(f"  <testsuite{_attributes(name=suite.name)}{_totals(suite.counts)}>\n")
        classname = _attributes(classname=suite.name)
        for test in suite.tests:
            stream.write(f"    <testcase{classname}{_rest_of_test(test)}\n")
        stream.write("  </testsuite>\n")
    stream.write("</testsuites>\n")


def _totals(counts: Counter[Result]) -> str:
    return (
        f' tests="{counts.total()}" failures="{counts["failure"]}" errors="{counts["error"]}"'
        f' skipped="{counts["skipped"]}"'
    )


def _rest_of_test(test: _Test) -> str:
    seconds = None if test.elapsed_ms is None else f"{test.elapsed_ms / 1000:.3f}"
    opening, text = _attributes(name=test.name, time=seconds), escape(_legal(test.text))
    if test.result != "passed":
        attributes = _attributes(type=test.type, message=test.message)
        return f"{opening}><{test.result}{attributes}>{text}</{test.result}></testcase>"
    return f"{opening}><system-out>{text}</system-out></testcase>" if text else f"{opening}/>"


def _attributes(**values: str | None) -> str:
    return "".join(
        f" {name}={quoteattr(_legal(value))}" for name, value in values.items() if value is not None
    )


def _legal(text: str) -> str:
    """Without the characters that XML 1.0 forbids even when they are escaped."""
    return plain(text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")
