"""What several tabs say, so that each says it alike."""

from datetime import datetime
from typing import TYPE_CHECKING

from textual.content import Content

from llmeval_tui.core.model.errors import LlmevalError
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.core.model.trial import TrialRow
from llmeval_tui.tui.text import MUTED, mark, one_line, shown

if TYPE_CHECKING:
    from llmeval_tui.core.analysis.report import Report
    from llmeval_tui.core.api.runs import StoredRun

_LABELS = {
    "--fixtures": "Fixtures",
    "--configuration": "Configurations",
    "--limit": "Limit",
    "--sample": "Sample",
    "--failed-in": "Failed in",
    "--note": "Note",
    "--repeats": "Repeats",
    "--concurrency": "Concurrency",
    "--max-cost": "Spend cap",
    "--baseline": "Baseline",
    "--stop-early": "Stop early",
}


def in_the_apps_words(message: object) -> str:
    """The core names options by their flags, and the form by its labels."""
    text = str(message)
    for flag, label in _LABELS.items():
        text = text.replace(flag, f"“{label}”")
    return text


def when(moment: float) -> str:
    """`03 May 14:20` in local time, or `03 May 2024` in another year."""
    then = datetime.fromtimestamp(moment)
    return f"{then:%d %b %H:%M}" if then.year == datetime.now().year else f"{then:%d %b %Y}"


def revision(name: str) -> str:
    """A bare number would not say what it counts."""
    return f"rev {name}" if name[:1].isdigit() else name


def suite_name(info: RunInfo) -> Content:
    name = one_line(info.suite_id)
    return name + " " + one_line(revision(info.revision), style=MUTED) if info.revision else name


def case_name(case_id: str, critical: bool, width: int = 200) -> Content:
    """The mark leads, so that a narrow column never cuts it off."""
    return (mark("critical") + " " if critical else Content()) + one_line(case_id, width)


def case_input(run: "StoredRun | None", case_id: str) -> Content:
    """The start of its input. It is one indexed read, so a table may ask as it draws."""
    from llmeval_tui.core.api.runs import input_start

    try:
        return shown(input_start(run, case_id) if run else "", MUTED)
    except LlmevalError:  # Whatever opens the case next says what is wrong with the store.
        return Content()


def faults(row: TrialRow) -> list[str]:
    """The checks that failed, and what cut the trial short."""
    failed = [check.id for check in row.checks if check.status == "failed"]
    return [*failed, row.error_category.replace("_", " ")] if row.error_category else failed


def decision(report: "Report") -> Content:
    """Its first sentence stands out."""
    made = report.decision
    return mark(made.status, f"{made.title}. ").stylize("bold") + shown(made.grounds)
