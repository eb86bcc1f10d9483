"""An open suite: its outline, its text, the prompt of the pair at hand and that pair's answer."""

from pathlib import Path
from typing import ClassVar

from textual import events, on, work
from textual.app import ComposeResult
from textual.binding import BindingType
from textual.containers import Container, Vertical
from textual.widget import Widget

from llmeval_tui.core.files.source import Keys
from llmeval_tui.core.suite.draft import Draft
from llmeval_tui.core.suite.schema import Configuration
from llmeval_tui.core.suite.suite import Case, Suite
from llmeval_tui.tui.keys import bind
from llmeval_tui.tui.suite.adding import CaseForm, CheckForm, ConfigurationForm, DatasetForm
from llmeval_tui.tui.suite.outline import CheckOf, Item, Outline, name_of
from llmeval_tui.tui.suite.preview import Preview
from llmeval_tui.tui.suite.source import Source
from llmeval_tui.tui.suite.trying import Tried
from llmeval_tui.tui.text import shown, tell
from llmeval_tui.tui.widgets.dialogs import Ask, Choose
from llmeval_tui.tui.workspace import Workspace


class Workbench(Container):
    # Where there are two keys, the second works while typing too.
    BINDINGS: ClassVar[list[BindingType]] = [
        bind("suite.edit", "e", "edit", "Edit", "Edit the suite's text, at this item"),
        bind(
            "suite.add",
            "a,ctrl+n",
            "add",
            "Add",
            "Add a case, a check, a configuration or a table with a form",
        ),
        bind("suite.try", "t,f5", "try", "Try", "Ask this one case, and check its answer"),
        bind("suite.run", "r,ctrl+r", "run", "Run", "Save, and run it as last time"),
        bind("suite.save", "ctrl+s", "save", "Save", "Save the suite"),
        bind("suite.problem", "p,f8", "problem", "Problem", "Go to the next problem"),
        bind(
            "suite.configuration",
            "c",
            "configuration",
            "Next configuration",
            "Pair the case with it",
            show=False,
        ),
        bind("suite.filter", "slash", "filter", "Filter cases", "By id, tag or input", show=False),
        bind("suite.unfilter", "escape", "unfilter", "All cases", "Take the filter away"),
        bind(
            "suite.forget",
            "x",
            "forget",
            "Close the answer",
            "Drop the tried answer or its call",
            show=False,
        ),
        bind(
            "suite.edit_outside",
            "E,f4",
            "edit_outside",
            "Open in $EDITOR",
            "Edit in your own editor",
            show=False,
        ),
    ]

    def __init__(self, workspace: Workspace, path: Path, text: str) -> None:
        super().__init__()
        self.source = Source(workspace, path, text)
        self.outline = Outline()
        self._workspace = workspace
        self._preview = Preview(classes="pane")
        self._tried = Tried()
        self._editor_is_at: object = None

    def compose(self) -> ComposeResult:
        yield self.outline
        yield self.source
        yield Vertical(self._preview, self._tried, id="beside")

    def on_mount(self) -> None:
        self.outline.add_class("pane")
        self.outline.border_title = "Reading…"
        self.watch(self._workspace, "unsaved", self.refresh_bindings)

    def main_widget(self) -> Widget:
        never_valid = self.outline.pair is None and self.source.problems.problems
        return self.source.problems if never_valid else self.outline

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        pair, unsaved = self.outline.pair, self._workspace.unsaved
        problems = bool(self.source.problems.problems)
        return {
            "try": not problems,
            "run": not problems,
            "save": unsaved,
            "problem": problems,
            "configuration": bool(pair and pair.suite.configurations[1:]),
            "filter": pair is not None,
            "unfilter": bool(self.outline.filter) and self.outline.has_focus,
            "forget": self._tried.display,
        }.get(action, True)

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if event.widget is self.outline or self.source in event.widget.ancestors:
            self.set_class(event.widget is not self.outline, "-editing")

    @on(Source.Checked)
    def _checked(self, event: Source.Checked) -> None:
        suite = event.draft.suite
        if suite:
            self.outline.files = [Path(event.draft.name_of(f)) for f in event.draft.linked_files]
            self.outline.show_suite(suite)
        self.set_class(self.outline.pair is None, "-never-valid")
        self.outline.set_class(suite is None, "-outdated")
        if suite is None:
            self.outline.border_subtitle = shown("as last valid", "$text-warning")
            self._show_pair()
        lost_focus = self.screen.focused in (None, self.outline)
        if lost_focus and self.display and self._workspace.tab == "suite":
            self.screen.set_focus(self.main_widget())
        self.refresh_bindings()

    @on(Outline.Moved)
    def _show_pair(self) -> None:
        if (pair := self.outline.pair) and (item := self.outline.item):
            self._preview.show(item, pair)
            self._tried.follow(pair, suite_is_valid=not self.source.problems.problems)

    @on(Outline.Highlighted)
    def _bring_editor_along(self) -> None:
        """Only once for each item, so that coming back to the editor finds the cursor in place."""
        item, draft = self.outline.item, self.source.draft
        if item and draft and draft.suite and name_of(item) != self._editor_is_at:
            self._editor_is_at = name_of(item)
            self.source.editor.go_to(draft.line_of(_keys_of(item, draft, draft.suite)))

    @on(Outline.Selected)
    def action_edit(self) -> None:
        item, draft = self.outline.item, self.source.draft
        if isinstance(item, Path):
            self.source.edit_linked(self.source.path.parent / item)
        elif item and draft and draft.suite and (file := _linked_file(item, draft, draft.suite)):
            self.source.edit_linked(*file)
        else:
            self._bring_editor_along()
            self.add_class("-editing")
            self.source.editor.focus()

    def action_problem(self) -> None:
        self.add_class("-editing")
        self.source.next_problem()

    def action_configuration(self) -> None:
        self.outline.next_configuration()

    def action_unfilter(self) -> None:
        self.outline.narrow("")
        self.refresh_bindings()

    def action_forget(self) -> None:
        if self.outline.pair:
            self._tried.forget(self.outline.pair)

    @work
    async def action_filter(self) -> None:
        question = Ask("Filter cases", "Text in a case's id, tags or input:", self.outline.filter)
        if text := await self.app.push_screen_wait(question):
            self.outline.narrow(text)
            self.refresh_bindings()

    @work
    async def action_save(self) -> None:
        await self.source.save()

    @work
    async def action_edit_outside(self) -> None:
        await self.source.edit_outside()

    @on(Source.RunAsked)
    def _run_asked(self) -> None:
        self.action_run()

    @work
    async def action_run(self) -> None:
        workspace = self._workspace
        if await self._valid_draft() and (not workspace.unsaved or await self.source.save()):
            workspace.show("run")
            workspace.edits_to_run += 1

    @work
    async def action_try(self) -> None:
        if not (draft := await self._valid_draft()) or not draft.suite:
            return
        self.outline.show_suite(draft.suite)
        if case_id := self._case_under_cursor(draft):
            self.outline.visit(case_id)
        if not (pair := self.outline.pair):
            return
        how: str | None = "live"
        if pair.fixture:
            question = f"{pair.case.id} has a fixture for {pair.configuration.id}."
            choices = {"fixture": "Use the fixture", "live": "Ask the model"}
            how = await self.app.push_screen_wait(Choose("Try this case", question, choices))
        if how:
            self._tried.ask(pair, fixtures=how == "fixture")

    @work
    async def action_add(self) -> None:
        choices = {"case": "A case", "check": "A check", "configuration": "A configuration"}
        choices["dataset"] = "A table"
        what = await self.app.push_screen_wait(Choose("Add", "What shall be added?", choices))
        draft = await self.source.checked()
        if what == "configuration":
            await self._apply(ConfigurationForm(draft))
        elif what == "dataset":
            await self._apply(DatasetForm(draft))
        elif what == "check":
            await self._apply(CheckForm(draft, self._case_at_hand(draft)))
        elif what == "case" and await self._apply(CaseForm(draft)):
            draft = await self.source.checked()
            added = list(draft.case_indexes)[-1]
            if not draft.default_checks and await self._apply(CheckForm(draft, added)):
                draft = await self.source.checked()
            if draft.suite:
                self.outline.show_suite(draft.suite)
                self.outline.visit(added)

    async def _apply(self, form: CaseForm | CheckForm | ConfigurationForm | DatasetForm) -> bool:
        text = await self.app.push_screen_wait(form)
        if text is None:
            return False
        if self.source.editor.source != form.draft.text:
            tell(self, "The file changed while the form was open. Nothing was added.", "warning")
            return False
        self.source.editor.change_to(text)
        return True

    async def _valid_draft(self) -> Draft | None:
        draft = await self.source.checked()
        if draft.problems:
            tell(self, "Mend the suite's problems first.", "warning")
        return None if draft.problems else draft

    def _case_under_cursor(self, draft: Draft) -> str | None:
        editor = self.source.editor
        return draft.case_at(editor.cursor_location[0] + 1) if self.has_class("-editing") else None

    def _case_at_hand(self, draft: Draft) -> str | None:
        pair = self.outline.pair
        last = next(reversed(draft.case_indexes), None)
        return self._case_under_cursor(draft) or (pair.case.id if pair else last)


def _keys_of(item: Item, draft: Draft, suite: Suite) -> Keys:
    match item:
        case Case():
            return draft.keys_of(item)
        case CheckOf(case, place):
            return draft.keys_of(case, place)
        case Configuration():
            ids = [configuration.id for configuration in suite.configurations]
            return ("configurations", ids.index(item.id)) if item.id in ids else ()
        case Path():
            return ()
    return (item,)


def _linked_file(item: Item, draft: Draft, suite: Suite) -> tuple[Path, int] | None:
    """The file and line of an item that is not written in the suite's own text."""
    file, line = draft.place_of(_keys_of(item, draft, suite))
    return None if file == draft.path else (file, line)
