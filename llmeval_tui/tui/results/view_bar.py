"""The line above the views: their names, and which run this is."""

from collections.abc import Iterable

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.tui.text import MUTED, shown
from llmeval_tui.tui.widgets.facts import Facts
from llmeval_tui.tui.wording import suite_name, when


class _ViewLabel(Static):
    ALLOW_SELECT = False

    def __init__(self, view: str) -> None:
        super().__init__(Content(view.capitalize()).stylize("underline", 0, 1), name=view)

    async def on_click(self) -> None:
        await self.app.run_action(f"view('{self.name}')", self.query_ancestor("ResultsTab"))


class ViewBar(Horizontal):
    def __init__(self, views: Iterable[str]) -> None:
        super().__init__()
        self._labels = [_ViewLabel(view).add_class("view-label") for view in views]
        self._about = Facts()

    def compose(self) -> ComposeResult:
        yield from self._labels
        yield self._about

    def show(self, view: str, info: RunInfo) -> None:
        for label in self._labels:
            label.set_class(label.name == view, "-active")
        flags = {"running": info.status == "running", "stopped": info.status == "partial"}
        flags["simulated"] = info.simulated
        warning = " ".join(flag.upper() for flag, applies in flags.items() if applies)
        facts = f"run {info.id}", suite_name(info).plain, when(info.created_at)
        self._about.show(
            shown(warning, "bold $text-warning"), *(shown(fact, MUTED) for fact in facts)
        )
