"""Progress for a log: nothing for a short run, and a plain line now and then for a long one."""

from collections.abc import Callable
from typing import TypeAlias

from llmeval_tui.cli.streams import say
from llmeval_tui.core.analysis import figures
from llmeval_tui.core.model.events import Event, Notice, Progress, Started
from llmeval_tui.core.model.text import counted

OnEvent: TypeAlias = Callable[[Event], None]

_INTERVAL_S = 15


class ProgressLines:
    def __init__(self) -> None:
        self._run_id = ""
        self._due_s: float = _INTERVAL_S

    def __call__(self, event: Event) -> None:
        match event:
            case Started(info=info):
                self._run_id = info.id
            case Notice(message=message):
                say(message)
            case Progress() if event.elapsed_s >= self._due_s:
                self._due_s = event.elapsed_s + _INTERVAL_S
                say(f"Run {self._run_id}: {summary(event)}")


def summary(progress: Progress) -> str:
    """`120 of 400 trials, 3 failed, $0.12 spent, about 0:45 left`."""
    failed = sum(each.failed for each in progress.configurations)
    errors = sum(each.errors for each in progress.configurations)
    parts = [f"{progress.done:,} of {counted(progress.total, 'trial')}", f"{failed:,} failed"]
    if errors:
        parts.append(counted(errors, "error"))
    if progress.retrying:
        parts.append(f"{progress.retrying:,} waiting to retry")
    if progress.spent_usd:
        parts.append(f"{figures.dollars(progress.spent_usd)} spent")
    if progress.remaining_s:
        minutes, seconds = divmod(round(progress.remaining_s), 60)
        parts.append(f"about {minutes}:{seconds:02} left")
    return ", ".join(parts)
