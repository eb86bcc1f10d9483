"""Progress for a terminal: a live bar for each configuration, and for each of its checks."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from llmeval_tui.cli.progress import OnEvent, summary
from llmeval_tui.cli.tables.page import styled
from llmeval_tui.core.analysis import figures
from llmeval_tui.core.model.events import ConfigurationProgress, Event, Notice, Progress
from llmeval_tui.core.model.text import excerpt

_BAR_WIDTH = 24
_NAME_WIDTH = 24
_REDRAW_S = 0.2
"""Drawing shares the event loop with the calls that are being timed, so it is kept rare."""


@contextmanager
def live_bars() -> Iterator[OnEvent]:
    console = Console(stderr=True, highlight=False)
    due_s = _REDRAW_S

    def on_event(event: Event) -> None:
        nonlocal due_s
        match event:
            case Notice(message=message):
                console.print(styled(message, "yellow"))
            case Progress() if event.elapsed_s >= due_s:
                due_s = event.elapsed_s + _REDRAW_S
                live.update(picture(event, console.height), refresh=True)

    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
        yield on_event


def picture(progress: Progress, height: int) -> Group:
    """Checks share the lines that the configurations leave, and those that fail most get them."""
    configurations = progress.configurations
    checks_each = max(0, (height - 3) // len(configurations) - 1)
    grid = Table.grid(*(Column(no_wrap=True) for _ in range(3)), padding=(0, 2))
    for each in configurations:
        bar = _bar(each.passed, each.failed, each.errors, each.total)
        grid.add_row(styled(excerpt(each.id, _NAME_WIDTH), "bold"), bar, _standing(each))
        worst = sorted(each.checks, key=lambda check: -check.failed)[:checks_each]
        for check in sorted(worst, key=each.checks.index):
            counts = check.passed, check.failed, check.unknown
            name = styled(f"  {excerpt(check.id, _NAME_WIDTH - 2)}", "dim")
            grid.add_row(name, _bar(*counts, sum(counts)), _counts(*counts))
    return Group(grid, styled(f"{summary(progress)}. Ctrl-C stops.", "dim"))


def _standing(progress: ConfigurationProgress) -> Text:
    done = f"{progress.done:,}/{progress.total:,}"
    if progress.stopped:
        return styled(f"{done}  stopped", "yellow")
    if progress.pass_rate is None or progress.only_measured:
        return styled(done)
    rate, interval = figures.rate(progress.pass_rate), figures.interval(progress.pass_interval)
    if progress.dropout:
        return styled(f"{done}  {rate} ({interval})  dropped out", "dim")
    return styled(f"{done}  {rate} ({interval})")


def _counts(passed: int, failed: int, unknown: int) -> Text:
    parts = ((passed, "✓", "green"), (failed, "✗", "red"), (unknown, "?", "yellow"))
    return Text("  ").join(Text(f"{sign} {n:,}", colour) for n, sign, colour in parts if n)


def _bar(passed: int, failed: int, unknown: int, total: int) -> Text:
    """However few the failures are, they get a cell."""
    bad, unsure = (max(1, _BAR_WIDTH * n // total) if n else 0 for n in (failed, unknown))
    filled = _BAR_WIDTH * (passed + failed + unknown) // max(1, total)
    good = max(0, filled - bad - unsure)
    rest = _BAR_WIDTH - good - bad - unsure
    return Text.assemble(
        ("━" * good, "green"), ("×" * bad, "red"), ("?" * unsure, "yellow"), ("─" * rest, "dim")
    )
