"""The line above every tab: the suite, the tabs, and the run that is going on."""

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.widgets import Static

from llmeval_tui.core.analysis import figures
from llmeval_tui.tui.text import MUTED, one_line, shown
from llmeval_tui.tui.widgets.facts import Facts
from llmeval_tui.tui.wording import revision
from llmeval_tui.tui.workspace import Live, TabName, Workspace

TABS: tuple[TabName, ...] = ("suite", "run", "results", "compare", "history")


class _TabLabel(Static):
    ALLOW_SELECT = False

    def __init__(self, workspace: Workspace, tab: TabName) -> None:
        number = shown(f"{TABS.index(tab) + 1} ", "not bold $text-muted")
        super().__init__(number + tab.capitalize(), classes="tab-label")
        self._workspace = workspace
        self._tab = tab

    def on_mount(self) -> None:
        self.watch(self._workspace, "tab", self._highlight)

    def _highlight(self, tab: TabName) -> None:
        self.set_class(tab == self._tab, "-active")

    def on_click(self) -> None:
        self._workspace.show(self._tab)


class TopBar(Horizontal):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._status = Facts()

    def compose(self) -> ComposeResult:
        yield Static("llmeval", id="brand")
        for tab in TABS:
            yield _TabLabel(self._workspace, tab)
        yield self._status

    def on_mount(self) -> None:
        for value in ("suite_path", "suite", "unsaved", "live"):
            self.watch(self._workspace, value, self._update)

    def _update(self) -> None:
        workspace = self._workspace
        running = workspace.live if workspace.running else None
        self._status.show(*([_run_status(running)] if running else self._suite_status()))

    def _suite_status(self) -> list[Content]:
        path, suite = self._workspace.suite_path, self._workspace.suite
        unsaved = shown("● ", "$text-warning") if self._workspace.unsaved else Content()
        name = one_line(path.name if path else "", style=MUTED)
        at = one_line(revision(suite.settings.revision) if suite else "", style=MUTED)
        return [unsaved + name, at]


def _run_status(live: Live) -> Content:
    if live.info is None or live.progress is None:
        return shown("starting…", MUTED)
    progress = live.progress
    share = f" {progress.done * 100 // max(1, progress.total)}%"
    if live.info.simulated:
        return shown("SIMULATED", "bold $text-warning") + share
    spent = f" {figures.dollars(progress.spent_usd)}" if progress.spent_usd else ""
    return shown("LIVE", "bold $text-success") + share + spent
