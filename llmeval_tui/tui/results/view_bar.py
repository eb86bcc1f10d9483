"""The line above the views: their names, and which run this is."""

from collections.abc import Iterable
from datetime import datetime

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.tui.text import one_line, shown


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
        self._about = Static(id="about-run")

    def compose(self) -> ComposeResult:
        yield from self._labels
        yield self._about

    def show(self, view: str, info: RunInfo) -> None:
        for label in self._labels:
            label.set_class(label.name == view, "-active")
        flags: list[str] = [info.status] if info.status != "finished" else []
        flags += ["simulated"] if info.simulated else []
        made = f"{datetime.fromtimestamp(info.created_at):%d %b %H:%M}"
        facts = " · ".join([f"{info.suite_id} {info.revision}".strip(), info.id, made])
        warning = shown("".join(f"{flag.upper()} " for flag in flags), "bold $text-warning")
        self._about.update(warning + one_line(facts, style="$text-muted"), layout=False)
