"""The first cases that went badly: what was asked, what came back, and what was expected."""

from collections import Counter
from collections.abc import Iterable, Sequence

from rich.text import Text

from llmeval_tui.cli.tables.page import Page, styled
from llmeval_tui.core.analysis import figures
from llmeval_tui.core.model.text import excerpt
from llmeval_tui.core.model.trial import Trial
from llmeval_tui.core.reports import excerpts
from llmeval_tui.core.reports.steps import StepLine, trajectory
from llmeval_tui.core.reports.view import Finding, ReportView, groups_table

MOST_FINDINGS = 50
_FEW_FINDINGS = 3
_FEW_GROUPS = 5
_BRIEF_SIZE, _CHAT_SIZE, _FULL_SIZE = 240, 1500, 4000
_STEP_WIDTH = 64
_INDENT = 4
_LABEL_WIDTH = 8
_SHORT_TITLES = {"Instructions": "system", "Earlier turns": "turns", "Attachments": "files"}


def add_findings(page: Page, view: ReportView, with_outputs: bool) -> None:
    findings = view.findings if with_outputs else _varied(view.findings)[:_FEW_FINDINGS]
    if not findings:
        return
    if len(view.failure_groups) < view.findings_total or len(findings) < view.findings_total:
        _add_groups(page, view, MOST_FINDINGS if with_outputs else _FEW_GROUPS)
    part = f"{len(findings)} of {view.findings_total:,}"
    hint = "" if with_outputs else "; --with-outputs shows more"
    page.heading(view.findings_title, part + hint if len(findings) < view.findings_total else "")
    for number, finding in enumerate(findings):
        if number:
            page.gap()
        _add_finding(page, finding, with_outputs)


def _add_groups(page: Page, view: ReportView, most: int) -> None:
    table = groups_table(view.failure_groups, most)
    if not table.rows:
        return
    page.heading(table.title, table.note)
    width = len(table.rows[0][-1])
    for name, check, what, cases in table.rows:
        source = f"{name} · {check}" if len(view.candidates) > 1 else check
        page.text(styled(what) + styled(f"  {source}", "dim"), lead=f"{cases:>{width}} × ")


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
    marks += [f"A is {name}" for name, _ in earlier if finding.steps]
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
    for section in (each for _, before in earlier for each in excerpts.answered(before)):
        if section.kind == "answer":
            add("A said" if finding.steps else "before", section)
    if finding.steps:
        _add_steps(page, finding.steps.lines(), with_outputs)
    for section in excerpts.answered(trial):
        if section.kind == "chat":
            _add_chat(page, section, with_outputs)
        elif section.kind == "steps" and not finding.steps:
            _add_steps(page, (("", line) for line in trajectory(trial)), with_outputs)
        elif section.kind != "steps" and (with_outputs or section.kind != "background"):
            add(section.title.lower(), section)
    _add_problems(page, trial, colour, with_outputs)


def _add_problems(page: Page, trial: Trial, colour: str, with_outputs: bool) -> None:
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


def _add_chat(page: Page, chat: excerpts.Section, with_outputs: bool) -> None:
    lines = excerpts.fitted(chat, _FULL_SIZE if with_outputs else _CHAT_SIZE).split("\n")
    for number, line in enumerate(lines):
        text = line.lstrip(" ")
        lead = ("" if number else "chat").ljust(_LABEL_WIDTH + len(line) - len(text))
        shown = styled(text if with_outputs else _brief(text), "red" if text[:1] == "✗" else "")
        page.text(shown, indent=_INDENT, lead=styled(lead, "dim"))


def _add_steps(
    page: Page, lines: Iterable[tuple[str, StepLine | None]], with_outputs: bool
) -> None:
    """Each line comes with the side that took it. One without a step is a marker."""
    for index, (side, line) in enumerate(lines):
        label = ("" if index else "steps").ljust(_LABEL_WIDTH)
        if line is None:
            page.text(styled(side, "yellow"), indent=_INDENT, lead=styled(label, "dim"))
            continue
        step = line.action + (f" → {line.outcome}" if line.outcome else "")
        lead = styled(f"{label}{side and side + ' '}{line.number}. {'  ' * line.depth}", "dim")
        page.text(step if with_outputs else excerpt(step, _STEP_WIDTH), indent=_INDENT, lead=lead)
        if line.violations:
            beneath = _INDENT + lead.cell_len
            page.text(styled(line.violations, "red"), indent=beneath, lead=styled("✗ ", "red"))
