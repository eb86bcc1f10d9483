"""A pane for each configuration: its pass rate, its checks, its latency and its cost."""

import math
from collections.abc import Sequence

from textual.containers import ScrollableContainer
from textual.content import Content
from textual.widget import Widget

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.model.events import CheckTally, ConfigurationProgress, Progress
from llmeval_tui.core.model.text import counted
from llmeval_tui.tui.run.drawing import check_bar, duration, progress_bar, sparkline
from llmeval_tui.tui.text import MUTED, fitted, mark, one_line, shown
from llmeval_tui.tui.widgets.histogram import histogram_line
from llmeval_tui.tui.widgets.intervals import interval_bar
from llmeval_tui.tui.wording import in_the_apps_words
from llmeval_tui.tui.workspace import Live

_LEAST_WIDTH = 38
_LEAST_HEIGHT = 5
_BORDERS = 2
_RATE_WIDTH = 14
_LEAST_BAR = 8


class ConfigurationPane(Widget):
    def __init__(self) -> None:
        super().__init__(classes="pane")
        self._progress: ConfigurationProgress | None = None

    def show(self, progress: ConfigurationProgress) -> None:
        if progress != self._progress:
            self._progress = progress
            self._label()
            self.refresh()

    def on_resize(self) -> None:
        self._label()

    def render(self) -> Content:
        if (progress := self._progress) is None:
            return Content()
        width = self.size.width
        head = _head(progress, width)
        checks = _checks(progress.checks, width, self.size.height - len(head))
        return Content("\n").join([*head, *checks])

    def _label(self) -> None:
        if (progress := self._progress) is None:
            return
        share = f"{progress.done:,}/{progress.total:,} done"
        if progress.done == progress.total and not progress.only_measured:
            share = f"{progress.passed:,} of {progress.total:,} passed"
        count = shown(f" {share}", "not bold $text-muted")
        room = self.size.width - 2
        self.border_title = one_line(progress.id, max(8, room - count.cell_length)) + count
        self.border_subtitle = _latency_and_cost(progress, room)


class Board(ScrollableContainer, can_focus=False):
    """As tall as its panes need. With less room, each shows its failing checks first."""

    def __init__(self) -> None:
        super().__init__()
        self._panes: list[ConfigurationPane] = []
        self._shown: Sequence[ConfigurationProgress] = ()
        self._shape = (0, 0, 0)

    def show(self, configurations: Sequence[ConfigurationProgress]) -> None:
        if len(configurations) != len(self._panes):
            self.remove_children()
            self._panes = [ConfigurationPane() for _ in configurations]
            self.mount_all(self._panes)
        self._shown = configurations
        for pane, progress in zip(self._panes, configurations, strict=True):
            pane.show(progress)
        self._arrange()

    def on_resize(self) -> None:
        self._arrange()

    def _arrange(self) -> None:
        if not self._shown or not self.size.width:
            return
        rows = math.ceil(len(self._shown) / max(1, self.size.width // _LEAST_WIDTH))
        columns = math.ceil(len(self._shown) / rows)
        width = self.size.width // columns - 2 * _BORDERS
        lines = max(len(_stop_note(c, width)) + len(c.checks) for c in self._shown)
        wanted = max(_LEAST_HEIGHT, 1 + lines + _BORDERS)
        height = min(wanted, max(_LEAST_HEIGHT, self.size.height // rows))
        if self._shape != (shape := (columns, height, wanted * rows)):
            self._shape = shape
            self.styles.grid_size_columns = columns
            self.styles.grid_rows = str(height)
            self.styles.height = wanted * rows
        self.can_focus = height * rows > self.size.height


def _head(progress: ConfigurationProgress, width: int) -> list[Content]:
    errors = mark("error", f"{progress.errors:,}").pad_left(1) if progress.errors else Content()
    if progress.pass_rate is None or progress.only_measured:
        words = figures.NO_PASS_RATE if progress.only_measured else "nothing scored yet"
        rate = fitted(shown(words, MUTED), width - errors.cell_length)
    else:
        low, high = progress.pass_interval
        figure = shown(figures.rate(progress.pass_rate), "bold")
        figure += shown(f" {figures.interval((low, high))} ", MUTED)
        rate = figure.pad_right(max(0, _RATE_WIDTH - figure.cell_length))
        room = width - rate.cell_length - errors.cell_length
        rate += interval_bar(low, progress.pass_rate, high, room)
    return [rate + errors, *_stop_note(progress, width)]


def _stop_note(progress: ConfigurationProgress, width: int) -> list[Content]:
    if progress.dropout and not progress.stopped:
        account = progress.dropout.account
        return one_line(account[0].upper() + account[1:], 200, "$text-warning").wrap(max(1, width))
    if not progress.stopped:
        return []
    note = mark("error", "Stopped. ") + one_line(in_the_apps_words(progress.stopped), 600)
    return note.wrap(max(1, width))


def _checks(tallies: Sequence[CheckTally], width: int, height: int) -> list[Content]:
    if not tallies or height < 1:
        return []
    rest: list[Content] = []
    if len(tallies) > height:
        ranked = sorted(tallies, key=lambda tally: (not tally.failed, not tally.unknown))
        tallies, left_out = ranked[: height - 1], ranked[height - 1 :]
        more = counted(len(left_out), "more check" if tallies else "check")
        if failing := sum(bool(tally.failed) for tally in left_out):
            more += f", {failing} failing"
        rest = [shown(more, MUTED)]
    names = [one_line(tally.id) for tally in tallies]
    counts = [_count(tally) for tally in tallies]
    name_width = min(width // 2, max((name.cell_length for name in names), default=0))
    name_width = max(name_width + 1, _RATE_WIDTH)
    count_width = max([5, *(count.cell_length + 1 for count in counts)])
    bar_width = max(3, width - name_width - count_width)
    return [
        fitted(name, name_width - 1).pad_right(1)
        + _drawn(tally, bar_width)
        + count.pad_left(count_width - count.cell_length)
        for tally, name, count in zip(tallies, names, counts, strict=True)
    ] + rest


def _drawn(tally: CheckTally, width: int) -> Content:
    """A score's mean and histogram, or else the passes and failures."""
    if tally.mean is None:
        return check_bar(tally, width)
    mean = shown(figures.score(tally.mean), "bold")
    each = min(3, (width - mean.cell_length - 1) // len(tally.histogram))
    return fitted(mean + " " + histogram_line(tally.histogram, each), width)


def _count(tally: CheckTally) -> Content:
    """The count that matters most: failures, then unknowns, then passes."""
    counts = {"failed": tally.failed, "not_evaluated": tally.unknown, "passed": tally.passed}
    status = next((status for status, count in counts.items() if count), "passed")
    return shown(f"{counts[status]:,} ") + mark(status)


def _latency_and_cost(progress: ConfigurationProgress, width: int) -> Content:
    if progress.pass_rate is None:
        return Content()
    cost = "cost unknown" if progress.cost_usd is None else figures.dollars(progress.cost_usd)
    p50 = f"p50 {figures.milliseconds(progress.p50_ms)}"
    room = min(20, width - len(p50) - len(cost) - 4)
    spark = sparkline(progress.recent_ms[-room:]) if room > 0 else ""
    return Content.assemble(p50, (f" {spark}".rstrip(), "$primary"), f" · {cost}")


class StatusLine(Widget):
    def __init__(self) -> None:
        super().__init__()
        self._live: Live | None = None

    def show(self, live: Live) -> None:
        self._live = live
        self.refresh()

    def render(self) -> Content:
        live = self._live
        if live is None or live.progress is None:
            return shown("" if live and live.ended else "Starting…", MUTED)
        progress = live.progress
        done = shown(f"{progress.done:,}/{progress.total:,}", "bold") + shown(" done", MUTED)
        facts = [done, *_pace(live, progress)]
        if progress.retrying:
            facts.append(shown(f"{progress.retrying:,} retrying", "$text-warning"))
        simulated = live.info is not None and live.info.simulated
        if not simulated or progress.spent_usd != 0:
            facts.append(shown(_spend(progress)))
        if simulated:
            facts.append(shown("simulated", "$text-warning"))
        text = shown(" · ", MUTED).join(facts)
        # In steps, so that the bar does not twitch with every change in the figures' length.
        width = max(_LEAST_BAR, (self.size.width - text.cell_length - 2) // 8 * 8)
        width = min(width, self.size.width // 2)
        return progress_bar(progress.done, progress.total, width) + "  " + text


def _pace(live: Live, progress: Progress) -> list[Content]:
    if live.ended:
        finished = live.info is not None and live.info.status == "finished"
        ending = "finished in" if finished else "stopped after"
        return [shown(f"{ending} {duration(progress.elapsed_s)}")]
    if live.stopping:
        return [shown("stopping…", "$text-warning")]
    if progress.remaining_s is None:
        return [shown(f"{duration(progress.elapsed_s)} so far")]
    rate = progress.per_second
    speed = f"{rate:,.{0 if rate >= 10 else 1}f}/s" if rate >= 1 else f"{rate * 60:.2g}/min"
    return [shown(speed), shown(f"{duration(progress.remaining_s)} left")]


def _spend(progress: Progress) -> str:
    spent = "spend unknown" if progress.spent_usd is None else figures.dollars(progress.spent_usd)
    cap = progress.max_cost_usd
    return spent if cap is None else f"{spent} of {figures.dollars(cap)}"
