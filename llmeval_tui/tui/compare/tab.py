"""Whether B is really better than A, and where they differ."""

from pathlib import Path
from typing import ClassVar, TypeAlias

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.widget import Widget

from llmeval_tui.core.analysis.comparison import DEFAULT_DIFFERENCE
from llmeval_tui.core.api.comparing import ComparisonLoader, LoadedComparison, Picks, SideRef
from llmeval_tui.core.api.runs import OpenRun
from llmeval_tui.core.model.errors import LlmevalError
from llmeval_tui.core.reports.export import save_comparison
from llmeval_tui.tui.background import Latest
from llmeval_tui.tui.compare.axes import DifferenceAxis, WilsonAxis
from llmeval_tui.tui.compare.details import Details
from llmeval_tui.tui.compare.differences import Differences
from llmeval_tui.tui.compare.picker import SideLabel, SidePicker
from llmeval_tui.tui.compare.scores import ScoreAxes
from llmeval_tui.tui.compare.verdict import Changes, VerdictPane
from llmeval_tui.tui.keys import bind
from llmeval_tui.tui.tab import Tab
from llmeval_tui.tui.widgets.empty import Empty
from llmeval_tui.tui.widgets.export_dialog import ExportDialog
from llmeval_tui.tui.workspace import Workspace

_Found: TypeAlias = tuple[Picks, LoadedComparison | None]

_DIFFERENCES = (DEFAULT_DIFFERENCE, 0.05, 0.02, 0.01, 0.3, 0.2)
_FOLLOW_S = 3


class CompareTab(Tab):
    HELP = """\
Is the candidate **B** really better than the baseline **A**, or was it luck? `s` swaps them.

- **What differs** has the settings, and the words of the prompt that only one side was sent.
- **The difference** is taken case by case. The dot is what was seen, and the thick line is where
  the truth likely lies. There is a winner only if that line is clear of zero.
- **Cannot tell** does not mean equal: the line shows how large a gain or loss could be hiding.
  Press `d` for the cases needed to find a difference of another size.
- **The conservative rule** names a winner only if the two pass rates' Wilson intervals lie apart.
  It misses many real gains.
- **Mean scores** are compared in the same way. Press `v` for the cases in order of their change.
- **Set apart** are cases that changed, errored, have not run or are on one side only.
- `◆` marks a critical case.
"""
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("compare.a", "a", "pick('A')", "Pick A", "Choose the baseline"),
        bind("compare.b", "b", "pick('B')", "Pick B", "Choose the candidate"),
        bind("compare.swap", "s", "swap", "Swap", "Exchange A and B", show=False),
        bind(
            "compare.difference",
            "d",
            "difference",
            "Cases needed",
            "Count the cases needed for another size of difference",
            show=False,
        ),
        bind("compare.judge", "w", "judge", "Judge", "Ask a judge which side's answers win"),
        bind("compare.export", "e", "export", "Export", "Save the comparison to a file"),
    ]

    def __init__(self, workspace: Workspace, name: str) -> None:
        super().__init__(workspace, name)
        self._loader = ComparisonLoader()
        self._latest = Latest(self, self._arrived)
        self._chosen: Picks | None = None
        """The user's own choice, which holds until another run is opened."""
        self._picks: Picks = None, None
        self._loaded: LoadedComparison | None = None
        self._difference: float | None = None
        self._opened_id = workspace.opened.info.id if workspace.opened else None
        self._labels = SideLabel("A", self.action_pick), SideLabel("B", self.action_pick)
        self._verdict, self._changes = VerdictPane(), Changes()
        self._axes = DifferenceAxis(classes="pane"), WilsonAxis(classes="pane")
        self._scores = ScoreAxes(classes="pane")
        self._differences, self._details = Differences(), Details()
        self._empty = Empty("Comparing…", "")

    def compose(self) -> ComposeResult:
        yield Horizontal(*self._labels, id="sides")
        yield self._empty
        with Vertical(id="comparison"):
            yield self._differences
            yield self._verdict
            yield Horizontal(*self._axes, id="axes")
            yield self._scores
            yield self._changes
            yield self._details

    def on_mount(self) -> None:
        self.watch(self.workspace, "opened", self._opened, init=False)
        self.watch(self.workspace, "compared", self._asked, init=False)
        self.set_interval(_FOLLOW_S, self._follow)

    def main_widget(self) -> Widget:
        return self._details.current.table if self._loaded else self

    def entered(self) -> None:
        self._loader = ComparisonLoader()  # Runs may have been resumed or deleted meanwhile.
        self._compare()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        loaded = self._loaded
        if action in ("judge", "export"):
            return bool(loaded and loaded.a.run and loaded.b.run)
        return action not in ("swap", "difference") or loaded is not None

    def action_pick(self, name: str) -> None:
        a, b = self._picks

        def picked(pick: SideRef | None) -> None:
            if pick:
                first, second = (pick, b) if name == "A" else (a, pick)
                self._choose((b, a) if first == second else (first, second))

        title = "Choose the baseline, A" if name == "A" else "Choose the candidate, B"
        self.app.push_screen(SidePicker(title, a if name == "A" else b), picked)

    def action_swap(self) -> None:
        self._choose((self._picks[1], self._picks[0]))

    def action_difference(self) -> None:
        following = _DIFFERENCES.index(self._difference or DEFAULT_DIFFERENCE) + 1
        self._difference = _DIFFERENCES[following % len(_DIFFERENCES)]
        self._compare()

    def action_judge(self) -> None:
        from llmeval_tui.tui.compare.pairwise import PairwiseDialog

        if self._loaded and (a := self._loaded.a).run and (b := self._loaded.b).run:
            dialog = PairwiseDialog(a.run, a.side.configuration_id, b.run, b.side.configuration_id)
            self.app.push_screen(dialog, lambda _: self._compare())

    def action_export(self) -> None:
        if (loaded := self._loaded) and (a := loaded.a.run) and (b := loaded.b.run):

            def save(path: Path, with_outputs: bool) -> None:
                save_comparison(path, loaded.comparison, a, b, with_outputs=with_outputs)

            stem = f"llmeval-comparison-{b.id}"
            self.app.push_screen(ExportDialog(self.workspace.directory, stem, save, of_run=False))

    def _choose(self, picks: Picks) -> None:
        self._picks = self._chosen = picks
        self.workspace.compared = None  # So that asking for the same two runs again is a change.
        self._compare()

    def _asked(self, runs: tuple[str, str] | None) -> None:
        if runs:
            self._chosen = None
        self._compare()

    def _opened(self, opened: OpenRun | None) -> None:
        run_id = opened.info.id if opened else None
        if run_id != self._opened_id and run_id not in (self.workspace.compared or ()):
            self._chosen = self.workspace.compared = None
        self._opened_id = run_id
        self._compare()

    def _follow(self) -> None:
        """The workspace keeps up with the open run only."""
        sides = (self._loaded.a, self._loaded.b) if self._loaded else ()
        if any(s.info.status == "running" and s.info.id != self._opened_id for s in sides):
            self._compare()

    def _compare(self) -> None:
        if self.workspace.tab != "compare":
            return
        loader, chosen = self._loader, self._chosen
        runs, opened = self.workspace.compared, self.workspace.opened
        difference = self._difference or DEFAULT_DIFFERENCE

        def find() -> _Found:
            a, b = chosen or (loader.between(*runs) if runs else loader.default(opened))
            return (a, b), loader.match(a, b, opened, difference) if a and b else None

        self._latest.ask((chosen, runs, self._opened_id), find, self._arrived)

    def _arrived(self, found: _Found | LlmevalError) -> None:
        had_one = self._loaded is not None
        if isinstance(found, LlmevalError):
            self._loaded = None
            self._empty.say(
                str(found), "Press a or b to pick another side, or open a run in History."
            )
        else:
            self._picks, self._loaded = found
            self._empty.say(*_nothing_to_compare(self._picks))
        loaded = self._loaded
        runs = (loaded.a.info, loaded.b.info) if loaded else (None, None)
        for label, pick, run in zip(self._labels, self._picks, runs, strict=True):
            label.show(pick, run)
        self.set_class(loaded is not None, "-ready")
        self.set_class(any(self._picks), "-picked")
        if loaded:
            self._draw(loaded)
        if had_one != (loaded is not None) and self.workspace.tab == "compare":
            self.screen.set_focus(self.main_widget())
        self.refresh_bindings()

    def _draw(self, loaded: LoadedComparison) -> None:
        self._differences.show(loaded.comparison, loaded.prompt_changes)
        self.set_class(bool(loaded.prompt_changes), "-edited")
        self._verdict.show(loaded, advise=self._difference is not None)
        self.set_class(bool(loaded.comparison.scores), "-scored")
        self.set_class(loaded.comparison.only_measured, "-only-measured")
        for drawing in (*self._axes, self._scores, self._changes):
            drawing.comparison = loaded.comparison
        self._details.show(loaded)


def _nothing_to_compare(picks: Picks) -> tuple[str, str]:
    if any(picks):
        return (
            "There is only one side so far.",
            "Add a configuration in Suite (1), or change the suite and run it again (2).\n"
            "Or press a or b to pick the other side from any run.",
        )
    return "Nothing to compare yet.", "Run a suite with two configurations (2), or run one twice."
