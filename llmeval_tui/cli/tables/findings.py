"""The first cases that went badly: what was asked, what came back, and what was expected."""

from collections import Counter
from collections.abc import Sequence

from rich.text import Text

from llmeval_tui.cli.tables.page import Page, styled
from llmeval_tui.core.analysis import figures
from llmeval_tui.core.model.text import excerpt
from llmeval_tui.core.model.trial import Trial
from llmeval_tui.core.reports import excerpts
from llmeval_tui.core.reports.view import Finding, ReportView

MOST_FINDINGS = 50
_FEW_FINDINGS = 3
_BRIEF_SIZE, _FULL_SIZE = 240, 4000
_STEP_WIDTH = 64
_INDENT = 4
_LABEL_WIDTH = 8
_SHORT_TITLES = {"Instructions": "system", "Earlier turns": "turns", "Attachments": "files"}


def add_findings(page: Page, view: ReportView, with_outputs: bool) -> None:
    findings = view.findings if with_outputs else _varied(view.findings)[:_FEW_FINDINGS]
    if not findings:
        return
    part = f"{len(findings)} of {view.findings_total:,}"
    hint = "" if with_outputs else "; --with-outputs shows more"
    page.heading(view.findings_title, part + hint if len(findings) < view.findings_total else "")
    for number, finding in enumerate(findings):
        if number:
            page.gap()
        _add_finding(page, finding, with_outputs)


def _varied(findings: Sequence[Finding]) -> list[Finding]:
    """One of each kind of fault comes before a second of any."""
    seen: Counter[tuple[str, ...]] = Counter()

    def turn(finding: Finding) -> int:
        side, trial = finding.trials[-1]
        kind = (side, *(check.id for check in trial.checks if not check.verdict.passed))
        seen[kind] += 1
        return seen[kind]

    return sorted(findings, key=turn)


def _add_finding(page: Page, finding: Finding, with_outputs: bool) -> None:
    *earlier, (side, trial) = finding.trials
    sign, colour = ("? ", "yellow") if trial.status == "error" else ("✗ ", "red")
    marks = [mark for mark in finding.marks if mark != "simulated"]
    title = Text.assemble(
        styled(figures.name(finding.case_id), "bold"),
        styled(" · ".join([f" on {side}", *marks]), "dim"),
    )
    page.text(title, lead=styled(sign, colour))

    def add(label: str, section: excerpts.Section) -> None:
        shown = excerpts.fitted(section, _FULL_SIZE) if with_outputs else _brief(section.text)
        lead = styled(f"{label} ".ljust(_LABEL_WIDTH), "dim")
        page.text(shown or styled("(empty)", "dim"), indent=_INDENT, lead=lead)

    for section in excerpts.asked(finding.prompt):
        if with_outputs or section.kind != "background":
            add(_SHORT_TITLES.get(section.title, section.title.lower()), section)
    for _, before in earlier:
        for section in excerpts.answered(before):
            if section.kind == "answer":
                add("before", section)
    for section in excerpts.answered(trial):
        if section.kind == "steps":
            _add_steps(page, trial, with_outputs)
        elif with_outputs or section.kind != "background":
            add(section.title.lower(), section)
    for problem in excerpts.problems(trial):
        text = excerpts.fitted(problem, _FULL_SIZE if with_outputs else _BRIEF_SIZE * 3)
        first, *rest = text.split("\n")
        label = problem.name if problem.status == "failed" else problem.label
        page.text(Text.assemble(styled(f"{label}: ", colour), styled(first)), indent=_INDENT)
        for line in rest:
            page.text(line, indent=_INDENT + 2)


def _brief(text: str) -> str:
    """One line with both ends: a question follows its context, and a fault is often last."""
    line, half = " ".join(text.split()), _BRIEF_SIZE // 2
    return line if len(line) <= _BRIEF_SIZE else f"{line[:half]} … {line[-half:]}"


def _add_steps(page: Page, trial: Trial, with_outputs: bool) -> None:
    label = "steps"
    for line in excerpts.trajectory(trial):
        step = line.action + (f" → {line.outcome}" if line.outcome else "")
        lead = styled(f"{label:{_LABEL_WIDTH}}{line.number}. ", "dim")
        page.text(step if with_outputs else excerpt(step, _STEP_WIDTH), indent=_INDENT, lead=lead)
        if line.violations:
            beneath = _INDENT + lead.cell_len
            page.text(styled(line.violations, "red"), indent=beneath, lead=styled("✗ ", "red"))
        label = ""
