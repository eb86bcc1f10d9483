"""Trying one case, and keeping its checks up to date with the editor without a new call."""

import asyncio
from dataclasses import dataclass
from functools import partial

from textual import work
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.widgets import Static
from textual.worker import Worker

from llmeval_tui.core.api.trying import Pair, recheck, try_case
from llmeval_tui.core.model.errors import LlmevalError
from llmeval_tui.core.model.trial import Trial
from llmeval_tui.tui.background import on_its_own_loop
from llmeval_tui.tui.text import one_line, shown
from llmeval_tui.tui.widgets.trial_view import TrialView


@dataclass(slots=True)
class _Try:
    pair: Pair
    fixtures: bool
    result: Trial | LlmevalError | None = None
    """None while it is asked."""
    arrived: str = ""
    """The text so far, or a conversation's turns."""
    worker: Worker[None] | None = None


class Tried(Vertical):
    """It keeps each pair's last answer, and is on show while that pair is at hand."""

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self.display = False
        self._pair: Pair | None = None
        self._suite_is_valid = True
        self._tries: dict[tuple[str, str], _Try] = {}
        self._warning = Static(classes="warning")
        self._view = TrialView()

    def compose(self) -> ComposeResult:
        yield self._warning
        yield self._view

    def follow(self, pair: Pair, *, suite_is_valid: bool) -> None:
        self._pair, self._suite_is_valid = pair, suite_is_valid
        self._update()

    def ask(self, pair: Pair, *, fixtures: bool) -> None:
        self.forget(pair)
        asked = self._tries[_key(pair)] = _Try(pair, fixtures)
        asked.worker = self._answer(asked)
        self._update()

    def forget(self, pair: Pair) -> None:
        """A call that is still going on is canceled."""
        if (asked := self._tries.pop(_key(pair), None)) and asked.worker:
            asked.worker.cancel()
        self._update()

    @work
    async def _answer(self, asked: _Try) -> None:
        loop = asyncio.get_running_loop()

        def arrive(text: str) -> None:
            """Called in the thread that asks."""
            if text != asked.arrived:
                asked.arrived = text
                loop.call_soon_threadsafe(self._update)

        pair = asked.pair
        ask = partial(try_case, pair.suite, *_key(pair), fixtures=asked.fixtures, on_text=arrive)
        try:
            asked.result = await on_its_own_loop(ask)
        except LlmevalError as error:
            asked.result = error
        self._update()

    def _update(self) -> None:
        if not self.is_attached:
            return
        asked = self._tries.get(_key(self._pair)) if self._pair else None
        self.display = asked is not None
        if self.parent:
            self.parent.set_class(self.display, "-tried")
        if self._pair and asked:
            self._show(asked, self._pair)

    @work(exclusive=True, group="show")
    async def _show(self, asked: _Try, pair: Pair) -> None:
        self.border_title = one_line(f"Tried {pair.case.id} × {pair.configuration.id}")
        self.border_subtitle = None
        warning = ""
        if isinstance(asked.result, Trial):
            trial = await asyncio.to_thread(recheck, asked.result, asked.pair, pair)
            simulated = asked.fixtures or asked.pair.configuration.spec.kind.answers == "script"
            self._view.show(trial, asked.pair.prompt, simulated=simulated)
            if pair.case.checks != asked.pair.case.checks:
                self.border_subtitle = "checked again, with no new call"
            if not self._suite_is_valid:
                warning = "These are the checks of the last valid text."
            elif not pair.asks_as(asked.pair):
                warning = "The prompt or its settings have changed since this answer. Try it again."
        elif asked.result is None and asked.arrived:
            self._view.follow(f"{asked.arrived}…")
        else:
            self._view.say(str(asked.result or "Asking…"))
        self._warning.display = bool(warning)
        self._warning.update(shown(f"! {warning}"))


def _key(pair: Pair) -> tuple[str, str]:
    return pair.case.id, pair.configuration.id
