"""Markdown that fits a pull request's comment, and in which outside text stays text."""

import html
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain
from typing import TextIO

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.comparison import Comparison
from llmeval_tui.core.analysis.report import Report
from llmeval_tui.core.model.text import excerpt, plain, utf8
from llmeval_tui.core.reports import excerpts, view
from llmeval_tui.core.reports.score_tables import Table
from llmeval_tui.core.reports.view import CandidateLine, Finding, ReportView
from llmeval_tui.core.store.stored_run import StoredRun

_ROOM = 60_000
"""Bytes. GitHub refuses a comment of more than 65,536 characters."""
_FINDINGS = 20
_NAMES = 30
_GROUPS = 8
_TEXT_SIZE = 800
_SIGNS = {"holds": "✅", "fails": "❌", "undecided": "⚠️"}

_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#]|(?<![^\W_])_|_(?![^\W_])|^[-+](?!\d)")
_LIST_NUMBER = re.compile(r"^\d+(?=[.)](?: |$))")
# GitHub finds mentions, references and links even behind a backslash, but not across a joiner.
_LINKED = re.compile(r"@|#(?=\d)|:(?=//)|\bwww(?=\.)|\bGH(?=-\d)", re.IGNORECASE)
_WORD_JOINER = "\u2060"


def write_report(run: StoredRun, report: Report, stream: TextIO, with_outputs: bool) -> None:
    stream.write(_page(view.of_report(run, run.report_table(), report, _FINDINGS), with_outputs))


def write_comparison(
    comparison: Comparison, a: StoredRun, b: StoredRun, stream: TextIO, with_outputs: bool
) -> None:
    stream.write(_page(view.of_comparison(comparison, a, b, _FINDINGS), with_outputs))


def _page(page: ReportView, with_outputs: bool) -> str:
    """Each part takes a share of the room, and the findings all that is left."""
    head = [
        *_verdict(page),
        *_share(_candidates(page), _ROOM // 3, "candidates", joint="\n"),
        *_share(map(_table, page.score_tables), _ROOM // 6, "scores"),
        *_share(
            map(partial(_comparison, page, with_outputs), page.comparisons),
            _ROOM // 3,
            "comparisons",
        ),
    ]
    if page.failure_groups:
        groups = _table(view.groups_table(page.failure_groups, _GROUPS))
        head += _share([groups], _ROOM * 7 // 8 - sum(map(_size, head)), "failure groups")
    foot = _share(_limitations(page), _ROOM // 10, "limitations", joint="\n")
    foot.append(f"<sub>llmeval · {_text(' · '.join(page.facts))}</sub>")
    findings = _fitting(map(_finding, page.findings), _ROOM - sum(map(_size, head + foot)))
    if page.findings_total:
        title = f"### {page.findings_title} ({page.findings_total:,})"
        findings = [title, *findings, page.left_out(len(findings))]
    return "\n\n".join(filter(None, chain(head, findings, foot))) + "\n"


def _share(blocks: Iterable[str], room: int, noun: str, joint: str = "\n\n") -> list[str]:
    wanted = list(blocks)
    kept = _fitting(wanted, room)
    note = f"More {noun} do not fit here. The HTML export has them all."
    return [joint.join(kept), note if len(kept) < len(wanted) else ""]


def _fitting(blocks: Iterable[str], room: int) -> list[str]:
    kept = []
    for block in blocks:
        if _size(block) > room:
            break
        room -= _size(block)
        kept.append(block)
    return kept


def _size(block: str) -> int:
    return len(utf8(block)) + 2


def _verdict(page: ReportView) -> Iterator[str]:
    yield f"## {_SIGNS[page.decision.status]} {_text(page.verdict)}: {_text(page.subject)}"
    yield _text(page.grounds)
    yield _text(page.selection_note)
    if page.simulated:
        yield "> **Simulated.** Figures from fixtures or scripts measure no real model."


def _candidates(page: ReportView) -> Iterator[str]:
    if not page.candidates:
        return
    headings = page.candidates[0].cells
    yield _row(["Configuration", "Pass rate", "95% interval", *headings, "Standing"])
    yield _row([":--", *["--:"] * (2 + len(headings)), ":--"])
    yield from map(_candidate, page.candidates)


def _candidate(line: CandidateLine) -> str:
    candidate = line.candidate
    name = figures.name(candidate.configuration_id) + (" (simulated)" if line.simulated else "")
    cells = [_text(cell) for cell in (name, *candidate.shown_rate, *line.cells.values())]
    return _row([*cells, f"**{line.badge}**" if line.selected else line.badge])


def _table(table: Table) -> str:
    aligned = [":--" if n < table.names else "--:" for n in range(len(table.headings))]
    head, *body = (_row(map(_text, row)) for row in (table.headings, *table.rows))
    title = f"### {_text(table.title)}" + (f"\n\n{_text(table.note)}" if table.note else "")
    return "\n".join([title, "", head, _row(aligned), *body])


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _comparison(page: ReportView, with_outputs: bool, comparison: Comparison) -> str:
    lists = view.case_lists(comparison, _NAMES, page.case_name)
    why = page.why_regressed(comparison).sentences(_GROUPS)
    named = {label: ", ".join(ids) for label, ids in lists}
    lines = named | view.comparison_figures(comparison)
    edits = [each.section() for each in page.prompt_changes(comparison)] if with_outputs else []
    blocks = (
        f"### {_text(view.comparison_title(comparison))}",
        _text(comparison.headline),
        "\n".join(f"- **{label}:** {_text(text)}" for label, text in lines.items()),
        *(f"**{_text(edit.label)}**\n\n{_fenced(edit)}" for edit in edits),
        "\n".join(["**Why they regressed**\n", *(f"- {_text(line)}" for line in why)]) * bool(why),
        _text(" ".join(view.comparison_notes(comparison))),
    )
    return "\n\n".join(filter(None, blocks))


def _finding(finding: Finding) -> str:
    side, trial = finding.trials[-1]
    marks = "".join(f" · {mark}" for mark in finding.marks)
    summary = (
        f"{_code(figures.name(finding.case_id))} on {_code(side)}: <b>{trial.status}</b>{marks}"
        f" · {_code(excerpt(trial.reason, 100))}"
        + (f"<br>{_code(finding.input_start)}" if finding.input_start else "")
    )
    account = excerpts.account(trial, finding.prompt)
    if finding.steps:
        own = (part for part in account if getattr(part, "kind", None) != "steps")
        account = [*own, finding.steps.section()]
    parts = [(part.label, part) for part in account]
    for _, before in finding.trials[:-1]:
        answers = (each for each in excerpts.answered(before) if each.kind == "answer")
        parts += [("The baseline's answer", answer) for answer in answers]
    body = "\n\n".join(f"**{_text(label)}**\n\n{_fenced(part)}" for label, part in parts)
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def _limitations(page: ReportView) -> Iterator[str]:
    if page.limitations:
        yield "### Limitations\n"
        yield from (f"- {_text(limitation)}" for limitation in page.limitations)


def _text(text: str) -> str:
    """On one line, and neither markup nor a mention."""
    line = _LINKED.sub(rf"\g<0>{_WORD_JOINER}", plain(excerpt(text, 1500)))
    return _LIST_NUMBER.sub(r"\g<0>\\", _MARKUP.sub(r"\\\g<0>", line))


def _code(text: str) -> str:
    """For a line that opens an HTML block, where Markdown is not read."""
    return f"<code>{html.escape(plain(' '.join(text.split())), quote=False)}</code>"


def _fenced(part: excerpts.Problem | excerpts.Section) -> str:
    text = excerpts.fitted(part, _TEXT_SIZE)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    language = "diff" if getattr(part, "kind", None) == "diff" else "text"
    return f"{fence}{language}\n{text}\n{fence}"
