"""The fields in which a run's options are chosen."""

from collections.abc import Sequence
from contextlib import suppress
from typing import ClassVar, TypeVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Grid, Horizontal
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Label, Select

from llmeval_tui.core.api.running import starts_from_fixtures
from llmeval_tui.core.api.runs import RunListing
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.run import OBJECTIVES, RunInfo
from llmeval_tui.core.model.text import counted, plain
from llmeval_tui.core.suite.suite import Suite
from llmeval_tui.tui.keys import ARROWS
from llmeval_tui.tui.orders import dollars_in
from llmeval_tui.tui.text import one_line
from llmeval_tui.tui.widgets.ticks import Tick, TickList
from llmeval_tui.tui.wording import revision, when

_TYPED = {
    "note": ("Note", "what this attempt tries"),
    "cases": ("Cases", "all, or globs: refund-*, late"),
    "tags": ("Tags", "any"),
    "limit": ("Limit", "no limit"),
    "sample": ("Sample", "all, or how many at random"),
    "repeats": ("Repeats", ""),
    "concurrency": ("Concurrency", ""),
    "cap": ("Spend cap", "none, or dollars"),
}
_RUN_NAME_WIDTH = 28
_MODES = [("Live: ask each configuration", False), ("Fixtures: simulated, free", True)]


_T = TypeVar("_T")


class _Choice(Select[_T]):
    """The arrows pass over it as over any field, and Enter opens it."""

    BINDINGS: ClassVar[list[BindingType]] = ARROWS


class Fields(Horizontal):
    def __init__(self) -> None:
        super().__init__()
        self._fixtures = _Choice(_MODES, allow_blank=False, compact=True, id="mode")
        self._typed = {
            name: Input(placeholder=hint, compact=True, id=name)
            for name, (_, hint) in _TYPED.items()
        }
        self._baseline = _Choice[str]([], prompt="none", compact=True, id="baseline")
        self._failed_in = _Choice[str]([], prompt="all cases", compact=True, id="failed-in")
        self._objective = _Choice[str]([], compact=True, id="objective")
        self._reuse = Tick("answers of earlier runs", compact=True, id="reuse")
        self._stop_early = Tick("drop those surely beaten", compact=True, id="stop-early")
        self._configurations = TickList(id="configurations", classes="pane")
        self._suite: Suite | None = None

    def compose(self) -> ComposeResult:
        rows: list[tuple[str, Widget]] = [
            ("Answers", self._fixtures),
            *((_TYPED[name][0], field) for name, field in self._typed.items()),
            ("Baseline", self._baseline),
            ("Objective", self._objective),
            ("Reuse", self._reuse),
            ("Stop early", self._stop_early),
        ]
        rows.insert(2, ("Failed in", self._failed_in))
        with Grid(id="options", classes="pane") as grid:
            grid.border_title = "Options"
            for label, field in rows:
                yield Label(label)
                yield field
        yield self._configurations

    def show(self, suite: Suite) -> None:
        """Choices outlive an edit of the suite, but not a change to another."""
        before, self._suite = self._suite, suite
        left_out: set[str] = set()
        if before and before.path == suite.path:
            left_out = {c.id for c in before.configurations} - set(self._configurations.selected)
        else:
            self._reset(suite)
        self._configurations.clear_options().add_options(
            (
                one_line(c.id) + one_line(c.spec.model or c.spec.provider, 60, "dim").pad_left(2),
                c.id,
                c.id not in left_out,
            )
            for c in suite.configurations
        )
        self._configurations.border_title = "Configurations"
        self._configurations.border_subtitle = "space ticks"
        chosen, others = self._objective.selection, OBJECTIVES
        with suppress(InputError):  # The estimate says what is wrong with the scores.
            others = suite.objectives
        self._objective.prompt = f"the suite's: {plain(suite.settings.objective)}"
        self._objective.set_options((one_line(name), name) for name in others)
        if chosen and chosen in others:
            self._objective.value = chosen
        run = suite.settings.run
        self._typed["repeats"].placeholder = str(run.repeats)
        self._typed["concurrency"].placeholder = str(run.concurrency or "8, or 1 if local")
        self._typed["limit"].placeholder = f"all {counted(len(suite.cases), 'case')}"

    def offer_runs(self, listings: Sequence[RunListing]) -> None:
        failing = [
            run for run in listings if any(c.failed or c.errors for c in run.counts.values())
        ]
        for field, runs in (self._baseline, listings), (self._failed_in, failing):
            chosen = field.selection
            field.set_options((_run_name(run.info), run.info.id) for run in runs)
            if chosen and any(run.info.id == chosen for run in runs):
                field.value = chosen

    def forget_note(self) -> None:
        """It was about the attempt that has started."""
        self._typed["note"].clear()

    def options(self) -> RunOptions:
        """Raises InputError for a field that cannot be understood."""
        ticked = self._configurations.selected
        if not ticked:
            raise InputError("Tick at least one configuration.")
        every = len(ticked) == self._configurations.option_count
        return RunOptions(
            fixtures=bool(self._fixtures.selection),
            configurations=() if every else tuple(ticked),
            cases=self._words("cases"),
            tags=self._words("tags"),
            limit=self._number("limit"),
            sample=self._number("sample"),
            failed_in=self._failed_in.selection,
            note=self._typed["note"].value,
            repeats=self._number("repeats"),
            concurrency=self._number("concurrency"),
            reuse=self._reuse.value,
            max_cost=dollars_in(self._typed["cap"].value),
            baseline=self._baseline.selection,
            objective=self._objective.selection,
            stop_early=self._stop_early.value,
        )

    def _reset(self, suite: Suite) -> None:
        self._fixtures.value = starts_from_fixtures(suite)
        self._baseline.clear()
        self._failed_in.clear()
        self._objective.clear()
        self._reuse.value = self._stop_early.value = False
        for field in self._typed.values():
            field.clear()

    def _words(self, name: str) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, self._typed[name].value.split(","))))

    def _number(self, name: str) -> int | None:
        text = self._typed[name].value.strip()
        try:
            return int(text) if text else None
        except ValueError:
            label = _TYPED[name][0]
            raise InputError(f'“{label}” is a whole number, such as 20, not "{text}".') from None


def _run_name(info: RunInfo) -> Content:
    about = info.note or f"{when(info.created_at)} {revision(info.revision)}"
    return one_line(f"{info.id} {about}", _RUN_NAME_WIDTH)
