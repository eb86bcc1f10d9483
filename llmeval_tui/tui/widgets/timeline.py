"""A trajectory from top to bottom: model calls, steps, their times, and each violation in place."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from textual.content import Content

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.trajectories import Alignment, depths
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.step import ModelCall, Step
from llmeval_tui.core.model.strict import text_or_json
from llmeval_tui.core.model.trial import Trial
from llmeval_tui.core.model.verdict import CheckResult
from llmeval_tui.core.reports.excerpts import clip
from llmeval_tui.tui.text import MUTED, mark, one_line, shown
from llmeval_tui.tui.widgets.reader import wrapped

_TIME_WIDTH = 9
_BARS_FROM_WIDTH = 56
_UNFOLDED_SIZE = 400_000
"""Characters of arguments and results that an unfolded timeline shares among its steps."""


def timeline(outcome: Outcome, checks: Sequence[CheckResult], width: int) -> Content:
    return Content("\n").join(timeline_lines(outcome, checks, width))


def timeline_lines(
    outcome: Outcome, checks: Sequence[CheckResult], width: int, *, unfolded: bool = False
) -> Iterator[Content]:
    """Arguments and results take a line each, unless `unfolded`."""
    if outcome.steps is None:
        return wrapped("Unknown: no trajectory was reported.", width, MUTED)
    return _Timeline(outcome, checks, width, unfolded).lines()


def aligned_timelines(alignment: Alignment, a: Trial, b: Trial, width: int) -> list[Content]:
    """One for each side, with every step level with its twin."""
    sides = [_Timeline(replace(t.outcome, calls=()), t.checks, width, False) for t in (a, b)]
    rows: list[tuple[Content, ...]] = []
    for at, pair in enumerate(alignment.pairs):
        if at == alignment.first:
            rows.append((shown("▼ first difference ".ljust(width, "─"), "bold $text-warning"),) * 2)
        steps = (
            side.step_lines(*placed) if placed else [shown("  –", MUTED)]
            for side, placed in zip(sides, (pair.a, pair.b), strict=True)
        )
        rows += zip_longest(*steps, fillvalue=Content())
    rows += zip_longest(*(side.closing_lines() for side in sides), fillvalue=Content())
    return [Content("\n").join(column) for column in zip(*rows, strict=True)]


class _Timeline:
    def __init__(
        self, outcome: Outcome, checks: Sequence[CheckResult], width: int, unfolded: bool
    ) -> None:
        self._outcome, self._width, self._unfolded = outcome, width, unfolded
        self._steps = outcome.steps or ()
        self._digits = len(str(len(self._steps)))
        self._depths = depths(self._steps)
        self._together = Counter(step.turn for step in self._steps if step.turn is not None)
        self._names_agents = len({step.agent for step in self._steps}) > 1
        self._bars = _Bars([*outcome.calls, *self._steps], width)
        self._broken: defaultdict[int | None, list[str]] = defaultdict(list)
        for check in checks:
            for found in check.verdict.violations:
                at = found.step if found.step and found.step <= len(self._steps) else None
                self._broken[at].append(f"{check.id}: {found.message}")

    def lines(self) -> Iterator[Content]:
        calls, drawn = self._outcome.calls, 0
        for number, step in enumerate(self._steps, start=1):
            yield from self._user_lines(number - 1)
            while step.turn is not None and drawn <= min(step.turn, len(calls) - 1):
                yield from self._call(drawn)
                drawn += 1
            yield from self.step_lines(number, step)
        yield from self._user_lines(len(self._steps))
        for turn in range(drawn, len(calls)):
            yield from self._call(turn)
        yield from self.closing_lines()

    def _user_lines(self, steps_before: int) -> Iterator[Content]:
        """What the user said at this point, after the input. It is no step."""
        for exchange in self._outcome.conversation[1:]:
            if exchange.first_step == steps_before:
                lead = " " * self._digits + " ▸ user: "
                yield from self._value(lead, exchange.user or "(not recorded)", "$text-secondary")

    def closing_lines(self) -> Iterator[Content]:
        if self._outcome.steps_incomplete:
            yield from wrapped(
                "Steps may be missing from this record.", self._width, "$text-warning"
            )
        elif not self._steps:
            yield shown("No steps were taken.", MUTED)
        yield from self._violations(None, "")

    def _call(self, turn: int) -> Iterator[Content]:
        call = self._outcome.calls[turn]
        if (call.usage, call.elapsed_ms, call.error) == (None, None, None):
            return
        tokens = "tokens unknown"
        if usage := call.usage:
            tokens = f"{usage.input_tokens:,} in, {usage.output_tokens:,} out"
        facts = [figures.name(call.model or "model"), tokens]
        if self._together[turn] > 1:
            facts.append(f"{self._together[turn]} calls in parallel")
        text = shown(" " * self._digits + " ◇ ", "$text-secondary") + shown(
            " · ".join(facts), MUTED
        )
        yield self._timed(text, call, "$secondary")
        if call.error is not None:
            yield from self._value(" " * (self._digits + 3) + "! ", call.error, "$text-warning")

    def step_lines(self, number: int, step: Step) -> Iterator[Content]:
        colour = "error" if number in self._broken else "primary"
        parallel = step.turn is not None and self._together[step.turn] > 1
        indent = "  " * self._depths[number - 1]
        lead = f"{number:>{self._digits}} {indent}{'║' if parallel else '●'} "
        text, margin = shown(lead, f"$text-{colour}"), " " * len(lead)
        text += one_line("reply" if step.tool is None else step.tool, style="bold")
        if self._names_agents and step.agent:
            text += shown(" · ", MUTED) + one_line(step.agent, 24, "$text-secondary")
        below: list[Content] = []
        if step.tool is not None:
            arguments = "(arguments not recorded)" if step.args is None else text_or_json(step.args)
            inline = text + " " + one_line(arguments, self._width)
            if inline.cell_length <= self._width - self._bars.room:
                text = inline
            else:
                below += self._value(margin, arguments, "")
        timed_as_call = step.tool is None and step.elapsed_ms is None
        yield text if timed_as_call else self._timed(text, step, f"${colour}")
        yield from below
        if step.not_run:
            told = "" if step.result is None else f": {text_or_json(step.result)}"
            yield from self._value(f"{margin}○ ", f"not run{told}", "$text-warning")
        elif step.error is not None:
            yield from self._value(f"{margin}! ", step.error or "failed", "$text-warning")
        elif step.result is not None:
            yield from self._value(f"{margin}→ ", text_or_json(step.result) or "(empty)", MUTED)
        elif step.tool is not None:
            yield from self._value(f"{margin}→ ", "(no result recorded)", MUTED)
        yield from self._violations(number, margin)

    def _violations(self, number: int | None, margin: str) -> Iterator[Content]:
        for message in self._broken.get(number, ()):
            lead = shown(margin) + mark("failed") + " "
            yield from wrapped(clip(message, 600), self._width, "bold $text-error", lead)

    def _value(self, sign: str, text: str, style: str) -> Iterator[Content]:
        lead = shown(sign, style)
        if self._unfolded:
            size = _UNFOLDED_SIZE // (2 * len(self._steps) + 2)
            yield from wrapped(clip(text, size), self._width, style, lead)
        else:
            yield (lead + one_line(text, self._width, style)).truncate(self._width, ellipsis=True)

    def _timed(self, text: Content, event: Step | ModelCall, colour: str) -> Content:
        fitted = text.truncate(self._width - self._bars.room, ellipsis=True, pad=True)
        return fitted + self._bars.of(event, colour)


class _Bars:
    """Durations on one scale, and where every start is known, each at its place in time."""

    def __init__(self, events: Sequence[Step | ModelCall], width: int) -> None:
        timed = [event for event in events if event.elapsed_ms is not None]
        starts = [event.started_at for event in timed if event.started_at is not None]
        self._origin = min(starts) if starts and len(starts) == len(timed) else None
        self._span_ms = max((self._start_ms(e) + (e.elapsed_ms or 0) for e in timed), default=0)
        self._cells = min(30, width // 5) if self._span_ms >= 1 and width >= _BARS_FROM_WIDTH else 0
        self.room = 1 + self._cells + _TIME_WIDTH if timed else 0

    def of(self, event: Step | ModelCall, colour: str) -> Content:
        if not self.room:
            return Content()
        bar = ""
        if self._cells and event.elapsed_ms is not None:
            per_ms = self._cells / self._span_ms
            start = min(self._cells - 1, int(self._start_ms(event) * per_ms))
            length = min(self._cells - start, round(event.elapsed_ms * per_ms))
            bar = " " * start + ("━" * length or "╸")
        time = figures.milliseconds(event.elapsed_ms)
        return shown(f" {bar:<{self._cells}}", colour) + shown(f"{time:>{_TIME_WIDTH}}", MUTED)

    def _start_ms(self, event: Step | ModelCall) -> float:
        if self._origin is None or event.started_at is None:
            return 0
        return (event.started_at - self._origin) * 1000
