"""Label answers one by one, and watch how often the judge agrees."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual import work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.api.reviewing import CheckAgreement, Review, Reviewable
from llmeval_tui.core.api.runs import StoredRun, find_run
from llmeval_tui.core.model.errors import LlmevalError
from llmeval_tui.core.model.text import counted
from llmeval_tui.tui.background import start_worker
from llmeval_tui.tui.keys import bind
from llmeval_tui.tui.orders import suite_file
from llmeval_tui.tui.paths import typed_path
from llmeval_tui.tui.review.pages import agreement_page, answer_page, correction_notes, outcome_line
from llmeval_tui.tui.text import MUTED, shown, tell
from llmeval_tui.tui.widgets.dialogs import Ask, Choose, may_write
from llmeval_tui.tui.widgets.key_bar import KeyBar
from llmeval_tui.tui.widgets.overlay import Overlay
from llmeval_tui.tui.widgets.pictures import open_outside
from llmeval_tui.tui.widgets.reader import Reader, wrapped
from llmeval_tui.tui.workspace import Live, Workspace
from llmeval_tui.worker import Rescore

_NO_ANSWERS = "This run has no complete answer to label. Resume it from History, or run it again."
_WITHHELD = "This run does not hold the answer. Export its report with --with-outputs."


class ReviewScreen(Overlay[None]):
    HELP = """\
Say whether each answer should pass. The judge's verdict and the configuration stay hidden until you
have. Answers come shuffled, so your labels are a fair sample, up to the first one that you skip.
From them each configuration gets a **corrected** pass rate: the one that you would give it.

A **false pass**, or miss, is an answer that you failed and the judge passed. Read those (`m`),
edit the rubric (`E`), then come back and rescore (`R`). Labels belong to the answer, so they carry
over.
"""
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("review.pass", "p", "label(True)", "Pass", "This answer should pass"),
        bind("review.fail", "f", "label(False)", "Fail", "This answer should fail"),
        bind("review.skip", "s,right", "step(1)", "Skip", "Go to the next answer"),
        bind("review.back", "b,left", "step(-1)", "Previous", "Go to the answer before"),
        bind("review.clear", "c", "clear", "Clear", "Take this answer's label away", show=False),
        bind(
            "review.mistake",
            "m",
            "mistake",
            "Mistakes",
            "Step through false passes, then false fails",
        ),
        bind("review.open", "o", "open", "Open file", "Open the attachments in your own viewer"),
        bind("review.edit", "E", "edit", "Edit the rubric", "Open the run's suite", show=False),
        bind(
            "review.rescore",
            "R",
            "rescore",
            "Rescore",
            "Grade again by the saved suite",
            show=False,
        ),
        bind(
            "review.export", "e", "export", "Export labels", "Save them as a golden set", show=False
        ),
        bind(
            "review.promote",
            "a",
            "promote",
            "Make a case",
            "Add this trace to the open suite",
            show=False,
        ),
        bind("review.close", "escape", "close", "Back", "Labels are saved as you give them"),
    ]

    def __init__(self, run: StoredRun) -> None:
        super().__init__()
        self._run = run
        self._review: Review | None = None
        self._index = 0
        self._answer: Reviewable | None = None
        self._agreements: list[CheckAgreement] = []
        self._suite_path: Path | None = None
        self._rescoring: Rescore | None = None
        self._turn = asyncio.Lock()
        self._title, self._last = Static(id="review-title"), Static(id="review-last")
        self._reader = Reader(id="review-answer", classes="pane")
        self._panel = Reader(id="review-agreement", classes="pane")

    @property
    def _workspace(self) -> Workspace:
        return self.app.screen_stack[0].query_one(Workspace)

    def compose(self) -> ComposeResult:
        yield self._title
        yield Horizontal(self._reader, self._panel)
        yield self._last
        yield KeyBar()

    def on_mount(self) -> None:
        self._panel.border_title = "Agreement"
        self._reader.read(partial(wrapped, "Reading the run…", style=MUTED))
        self.watch(self._workspace, "live", self._follow, init=False)
        self._in_turn(partial(self._open, lambda: self._run))

    def action_close(self) -> None:
        self._in_turn(self._close)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        review, answer = self._review, self._answer
        return {
            "label": answer is not None,
            "promote": answer is not None,
            "open": bool(answer and answer.prompt.all_attachments),
            "step": bool(review and len(review.keys) > 1),
            "clear": bool(review and answer and answer.id in review.labelled),
            "mistake": bool(self._mistakes()),
            "edit": self._suite_path is not None,
            "rescore": self._suite_path is not None and self._rescoring is None,
            "export": bool(review and review.labelled),
        }.get(action, True)

    def action_label(self, passes: bool) -> None:
        self._in_turn(partial(self._label, passes))

    def action_clear(self) -> None:
        self._in_turn(partial(self._label, None))

    def action_open(self) -> None:
        if self._answer:
            start_worker(self, open_outside, self, self._answer.prompt.all_attachments)

    def action_step(self, by: int) -> None:
        self._in_turn(lambda: self._go(self._index + by))

    def action_mistake(self) -> None:
        self._in_turn(self._next_mistake)

    def action_promote(self) -> None:
        from llmeval_tui.tui.curate.promote import promote

        if self._answer:
            start_worker(self, promote, self._workspace, self._run, self._answer.trial.key)

    def action_edit(self) -> None:
        self._workspace.suite_path = self._suite_path
        self._workspace.show("suite")
        tell(self, "Edit the rubric and save. Then open Review again, and press R to rescore.")
        self.action_close()

    @work
    async def action_rescore(self) -> None:
        workspace = self._workspace
        question = f"Grade these answers by {self._suite_path} as it is saved? Judges may be paid."
        if workspace.unsaved:
            question += " The editor has changes that are not saved."
        choices = {"rescore": "Rescore", "stay": "Cancel"}
        if await self.app.push_screen_wait(Choose("Rescore", question, choices)) == "rescore":
            order = Rescore(self._run.id, str(self._suite_path))
            self._rescoring = None if workspace.running else order
            workspace.start(order)

    @work
    async def action_export(self) -> None:
        ask = Ask("Export labels", "Write a golden set, as .csv or .jsonl:", "golden.csv")
        if not (name := await self.app.push_screen_wait(ask)):
            return
        path = typed_path(name, self._workspace.directory)
        if await may_write(self, path):
            self._in_turn(partial(self._export, path))

    @work
    async def _in_turn(self, step: Callable[[], Awaitable[None]]) -> None:
        """One at a time and in order, so that a quick key never labels the wrong answer."""
        async with self._turn:
            try:
                await step()
            except LlmevalError as error:
                tell(self, error, "error")

    async def _close(self) -> None:
        if self.is_active:
            self._workspace.open_run(self._workspace.wanted)  # Its report rests on the labels.
            self.dismiss()

    async def _open(self, find: Callable[[], StoredRun]) -> None:
        self._run = run = await asyncio.to_thread(find)
        self._suite_path = suite_file(self._workspace, run)
        self._review = review = await asyncio.to_thread(Review, run)
        await self._weigh(review)
        unlabelled = await asyncio.to_thread(review.next_unlabelled, 0)
        await self._go(unlabelled or 0)

    async def _label(self, passes: bool | None) -> None:
        review, answer = self._review, self._answer
        if not (review and answer):
            return
        first_time = answer.id not in review.labelled
        await asyncio.to_thread(review.label, answer, passes)
        await self._weigh(review)
        following = None
        if passes is not None and first_time:
            following = await asyncio.to_thread(review.next_unlabelled, self._index)
        await self._go(self._index if following is None else following)
        if passes is not None and following is not None:
            name = shown(f"{figures.name(answer.exchange.case_id)}: ", MUTED)
            self._last.update(shown("Last, ", MUTED) + name + outcome_line(answer, passes))

    async def _weigh(self, review: Review) -> None:
        self._agreements = await asyncio.to_thread(review.agreements)
        await asyncio.to_thread(review.keep, self._agreements)
        corrected = await asyncio.to_thread(correction_notes, review)
        has_judge = bool(review.info.judges)
        self._panel.read(partial(agreement_page, self._agreements, corrected, has_judge))

    async def _go(self, index: int) -> None:
        if not (review := self._review):
            return
        self._index = index % max(1, len(review.keys))
        key = review.keys[self._index] if review.keys else None
        self._answer = answer = await asyncio.to_thread(review.answer, key) if key else None
        passes = review.label_of(answer) if answer else None
        if answer:
            self._reader.read(partial(answer_page, answer, passes), from_top=True)
        else:
            self._reader.read(partial(wrapped, _WITHHELD if key else _NO_ANSWERS, style=MUTED))
        if key:
            who = "" if passes is None else f" · {figures.name(key.configuration_id)}"
            self._reader.border_title = shown(figures.name(key.case_id) + who)
            self._panel.border_subtitle = f"answer {self._index + 1:,} of {len(review.keys):,}"
        self._last.update(outcome_line(answer, passes) if answer and passes is not None else "")
        left = await asyncio.to_thread(review.next_unlabelled, self._index) if key else 0
        self._title.update(_title(review, done=left is None))
        hints = {
            "promote": "a new case",
            "edit": "E edit",
            "rescore": "R rescore",
            "export": "e export",
        }
        usable = (hint for action, hint in hints.items() if self.check_action(action, ()))
        self._reader.border_subtitle = " · ".join(usable)
        self.refresh_bindings()

    def _mistakes(self) -> list[str]:
        calibrations = [each.calibration for each in self._agreements]
        ids = [id for each in calibrations for id in each.false_passes]
        return list(dict.fromkeys(ids + [id for each in calibrations for id in each.false_fails]))

    async def _next_mistake(self) -> None:
        if (review := self._review) and (ids := self._mistakes()):
            here = self._answer.id if self._answer else ""
            following = ids[(ids.index(here) + 1) % len(ids) if here in ids else 0]
            await self._go(review.keys.index(review.labelled[following][0].trial.key))

    async def _export(self, path: Path) -> None:
        if self._review:
            count = await asyncio.to_thread(self._review.export, path)
            tell(self, f"Wrote {counted(count, 'label')} to {path}")

    def _follow(self, live: Live | None) -> None:
        if not live or live.order is not self._rescoring:
            return
        progress = live.progress
        done = f" {progress.done:,} of {progress.total:,}" if progress else ""
        self._last.update("" if live.ended else f"Rescoring…{done}")
        if live.ended:
            self._rescoring = None
            if live.problem:
                tell(self, live.problem, "error")
            elif live.info:
                self._in_turn(partial(self._open, partial(find_run, live.info.id)))


def _title(review: Review, *, done: bool) -> Content:
    info = review.info
    facts = f"  {figures.name(info.suite_id)} · run {info.id} · {len(review.labelled):,} labelled"
    title = shown("Review", "bold $text-primary") + shown(facts)
    if done:
        title += shown(", which is all", "bold $text-success")
    return title + shown("  SIMULATED answers" if info.simulated else "", "$text-warning")
