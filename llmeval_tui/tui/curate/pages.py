"""The two sides of a proposal: the trace as it ran, and the case that would be written."""

import re
from collections.abc import Iterator

from textual.content import Content

from llmeval_tui.core.api.curating import Proposal
from llmeval_tui.core.reports.excerpts import clip
from llmeval_tui.core.suite.editing import to_yaml
from llmeval_tui.tui.text import MUTED, mark, shown
from llmeval_tui.tui.widgets.reader import passage, section, wrapped
from llmeval_tui.tui.widgets.timeline import timeline_lines

_LONGEST_TEXT = 2000
_LONGEST_LINE = 400
_FIELD = re.compile(r"^\w+:")


def trace_page(proposal: Proposal, width: int) -> Iterator[Content]:
    trial = proposal.trial
    failed = {check.id for check in trial.checks if check.verdict.status == "failed"}
    yield from section("Why", (), width)
    for signal in proposal.signals:
        lead = mark("failed" if signal.kind in failed else "error") + " "
        yield from wrapped(f"{signal.kind}: {signal.reason}", width, lead=lead)
    if not proposal.signals:
        yield shown("You picked it. It breaks no rule.", MUTED)
    yield from passage("Input", clip(proposal.prompt.input, _LONGEST_TEXT), width)
    yield from section("Trajectory", timeline_lines(trial.outcome, trial.checks, width), width)
    answer = clip(trial.outcome.text, _LONGEST_TEXT)
    yield from passage("Answer", answer or "None was recorded.", width, "" if answer else MUTED)


def case_page(proposal: Proposal, width: int) -> Iterator[Content]:
    for note in proposal.notes:
        yield from wrapped(note, width, "$text-warning", "! ")
    if proposal.masked:
        yield from section("Masked", (), width)
        for masked in proposal.masked:
            yield from wrapped(str(masked), width, MUTED, "· ")
    yield from section("To be added", (), width)
    for line in to_yaml(proposal.entry).splitlines():
        field = _FIELD.match(line)
        start = field.end() + 1 if field else len(line) - len(line.lstrip(" -"))
        lead = shown(line[:start], "$text-secondary" if field else MUTED)
        cut = "…" if len(line) > _LONGEST_LINE else ""
        yield from wrapped(line[start:_LONGEST_LINE] + cut, width, lead=lead)
