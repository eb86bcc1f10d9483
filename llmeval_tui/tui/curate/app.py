"""The review screen by itself, for `llmeval traces curate`."""

from collections.abc import Sequence
from pathlib import Path

from textual import events

from llmeval_tui.core.api.curating import Merged, Proposal
from llmeval_tui.tui.app import LlmevalApp
from llmeval_tui.tui.curate.screen import CurateScreen


class CurateApp(LlmevalApp):
    def __init__(self, proposals: Sequence[Proposal], suite: Path) -> None:
        super().__init__(suite)
        self._review = CurateScreen(proposals, suite)
        self.merged: Merged | None = None

    async def on_mount(self, event: events.Mount) -> None:  # type: ignore[override]
        event.prevent_default()  # No tab is opened.
        self._apply_preferences()
        await self.push_screen(self._review, self._finish)

    async def action_quit(self) -> None:
        if self.screen is self._review:
            self._review.action_leave()

    def _finish(self, merged: Merged | None) -> None:
        self.merged = merged
        self.exit()
