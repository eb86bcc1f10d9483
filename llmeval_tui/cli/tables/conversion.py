"""What an import made of each item. Items that fared alike share a line."""

import shlex
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from llmeval_tui.cli.tables.page import Page, styled
from llmeval_tui.core.importers.promptfoo.convert import Conversion
from llmeval_tui.core.importers.promptfoo.findings import Finding
from llmeval_tui.core.model.text import counted

_PLACES_SHOWN = 3
_STYLES = {"converted": "green", "approximated": "yellow", "unsupported": "red"}


def print_conversion(conversion: Conversion, path: Path) -> None:
    page = Page()
    for status, style in _STYLES.items():
        if findings := [each for each in conversion.findings if each.status == status]:
            page.heading(status.capitalize(), counted(len(findings), "item"))
            _list(page, findings, style)
    cases, configurations = conversion.suite.cases, conversion.suite.configurations
    page.heading("Suite")
    page.text(f"{counted(len(cases), 'case')}, {counted(len(configurations), 'configuration')}.")
    if names := " and ".join(file.name for file in conversion.files):
        page.text(styled(f"Keep {names} beside it, for its checks."))
    if held := sum(any(check.kind == "todo" for check in case.checks) for case in cases):
        warning = f'{counted(held, "case")} cannot pass until each "todo" check is replaced.'
        page.text(styled(warning, "yellow"))
    name = shlex.quote(str(path))
    page.commands({f"llmeval run {name}": "run it", f"llmeval {name}": "edit it"})
    page.print()


def _list(page: Page, findings: Sequence[Finding], style: str) -> None:
    groups: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for finding in findings:
        groups[finding.item, finding.note].append(finding.place)
    width = max(styled(item).cell_len for item, _ in groups) + 2
    for (item, note), places in groups.items():
        more = len(places) - _PLACES_SHOWN
        where = ", ".join(places[:_PLACES_SHOWN]) + (f" and {more:,} more" if more > 0 else "")
        lead = styled(item, style)
        lead.pad_right(width - lead.cell_len)
        page.text(styled(where, "dim"), lead=lead)
        if note:
            page.text(f"{note[0].upper()}{note[1:]}.", lead=" " * width)
