"""The line above a run: how far it is, how fast it goes and what it has spent."""

from textual.content import Content
from textual.widget import Widget

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.model.events import Progress
from llmeval_tui.tui.run.drawing import duration, progress_bar
from llmeval_tui.tui.text import MUTED, shown
from llmeval_tui.tui.workspace import Live

_LEAST_BAR = 8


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
        facts = [shown(f"{progress.done:,}/{progress.total:,}", "bold"), *_pace(live, progress)]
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
