"""After a run: what it found, and what to do next."""

from collections.abc import Collection, Iterator

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Button, Static

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.report import Report
from llmeval_tui.core.api.last_change import LastChange
from llmeval_tui.core.model.text import counted
from llmeval_tui.tui.compare.verdict import pass_rate_status
from llmeval_tui.tui.text import MUTED, colour_of, mark, shown
from llmeval_tui.tui.wording import decision, in_the_apps_words
from llmeval_tui.tui.workspace import Live

NEXT_STEPS = {
    "resume": "Resume",
    "changes": "What changed",
    "results": "Results",
    "compare": "Compare",
    "start": "Run again",
    "new": "New run",
    "set_up": "Use my own model",
}
"""The label of a button for each of the Run tab's actions."""

_COMPARISONS_SHOWN = 2
_CHANGES_SHOWN = 3
_OUTDATED = "The suite has changed since this run. Only a new run will use your changes."
_TOUR = (
    "A gate is the bar that a version must clear to ship. In this tour v2 is meant to miss it: "
    "press o to see what it did wrong."
)


class Ending(Vertical):
    def __init__(self) -> None:
        super().__init__(classes="pane")
        self._text = Static()

    def compose(self) -> ComposeResult:
        yield VerticalScroll(self._text)
        with Horizontal(id="next"):
            for action, label in NEXT_STEPS.items():
                yield Button(label, name=action, compact=True)

    def show(
        self,
        live: Live,
        report: Report | None,
        change: LastChange | None,
        actions: Collection[str],
        *,
        outdated: bool,
    ) -> None:
        """Once the suite has changed, a new run comes before resuming the old one."""
        self.border_title = "Verdict" if not live.problem else "Stopped" if live.info else "Not run"
        self.border_subtitle = shown(f"run {live.info.id}" if live.info else "")
        if live.problem:
            lines = [mark("failed") + " " + shown(in_the_apps_words(live.problem))]
        elif report:
            lines = [*_changes(change), *_findings(report)]
        else:
            lines = [shown("Reading the results…", MUTED)]
        if outdated:
            lines.insert(0, shown(_OUTDATED, "bold $text-warning"))
        elif "set_up" in actions and report:
            lines.insert(0, shown(_TOUR))
        self._text.update(Content("\n").join(lines))
        for button in self.query(Button):
            button.display = button.name in actions
        order = sorted(NEXT_STEPS, key=lambda name: outdated and name not in ("start", "new"))
        self.query_one("#next").sort_children(key=lambda button: order.index(button.name or ""))


def _changes(change: LastChange | None) -> Iterator[Content]:
    if change is None:
        return
    for comparison in change.comparisons[:_CHANGES_SHOWN]:
        several = len(change.comparisons) > 1
        name = f"{figures.name(comparison.b.configuration_id)} " if several else ""
        colour = colour_of(pass_rate_status(comparison))
        line = shown(f"Δ {name}{change.sentence(comparison)}", f"bold {colour}")
        yield line + shown(f"  since {change.earlier.id}", MUTED)


def _findings(report: Report) -> Iterator[Content]:
    yield decision(report)
    for reason in dict.fromkeys(report.info.stopped.values()):
        yield mark("error", in_the_apps_words(reason))
    if len(report.candidates) > 1:
        sign = mark("selected" if report.selection else "pending")
        yield sign + " " + shown(report.selection_note)
    if dropouts := report.info.dropouts.values():
        yield shown(" ".join(f"{figures.name(d.configuration_id)} {d.account}." for d in dropouts))
    for comparison in report.comparisons[:_COMPARISONS_SHOWN]:
        if comparison.difference is not None:
            yield mark("compared") + " " + shown(comparison.headline)
    if more := len(report.comparisons[_COMPARISONS_SHOWN:]):
        yield shown(f"Compare has {counted(more, 'more comparison')}.", MUTED)
