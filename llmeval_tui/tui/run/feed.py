"""What is streaming in now, and what has gone wrong so far."""

from collections.abc import Sequence

from textual.content import Content
from textual.widget import Widget

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.api.runs import StoredRun
from llmeval_tui.core.model.events import CallInProgress, Progress, RecentFailure
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.tui.text import MUTED, fitted, mark, one_line, shown
from llmeval_tui.tui.widgets.line_table import Column, LineTable
from llmeval_tui.tui.wording import case_input

_WIDE = 96
_LINES_PER_ANSWER = 3


class CallsInProgress(Widget):
    """The calls that have waited longest, each with the end of its answer so far."""

    BORDER_TITLE = "In flight"

    def __init__(self) -> None:
        super().__init__(classes="pane")
        self._in_progress: Sequence[CallInProgress] = ()

    def show(self, calls: Sequence[CallInProgress]) -> None:
        if calls != self._in_progress:
            self._in_progress = calls
            self.refresh()

    def render(self) -> Content:
        width, height = self.size
        calls = self._in_progress[: max(1, height // 2)]
        room = min(_LINES_PER_ANSWER, height // max(1, len(calls)) - 1)
        return Content("\n").join(line for f in calls for line in _call(f, width, room))


def _call(call: CallInProgress, width: int, room: int) -> list[Content]:
    waited = shown(f" {figures.milliseconds(call.elapsed_ms)}", MUTED)
    name = one_line(call.key.case_id, style="bold")
    name += one_line(f"· {call.key.configuration_id}", style=MUTED).pad_left(1)
    answer = one_line(call.text, 500) + shown("▌", "$primary")
    if room == 1:  # The last wrapped line would often be a single word.
        lines = [answer if len(answer) <= width else "…" + answer[1 - width :]]
    else:
        lines = answer.wrap(width)[-room:]
    padding = [Content()] * (room - len(lines))
    return [fitted(name, width - waited.cell_length) + waited, *lines, *padding]


class RecentFailures(LineTable):
    """Trials that did not pass, oldest first. It follows the newest until the user takes over."""

    def __init__(self) -> None:
        super().__init__()
        self.add_class("pane")
        self._begin()

    def clear(self) -> None:
        self._begin()
        self._lay_out(0)

    def _begin(self) -> None:
        self.keys: list[TrialKey] = []
        self.run: StoredRun | None = None
        """Where the cases' inputs are, once the run has been opened."""
        self._recent_failures: dict[TrialKey, RecentFailure] = {}
        self._id_widths = [len("Case"), len("Configuration"), len("Check")]
        self._total = 0
        self._following = True

    def collect(self, progress: Progress) -> None:
        """Call it on every event, shown or not, since each holds only the latest few."""
        self._total = sum(each.failed + each.errors for each in progress.configurations)
        for recent in reversed(progress.recent_failures):
            if recent.key not in self._recent_failures:
                self.keys.append(recent.key)
                self._recent_failures[recent.key] = recent
                lengths = map(len, (_case(recent.key), recent.key[1], recent.label))
                self._id_widths = list(map(max, self._id_widths, lengths))

    def catch_up(self) -> None:
        listed, total = len(self.keys), self._total
        title = shown("Failures") + shown(
            f" {total:,}" if total else " none", "not bold $text-muted"
        )
        note = f"{listed:,} listed; Results has all" if listed < total else ""
        if (self.border_title, self.border_subtitle or "") != (title.markup, note):
            self.border_title, self.border_subtitle = title, note
        if listed != self.count:
            following = self._following and self.is_vertical_scroll_end
            self._lay_out(listed)
            if following:
                self.action_jump(True)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "select" or self.count > 0

    def watch_row(self, before: int, row: int) -> None:
        self._following = not self.keys
        super().watch_row(before, row)

    def action_jump(self, to_end: bool) -> None:
        super().action_jump(to_end)
        self._following = to_end

    def action_select(self) -> None:
        self._following = not self.keys
        super().action_select()

    def on_resize(self) -> None:
        self._lay_out(self.count)
        if self._following:
            self.call_after_refresh(self.scroll_end, animate=False, x_axis=False)

    def _lay_out(self, count: int) -> None:
        """Where it is narrow, the reason gets the check's room."""
        wide = self.size.width >= _WIDE
        widths = self._id_widths if wide else [*self._id_widths[:2], 0]
        case, configuration, check = _shared_out(self.size.width * 9 // 20, widths)
        columns = [
            Column("  Case", case + 2),
            Column("Input", 8, grows=True),
            Column("Configuration", configuration),
            *([Column("Check", check)] if wide else []),
            Column("Why", 20, grows=True),
        ]
        if not count:
            columns = [Column("Trials that fail or break a rule are listed here.", 8, grows=True)]
        if bool(count) != bool(self.count):
            self.refresh_bindings()
        self.show(columns, count, lambda row: self._cells_at(row, wide))

    def _cells_at(self, row: int, wide: bool) -> list[Content]:
        recent = self._recent_failures[self.keys[row]]
        return [
            mark(recent.status) + " " + one_line(_case(recent.key)),
            case_input(self.run, recent.key.case_id),
            one_line(recent.key.configuration_id),
            *([one_line(recent.label)] if wide else []),
            one_line(recent.message),
        ]


def _shared_out(room: int, wanted: Sequence[int]) -> list[int]:
    """Each gets what it wants, except that the widest are cut alike until all fit."""
    most = next((n for n in range(room, 1, -1) if sum(min(n, w) for w in wanted) <= room), 1)
    return [min(most, width) for width in wanted]


def _case(key: TrialKey) -> str:
    return f"{key.case_id} #{key.repeat + 1}" if key.repeat else key.case_id
