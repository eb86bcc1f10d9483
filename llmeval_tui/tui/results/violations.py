"""The trajectory rules that were broken, and the trials that broke each."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from textual import on
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.content import Content
from textual.widget import Widget

from llmeval_tui.core.analysis.breakdown import RuleViolations, violations_by_rule
from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.api.runs import OpenRun
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.tui.results.view import View
from llmeval_tui.tui.text import MUTED, mark, one_line, shown
from llmeval_tui.tui.widgets.empty import Empty
from llmeval_tui.tui.widgets.line_table import Column, LineTable
from llmeval_tui.tui.widgets.trial_list import Listing, TrialList
from llmeval_tui.tui.widgets.trial_screen import TrialScreen
from llmeval_tui.tui.widgets.trial_view import TrialView

_COLUMNS = (
    Column("Rule", 18, grows=True),
    Column("Kind", 13),
    Column("Configuration", 13),
    Column("Violations", 10, align="right"),
    Column("Trials", 6, align="right"),
)


class _Broken(NamedTuple):
    configuration_id: str
    rule: RuleViolations
    trials: Listing

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.configuration_id, self.rule.check_id, self.rule.kind


class ViolationsView(View, can_focus=True):
    NAME = "violations"

    def __init__(self, opened: OpenRun) -> None:
        super().__init__(opened)
        self._rules = LineTable(id="rules").add_class("pane")
        self._rules.border_title = "Broken rules"
        self._trials = TrialList(opened, "Trials that broke it")
        self._preview = TrialView(classes="pane")
        self._broken: Sequence[_Broken] = ()

    def compose(self) -> ComposeResult:
        yield Container(Vertical(self._rules, self._trials), self._preview, classes="with-preview")
        yield Empty(
            "No violation was found.",
            "Checks on an agent's steps, such as called_before or no_loop, report theirs here. "
            "The Breakdown shows whether each could be evaluated.",
        )

    def main_widget(self) -> Widget:
        return self if self.has_class("-clean") else self._rules

    def highlighted(self) -> TrialKey | None:
        return self._trials.key

    def draw(self) -> None:
        self.latest.ask(None, partial(_broken, self.opened), self._fill)

    @on(LineTable.Highlighted)
    def _follow(self, event: LineTable.Highlighted) -> None:
        if event.table is self._rules:
            self._list_trials()
        else:
            self._preview_trial()

    @on(LineTable.Selected, "#rules")
    def _open(self, event: LineTable.Selected) -> None:
        self.app.push_screen(TrialScreen(self.opened.run, self._broken[event.row].trials.keys))

    def _fill(self, broken: Sequence[_Broken]) -> None:
        at = self._broken[self._rules.row].identity if self._broken else None
        self._broken = broken
        self._rules.show(_COLUMNS, len(broken), self._cells)
        self._rules.row = next((n for n, rule in enumerate(broken) if rule.identity == at), 0)
        self._list_trials()
        if self.has_class("-clean") == bool(broken):
            had_focus = self.has_focus_within
            self.set_class(not broken, "-clean")
            if had_focus:
                self.main_widget().focus()

    def _list_trials(self) -> None:
        if self._broken:
            self._trials.fill(self._broken[self._rules.row].trials)
            self._preview_trial()

    def _preview_trial(self) -> None:
        if key := self._trials.key:
            self._preview.open(self.opened.run, key)

    def _cells(self, index: int) -> list[Content]:
        configuration_id, rule, _ = self._broken[index]
        return [
            mark("failed") + " " + one_line(rule.check_id),
            one_line(rule.kind, style=MUTED),
            one_line(configuration_id),
            shown(f"{rule.violations:,}"),
            shown(f"{rule.trials:,}"),
        ]


def _broken(opened: OpenRun) -> list[_Broken]:
    found = []
    for side in ConfigurationResults.each(opened.table):
        keys = defaultdict(list)
        for row in side.rows:
            for check in row.checks:
                if check.violations:
                    keys[check.id, check.kind].append(row.key)
        for rule in violations_by_rule(side):
            trials = Listing.of(keys[rule.check_id, rule.kind], side.critical)
            found.append(_Broken(side.configuration_id, rule, trials))
    return sorted(found, key=lambda broken: -broken.rule.trials)
