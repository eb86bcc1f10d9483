"""All that is known of one trial, as lines of text, with what went wrong first."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import zip_longest

from textual.content import Content

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.model.trial import Trial
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.model.verdict import CheckResult
from llmeval_tui.core.reports.excerpts import Section, answered, asked, clip, own_reason
from llmeval_tui.tui.text import MUTED, colour_of, mark, one_line, shown
from llmeval_tui.tui.widgets.chat import chat_lines
from llmeval_tui.tui.widgets.pictures import picture_section
from llmeval_tui.tui.widgets.reader import passage, section, wrapped
from llmeval_tui.tui.widgets.timeline import timeline_lines

_FOLDED_SIZE, _UNFOLDED_SIZE = 3_000, 200_000
"""Characters shown of one text."""
_TWO_COLUMNS_FROM = 140
_GUTTER = 4
_WORST_FIRST = ("failed", "error", "not_evaluated", "passed")
_DIFF_STYLES = {"+": "$text-error", "-": "$text-success"}
_CHANGE_STYLES = {"+": "$text-success", "-": "$text-error"}
_LABEL_STYLES = {"expected: ": "$text-success", "observed: ": "$text-error"}


@dataclass(frozen=True, slots=True)
class TrialPage:
    trial: Trial
    prompt: Prompt | None
    simulated: bool
    unfolded: bool = False

    def lines(self, width: int) -> Iterator[Content]:
        yield from self._verdict(width)
        if width < _TWO_COLUMNS_FROM:
            for part in (self._checks, self._exchange, self._background, self._measurements):
                yield from part(width)
            return
        side = (width - _GUTTER) * 2 // 5
        main = width - _GUTTER - side
        left = [*self._checks(side), *self._measurements(side), *self._background(side)]
        for a, b in zip_longest(left, self._exchange(main), fillvalue=Content()):
            yield a.truncate(side, pad=True).pad_right(_GUTTER) + b

    def _verdict(self, width: int) -> Iterator[Content]:
        trial = self.trial
        status = trial.status.capitalize()
        if trial.error_category:
            status += f" ({trial.error_category.replace('_', ' ')})"
        if trial.status == "passed" and not trial.eligible:
            status += ", but not eligible"
        lead = mark(trial.status, status).stylize("bold")
        if self.simulated:
            lead += shown("  simulated", "$text-warning")
        if lead.cell_length > width // 3:
            yield lead
            lead = Content()
        if lead or trial.reason:
            yield from wrapped(clip(trial.reason, 600), width, lead=lead + "  ")
        if (failure := trial.outcome.failure) and failure.message != trial.reason:
            yield from wrapped(self._clip(failure.message), width, colour_of(trial.status), "  ")

    def _checks(self, width: int) -> Iterator[Content]:
        checks = self.trial.checks
        lines = (
            line
            for check in sorted(checks, key=lambda check: _WORST_FIRST.index(check.verdict.status))
            for line in self._check(check, width)
        )
        passed = sum(check.verdict.passed for check in checks)
        if checks:
            yield from section("Checks", lines, width, f"{passed} of {len(checks)} passed")

    def _check(self, check: CheckResult, width: int) -> Iterator[Content]:
        verdict = check.verdict
        facts = [] if check.kind == check.id else [check.kind]
        if verdict.status in ("error", "not_evaluated"):
            facts.append(verdict.status.replace("_", " "))
        if verdict.observed is not None:
            facts.append(
                f"{'score' if check.kind == 'judge' else 'observed'} {verdict.observed:,.7g}"
            )
        elif verdict.score is not None:
            facts.append(f"score {figures.score(verdict.score)}")
        name = one_line(check.id, style="" if verdict.passed else "bold")
        title = mark(verdict.status) + " " + name + "  " + one_line(" · ".join(facts), style=MUTED)
        yield title.truncate(width, ellipsis=True)
        if own_reason(verdict):
            style = MUTED if verdict.status == "not_evaluated" else ""
            yield from wrapped(self._clip(verdict.reason), width, style, "  ")
        if verdict.detail:
            yield from _detail(self._clip(verdict.detail), width)

    def _exchange(self, width: int) -> Iterator[Content]:
        outcome, sections = self.trial.outcome, answered(self.trial)
        if talk := next((each for each in sections if each.kind == "chat"), None):
            yield from self._chat(talk, sections, width)
            return
        if not (self.prompt and (self.prompt.input or self.prompt.attachments)):
            yield from _note("Input", "This run does not hold it.", width)
        yield from self._sections(asked(self.prompt), width)
        yield from self._trajectory(width)
        if outcome.text_unknown:
            yield from _note("Answer", "Unknown: the record withholds it.", width)
        elif not outcome.text:
            yield from _note("Answer", "It is empty." if outcome.complete else "None came.", width)
        yield from self._sections([s for s in sections if s.text and s.kind != "steps"], width)
        if outcome.reasoning:
            yield from passage("Reasoning", self._clip(outcome.reasoning), width, MUTED)

    def _chat(self, talk: Section, sections: list[Section], width: int) -> Iterator[Content]:
        """It holds the input, the calls and the answer. Unfolded, their timeline follows it."""
        outcome = self.trial.outcome
        opening = outcome.conversation[0].user
        yield from self._sections([s for s in asked(self.prompt) if s.text != opening], width)
        lines = chat_lines(self.trial, width, unfolded=self.unfolded)
        yield from section(talk.title, lines, width, talk.note)
        held = ("chat", "answer") if outcome.conversation[-1].reply is not None else ("chat",)
        yield from self._sections([s for s in sections if s.kind not in held], width)
        if self.unfolded:
            yield from self._trajectory(width)
        if outcome.reasoning:
            yield from passage("Reasoning", self._clip(outcome.reasoning), width, MUTED)

    def _sections(
        self, sections: list[Section], width: int, *, background: bool = False
    ) -> Iterator[Content]:
        for each in sections:
            if (each.kind == "background") != background:
                continue
            if each.attachments:
                yield from picture_section(each, width, unfolded=self.unfolded)
            elif each.kind == "diff":
                yield from section(
                    each.title, _diff(self._clip(each.text), width), width, each.note
                )
            else:
                yield from passage(each.title, self._clip(each.text), width, note=each.note)

    def _trajectory(self, width: int) -> Iterator[Content]:
        """Left out where it is known to be one plain reply."""
        outcome, checks = self.trial.outcome, self.trial.checks
        broken = sum(len(check.verdict.violations) for check in checks)
        steps = outcome.steps
        if steps is None and self.trial.steps is not None:
            withheld = f"The record withholds its {counted(self.trial.steps, 'step')}."
            yield from _note("Trajectory", withheld, width)
        elif steps is None or broken or outcome.steps_incomplete or any(s.tool for s in steps):
            facts = [] if steps is None else [counted(len(steps), "step")]
            facts += [counted(broken, "violation")] if broken else []
            lines = timeline_lines(outcome, checks, width, unfolded=self.unfolded)
            yield from section("Trajectory", lines, width, " · ".join(facts))

    def _background(self, width: int) -> Iterator[Content]:
        prompt = self.prompt or Prompt(input="")
        yield from self._sections([*asked(prompt), *answered(self.trial)], width, background=True)
        left_out = self.trial.context_left_out or prompt.context_left_out
        context = {"kept": ", ".join(prompt.context_kept), "left out": ", ".join(left_out)}
        if any(context.values()):
            yield from section("Context", self._pairs(context, width), width)

    def _measurements(self, width: int) -> Iterator[Content]:
        trial, outcome = self.trial, self.trial.outcome
        first = figures.milliseconds(outcome.elapsed_ms)
        if outcome.first_token_ms is not None:
            first += f", first token after {figures.milliseconds(outcome.first_token_ms)}"
        reuse = "not measured"
        if trial.reuse:
            exact = "the same answer with no call" if trial.reuse.exact else "not the same answer"
            reuse = f"{figures.milliseconds(trial.reuse.elapsed_ms)}, {exact}"
        pairs = {
            "first run": first if trial.fresh else f"{first}, in an earlier run",
            "reuse": reuse,
            "attempts": str(outcome.attempts),
            "tokens": _tokens(outcome.usage),
            "cost": figures.dollars(outcome.cost_usd) + ("" if trial.fresh else ", not paid again"),
            "grading cost": figures.dollars(trial.judge_usd) if trial.judged else "",
        }
        if user := outcome.simulation:
            pairs["user cost"] = f"{figures.dollars(user.cost_usd)}, {counted(user.calls, 'call')}"
            pairs["user time"] = figures.milliseconds(user.elapsed_ms)
        note = "simulated" if self.simulated else ""
        return section("Time and cost", self._pairs(pairs, width), width, note)

    def _pairs(self, pairs: dict[str, str], width: int) -> Iterator[Content]:
        for label, text in pairs.items():
            if text:
                yield from wrapped(self._clip(text), width, lead=shown(f"{label:<12}", MUTED))

    def _clip(self, text: str) -> str:
        return clip(text, _UNFOLDED_SIZE if self.unfolded else _FOLDED_SIZE)


def _note(title: str, text: str, width: int) -> Iterator[Content]:
    return passage(title, text, width, MUTED)


def _detail(detail: str, width: int) -> Iterator[Content]:
    """What was expected takes the colour of a pass, and what came instead that of a failure."""
    is_diff = detail.startswith("--- ")
    for line in detail.split("\n"):
        if is_diff:
            yield from wrapped(line, width, _DIFF_STYLES.get(line[:1], MUTED), "  ")
        elif label := next(filter(line.startswith, _LABEL_STYLES), None):
            lead = shown(f"  {label}", MUTED)
            yield from wrapped(line.removeprefix(label), width, _LABEL_STYLES[label], lead)
        else:
            text = line.lstrip(" ")
            yield from wrapped(text, width, lead=" " * (2 + min(8, len(line) - len(text))))


def _diff(text: str, width: int) -> Iterator[Content]:
    for line in text.split("\n"):
        style = _CHANGE_STYLES.get(line[:1], MUTED)
        yield from wrapped(line, width, "" if line[:1].isalpha() else style)


def _tokens(usage: Usage | None) -> str:
    if usage is None:
        return figures.UNKNOWN
    parts = {
        "read from the cache": usage.cache_read_tokens,
        "written to the cache": usage.cache_write_tokens,
        "of reasoning": usage.reasoning_tokens,
    }
    among = ", ".join(f"{count:,} {kind}" for kind, count in parts.items() if count)
    return f"{usage.input_tokens:,} in, {usage.output_tokens:,} out" + (among and f" ({among})")
