"""The frame: the top bar, the five tabs, help, the palette and quitting."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar

from textual import events, on, work
from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.screen import Screen
from textual.theme import ThemeProvider

from llmeval_tui.core.model.errors import InputError
from llmeval_tui.tui import help, themes
from llmeval_tui.tui.key_order import KeyQueue
from llmeval_tui.tui.keys import bind
from llmeval_tui.tui.late_imports import IdleImports, tab_class
from llmeval_tui.tui.preferences import Preferences, read_preferences, remember
from llmeval_tui.tui.tab import Tab
from llmeval_tui.tui.text import tell
from llmeval_tui.tui.widgets.dialogs import Choose
from llmeval_tui.tui.widgets.key_bar import KeyBar
from llmeval_tui.tui.widgets.overlay import Overlay
from llmeval_tui.tui.widgets.top_bar import TABS, TopBar
from llmeval_tui.tui.workspace import TabName, Workspace

_STYLES = Path(__file__).parent / "styles"
_WIDTHS = [(0, "-narrow"), (120, "-wide")]
_HEIGHTS = [(0, "-short"), (34, "-tall")]


class LlmevalApp(App[None]):
    """`start` is a suite to open, or a folder to look for suites in."""

    TITLE = "llmeval"
    CSS_PATH: ClassVar[list[Any]] = sorted(_STYLES.glob("*.tcss"))
    HORIZONTAL_BREAKPOINTS = _WIDTHS
    VERTICAL_BREAKPOINTS = _HEIGHTS
    BINDINGS: ClassVar[list[BindingType]] = [
        *(
            Binding(str(n), f"show('{tab}')", f"Go to {tab.title()}", show=False, id=f"tab.{tab}")
            for n, tab in enumerate(TABS, start=1)
        ),
        Binding("escape", "leave_field", "Leave the field", show=False, id="app.leave"),
        bind(
            "app.help", "question_mark,f1", "help", "Help", "What this screen is for, and its keys"
        ),
        bind(
            "app.theme",
            "ctrl+t",
            "switch_theme",
            "Switch theme",
            "Between dark and light",
            show=False,
        ),
        Binding("ctrl+q", "quit", "Quit", show=False, priority=True, id="app.quit"),
    ]

    def __init__(self, start: Path | None = None) -> None:
        super().__init__()
        start = start or Path.cwd()
        self.workspace = Workspace(start if start.is_dir() else start.parent)
        self.workspace.set_reactive(Workspace.suite_path, None if start.is_dir() else start)
        self._tabs: dict[TabName, Tab] = {}
        self._asking_to_quit = False
        self._keys = KeyQueue(self, super().on_event)
        self._imports: IdleImports | None = None

    def compose(self) -> ComposeResult:
        yield self.workspace
        yield TopBar(self.workspace)
        yield Container(id="tabs")
        yield KeyBar()

    async def on_mount(self) -> None:
        self._apply_preferences()
        await self.action_show("suite")
        self._imports = IdleImports(self, (name for name in TABS if name not in self._tabs))

    def on_unmount(self) -> None:
        self._keys.close()

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            if self._imports:
                self._imports.postpone()
            await self._keys.take(event)
        else:
            await super().on_event(event)

    def get_css_variables(self) -> dict[str, str]:
        variables = super().get_css_variables()
        self.theme_variables = variables | themes.adapted(self.current_theme, variables)
        return self.theme_variables

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        yield from help.commands(screen)
        yield SystemCommand("Theme", "Pick from every theme", self.action_change_theme)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "leave_field":
            return len(self.screen_stack) == 1
        over_tabs = self.screen_stack[1:]
        return action != "show" or all(isinstance(screen, help.Palette) for screen in over_tabs)

    @on(Workspace.Show)
    async def _show(self, message: Workspace.Show) -> None:
        await self.action_show(message.tab)

    async def action_show(self, name: TabName) -> None:
        with self.batch_update():
            if name not in self._tabs:
                self._tabs[name] = tab_class(name)(self.workspace, name)
                await self.screen_stack[0].query_one("#tabs").mount(self._tabs[name])
            for other, tab in self._tabs.items():
                tab.display = other == name
            self.workspace.tab = name
            self._tabs[name].entered()
            self.action_leave_field()

    def action_leave_field(self) -> None:
        self.screen_stack[0].set_focus(self._tabs[self.workspace.tab].main_widget())

    def action_help(self) -> None:
        on_tabs = len(self.screen_stack) == 1
        about = self._tabs[self.workspace.tab].HELP if on_tabs else self.screen.HELP
        if not isinstance(self.screen, help.Help):
            self.push_screen(help.Help(about or "", self.screen))

    def action_command_palette(self) -> None:
        if not isinstance(self.screen, help.Palette):
            self.push_screen(help.Palette())

    def search_themes(self) -> None:
        self.push_screen(help.Palette([ThemeProvider], placeholder="Search for themes…"))

    def action_switch_theme(self) -> None:
        self.theme = (themes.LIGHT if self.current_theme.dark else themes.DARK).name

    async def action_quit(self) -> None:
        if not self._asking_to_quit:
            self._quit_if_agreed()

    @work
    async def _quit_if_agreed(self) -> None:
        self._asking_to_quit = True
        try:
            for screen in self.screen_stack:
                if isinstance(screen, Overlay) and not await screen.may_close():
                    return
            settled = await self.workspace.edits_are_settled("Quit", "Quit without saving")
            if settled and await self._run_may_stop():
                await self.workspace.stopped()
                self.exit()
        finally:
            self._asking_to_quit = False

    async def _run_may_stop(self) -> bool:
        if not self.workspace.running:
            return True
        question = "A run is going on. What has finished is kept, and History can resume it."
        choices = {"stop": "Stop it and quit", "stay": "Stay"}
        return await self.push_screen_wait(Choose("Quit", question, choices)) == "stop"

    def _apply_preferences(self) -> None:
        try:
            preferences = read_preferences()
        except InputError as error:
            preferences = Preferences()
            tell(self, error, "warning")
        self.register_theme(themes.DARK)
        self.register_theme(themes.LIGHT)
        known = preferences.theme in self.available_themes
        self.theme = preferences.theme if known else themes.DARK.name
        self.set_keymap(preferences.keys)
        self.watch(self, "theme", lambda theme: remember(theme=theme), init=False)
