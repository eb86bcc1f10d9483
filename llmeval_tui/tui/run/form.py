"""Before a run: its options, and what it would call and cost."""

import asyncio
from contextlib import suppress
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical, VerticalScroll
from textual.content import Content
from textual.widgets import Button, Checkbox, Input, Select, SelectionList, Static

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.api.history import runs_of
from llmeval_tui.core.api.running import Estimate, estimate_run
from llmeval_tui.core.model.errors import LlmevalError
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.reports.estimate import estimate_table, estimated_calls
from llmeval_tui.core.suite.suite import Suite
from llmeval_tui.tui.keys import ARROWS
from llmeval_tui.tui.run.fields import Fields
from llmeval_tui.tui.text import MUTED, fitted, mark, shown
from llmeval_tui.tui.wording import in_the_apps_words

_TYPING_PAUSE_S = 0.1
_FIGURE_WIDTH = 12


class RunForm(Vertical):
    BINDINGS: ClassVar[list[BindingType]] = ARROWS

    def __init__(self) -> None:
        super().__init__()
        self.start_button = Button("Start", id="start", compact=True)
        self.fields = Fields()
        self._total = Static(id="total")
        self._details = Static(id="details")
        self._suite: Suite | None = None

    def compose(self) -> ComposeResult:
        yield self.fields
        with Vertical(id="estimate", classes="pane"):
            with Horizontal(id="go"):
                yield self.start_button
                yield self._total
            yield VerticalScroll(self._details)

    def show(self, suite: Suite, *, unsaved: bool) -> None:
        self.query_one("#estimate").border_title = "Estimate" + (
            " for the saved file, without your unsaved edits" if unsaved else ""
        )
        if suite is not self._suite:
            self._suite = suite
            self.fields.show(suite)
        self._offer_runs(suite.id)
        self._estimate_soon()

    async def checked_options(self, suite: Suite) -> RunOptions | None:
        """Shows the estimate and gives the options, or shows what is wrong with them."""
        try:
            options = self.fields.options()
            estimate = await asyncio.to_thread(estimate_run, suite, options)
        except LlmevalError as error:
            self._total.update(mark("failed", "Cannot start yet"))
            self._details.update(shown(in_the_apps_words(error)))
            return None
        self._total.update(_total(estimate, options))
        self._details.update(_details(estimate))
        return options

    @on(Input.Submitted)
    def _typed(self) -> None:
        self.start_button.focus()

    @on(Input.Changed)
    @on(Select.Changed)
    @on(Checkbox.Changed)
    @on(SelectionList.SelectedChanged)
    def _estimate_soon(self) -> None:
        self._estimate()

    @work(group="estimate", exclusive=True)
    async def _estimate(self) -> None:
        await asyncio.sleep(_TYPING_PAUSE_S)
        if self._suite:
            await self.checked_options(self._suite)

    @work(group="runs", exclusive=True)
    async def _offer_runs(self, suite_id: str) -> None:
        with suppress(LlmevalError):  # Starting the run says what is wrong with the store.
            self.fields.offer_runs(await asyncio.to_thread(runs_of, suite_id))


def _total(estimate: Estimate, options: RunOptions) -> Content:
    calls = estimated_calls(estimate, "simulated call" if options.fixtures else "call")
    usd = estimate.cost_usd
    cost = "cost unknown" if usd is None else f"about {figures.dollars(usd)}" if usd else "free"
    total = shown(f"{calls} · {cost}", "bold")
    if usd and options.max_cost is not None and usd > options.max_cost:
        return total + "  " + mark("error", "may reach the cap")
    return total


def _details(estimate: Estimate) -> Content:
    table = estimate_table(estimate, judges_apart=False)
    width = min(26, max(13, *(shown(row[0]).cell_length for row in table)))
    heading, *rows = (
        fitted(shown(name or "Configuration"), width)
        + "".join(cell.rjust(_FIGURE_WIDTH) for cell in cells)
        for name, *cells in table
    )
    notes = shown(" ".join(reversed(estimate.notes)), MUTED)
    return Content("\n").join([heading.stylize("bold $text-muted"), *rows, Content(), notes])
