"""One trial, to scroll through."""

import asyncio
from dataclasses import replace
from functools import partial
from typing import ClassVar

from textual import work
from textual.binding import BindingType
from textual.content import Content
from textual.dom import DOMNode

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.api.runs import StoredRun
from llmeval_tui.core.model.attachment import Attachment
from llmeval_tui.core.model.errors import LlmevalError
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.text import counted, plain
from llmeval_tui.core.model.trial import Trial, TrialKey
from llmeval_tui.core.reports.json_results import simulated_ids
from llmeval_tui.tui.background import start_worker
from llmeval_tui.tui.keys import bind
from llmeval_tui.tui.text import MUTED, shown, tell
from llmeval_tui.tui.widgets.pictures import open_outside
from llmeval_tui.tui.widgets.reader import Reader, wrapped
from llmeval_tui.tui.widgets.trial_page import TrialPage

_SETTLE_SECONDS = 0.04
"""A key that is held down passes over trials without reading them."""


class TrialView(Reader):
    BINDINGS: ClassVar[list[BindingType]] = [
        bind(
            "trial.unfold",
            "u",
            "unfold",
            "Unfold",
            "Show long texts, arguments and results at length, or fold them again",
        ),
        bind("trial.open", "o", "open", "Open file", "Open the attachments in your own viewer"),
    ]

    _page: TrialPage | None = None

    def show(self, trial: Trial, prompt: Prompt | None, *, simulated: bool) -> None:
        """The same trial shown again keeps its place and stays unfolded."""
        same = self._page is not None and self._page.trial.key == trial.key
        unfolded = same and self._page is not None and self._page.unfolded
        self._page = TrialPage(trial, prompt, simulated, unfolded)
        self.read(self._page.lines, from_top=not same)
        self.refresh_bindings()

    def open(self, run: StoredRun, key: TrialKey) -> None:
        """Read a stored trial and show it, with its name on the border."""
        self._open(run, key)

    def say(self, message: str) -> None:
        """Show a message in place of a trial."""
        self.workers.cancel_group(self, "open")
        self.border_title = None
        self._say(message)

    def follow(self, text: str) -> None:
        """Show as much of the end of a growing text as fits."""
        self._page, rows = None, max(1, self.size.height)
        self.read(lambda width: list(wrapped(text, width))[-rows:], from_top=True)

    @property
    def _attachments(self) -> tuple[Attachment, ...]:
        prompt = self._page.prompt if self._page else None
        return prompt.all_attachments if prompt else ()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "open" or bool(self._attachments)

    def action_open(self) -> None:
        start_worker(self, open_outside, self, self._attachments)

    def action_unfold(self) -> None:
        if self._page:
            self._page = replace(self._page, unfolded=not self._page.unfolded)
            self.read(self._page.lines)

    def _say(self, message: str) -> None:
        self._page = None
        self.read(partial(wrapped, message, style=MUTED), from_top=True)

    @work(group="open", exclusive=True)
    async def _open(self, run: StoredRun, key: TrialKey) -> None:
        await asyncio.sleep(_SETTLE_SECONDS)
        try:
            trial, prompt, info = await asyncio.to_thread(
                lambda: (run.trial(key), run.prompt(key), run.info)
            )
        except LlmevalError as error:
            self.say(str(error))
            return
        self.border_title = _title(key, repeated=info.repeats != 1)
        if trial:
            self.show(trial, prompt, simulated=key.configuration_id in simulated_ids(info))
        else:
            self._say("This trial has no result yet.")


async def copy_answer(node: DOMNode, run: StoredRun, key: TrialKey) -> None:
    """All of it, however much is shown."""
    try:
        trial = await asyncio.to_thread(run.trial, key)
    except LlmevalError as error:
        tell(node, error, "error")
        return
    if trial and trial.outcome.text:
        node.app.copy_to_clipboard(plain(trial.outcome.text))
        tell(node, f"Copied the answer ({counted(len(trial.outcome.text), 'character')}).")
    else:
        tell(node, "This trial has no answer to copy.", "warning")


def _title(key: TrialKey, *, repeated: bool) -> Content:
    title = f"{figures.name(key.case_id)} · {figures.name(key.configuration_id)}"
    return shown(f"{title} · repeat {key.repeat + 1}" if repeated else title)
