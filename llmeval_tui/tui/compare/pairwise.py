"""A judge's choice between two sides: the stored result, or an offer to ask for one."""

import asyncio
from functools import partial
from typing import ClassVar

from textual import on, work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, VerticalScroll
from textual.content import Content
from textual.widgets import Button, ProgressBar, Static

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.api import judging
from llmeval_tui.core.api.runs import StoredRun
from llmeval_tui.core.model.errors import LlmevalError
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.reports.judge_results import Pairwise
from llmeval_tui.tui.background import on_its_own_loop
from llmeval_tui.tui.keys import bind
from llmeval_tui.tui.text import MUTED, mark, shown
from llmeval_tui.tui.widgets.dialogs import Dialog
from llmeval_tui.tui.widgets.intervals import interval_bar
from llmeval_tui.tui.widgets.reader import wrapped

_STATUSES = {"better": "passed", "worse": "failed", "inconclusive": "flaky"}
_BAR_WIDTH = 48
_TEXT_WIDTH = 70
_POLL_S = 0.1


class PairwiseDialog(Dialog[None]):
    HELP = """\
A judge reads each pair of answers twice, once in each order. B's win rate counts a tie as half a
win, and there is a winner only if its interval is clear of 50%. Replies are kept, so asking again
pays only for what is new.
"""
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("pairwise.ask", "w", "ask", "Ask the judge", "Start the calls")
    ]

    def __init__(
        self, a: StoredRun, a_configuration: str, b: StoredRun, b_configuration: str
    ) -> None:
        super().__init__()
        self._a, self._b = (a, a_configuration), (b, b_configuration)
        self._plan: judging.PairwisePlan | None = None
        self._progress = 0, 0
        self._result, self._offer = Static(), Static("Counting the calls…", id="offer")
        self._bar = ProgressBar(show_eta=False)
        self._ask = Button("Ask the judge", id="ask", compact=True)
        self._cancel = Button("Stop", id="stop", compact=True)

    def compose(self) -> ComposeResult:
        a, b = figures.name(self._a[1]), figures.name(self._b[1])
        with self.frame(f"Judge: A {a} against B {b}"):
            yield VerticalScroll(self._result)
            yield self._offer
            yield self._bar
            yield Horizontal(self._ask, self._cancel, classes="buttons")

    def on_mount(self) -> None:
        self._ask.display = False
        self._set_asking(False)
        self.set_interval(_POLL_S, self._show_progress)
        self._prepare(None)

    @on(Button.Pressed, "#ask")
    def action_ask(self) -> None:
        if plan := self._plan:
            self._plan = None
            self._judge(plan)

    @on(Button.Pressed, "#stop")
    def _stop_asking(self) -> None:
        self.workers.cancel_group(self, "judge")
        self._set_asking(False)
        self._prepare(None, "Stopped. Its replies are kept.")

    @work
    async def _prepare(self, result: Pairwise | None, problem: str = "") -> None:
        """Show `result`, or else the stored one, and offer to ask."""
        ids = self._a[0].id, self._a[1], self._b[0].id, self._b[1]
        choice, options = judging.JudgeChoice(), RunOptions()
        try:
            result = result or await asyncio.to_thread(judging.stored_pairwise, *ids)
            self._result.update(_result(result) if result else "")
            self._plan = await asyncio.to_thread(
                judging.prepare_pairwise, self._a, self._b, None, choice, options
            )
        except LlmevalError as error:
            self._offer.update(shown(str(error), MUTED if result else "$text-warning"))
            return
        if result is None:
            self._result.update(Content("\n").join(_notes(self._plan.notes)))
        offer = await asyncio.to_thread(_offer, self._plan)
        self._offer.update(shown(problem + "\n" if problem else "", "$text-warning") + offer)
        self._ask.label = "Ask again" if result else "Ask the judge"
        self._ask.display = True
        self._ask.focus()

    @work(group="judge")
    async def _judge(self, plan: judging.PairwisePlan) -> None:
        self._progress = 0, plan.calls // 2
        self._ask.display = False
        self._set_asking(True)
        self._cancel.focus()
        result = None
        try:
            result, *_ = await on_its_own_loop(partial(plan.go, self._note_progress))
            problem = result.judge.stopped or ""
        except LlmevalError as error:
            problem = str(error)
        self._set_asking(False)
        self._prepare(result, problem)

    def _note_progress(self, done: int, total: int) -> None:
        self._progress = done, total

    def _set_asking(self, asking: bool) -> None:
        self._bar.display = self._cancel.display = asking

    def _show_progress(self) -> None:
        if self._bar.display:
            done, total = self._progress
            self._bar.update(progress=done, total=total)
            self._offer.update(f"Judged {done:,} of {counted(total, 'pair')}")


def _offer(plan: judging.PairwisePlan) -> Content:
    cost = plan.cost_usd
    price = "an unknown cost" if cost is None else f"about {figures.dollars(cost)}"
    return shown(
        f"Judge {figures.name(plan.session.judge.id)} would compare "
        f"{counted(len(plan.pairs), 'pair')} in both orders: {counted(plan.calls, 'call')} at "
        f"{price}, less any replies that are kept."
    )


def _result(result: Pairwise) -> Content:
    rate = result.win_rate
    status = "error" if rate.errors_decide else _STATUSES[rate.verdict]
    low, high = rate.interval
    bar = interval_bar(low, rate.rate, high, _BAR_WIDTH, mark_at=0.5)
    lines = [
        mark(status, result.sentence).stylize("bold"),
        *([shown("SIMULATED", "$text-warning")] if result.simulated else []),
        Content(),
        shown("A wins ", MUTED) + bar + shown(" B wins", MUTED),
        Content(),
        *(
            line
            for label, text in result.facts.items()
            for line in wrapped(text, _TEXT_WIDTH, lead=shown(f"{label:<14}", MUTED))
        ),
        Content(),
        *_notes(result.notes),
    ]
    return Content("\n").join(lines)


def _notes(notes: tuple[str, ...]) -> list[Content]:
    return [shown(f"· {note}", MUTED) for note in notes]
