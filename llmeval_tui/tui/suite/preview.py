"""What the item under the outline's cursor comes to, once defaults and templates are applied."""

import json
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from pydantic import BaseModel
from textual.content import Content

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.api.trying import Pair
from llmeval_tui.core.checks.base import Check
from llmeval_tui.core.files.writers import to_flow_yaml, to_yaml
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.reports.excerpts import clip
from llmeval_tui.core.suite.prompts import rendered_bytes
from llmeval_tui.core.suite.schema import Configuration
from llmeval_tui.core.suite.suite import Case, Suite
from llmeval_tui.tui.suite.fields import fields_of, summary_of
from llmeval_tui.tui.suite.outline import CheckOf, Item
from llmeval_tui.tui.suite.saving import text_on_disk
from llmeval_tui.tui.text import MUTED, mark, one_line, shown
from llmeval_tui.tui.widgets.reader import Reader, passage, section, wrapped

_LONGEST_SHOWN = 50_000


class Preview(Reader):
    def show(self, item: Item, pair: Pair) -> None:
        match item:
            case Case():
                title, lines = f"{item.id} × {pair.configuration.id}", partial(_case, pair)
            case CheckOf(case, place):
                title, lines = case.checks[place].id, partial(_check, case.checks[place])
            case Configuration():
                title, lines = item.id, partial(_configuration, Pair(pair.suite, pair.case, item))
            case Path():
                title, lines = item.as_posix(), partial(_file, pair.suite.directory / item)
            case _:
                title, lines = pair.suite.id, partial(_suite, pair.suite)
        self.border_title = one_line(title)
        self.read(lines, from_top=True)


def _suite(suite: Suite, width: int) -> Iterator[Content]:
    settings = suite.settings
    yield from wrapped(settings.description or "It has no description.", width, MUTED)
    sizes = [
        counted(len(suite.cases), "case"),
        counted(len(suite.configurations), "configuration"),
        counted(settings.run.repeats, "repeat"),
    ]
    yield from _passage("Size", " × ".join(sizes), width)
    info = RunInfo(
        id="", created_at=0, suite_id="", objective=settings.objective, gate=settings.gate
    )
    gate = info.gate_in_force
    bars = [f"a pass rate of {figures.exact_rate(gate.min_pass_rate)}"] * bool(gate.min_pass_rate)
    for figure, by_check in ("mean", gate.min_mean), ("macro-F1", gate.min_macro_f1):
        bars += [f"a {figure} of {bar:g} on {name}" for name, bar in by_check.items()]
    yield from _passage("Gate", ", ".join(bars) or "only critical cases", width)
    yield from _passage("Objective", settings.objective, width)


def _file(path: Path, width: int) -> Iterator[Content]:
    yield from _passage("Enter edits it", text_on_disk(path) or "", width)


def _configuration(pair: Pair, width: int) -> Iterator[Content]:
    yield from wrapped(f"With what it sends for the case {pair.case.id}", width, MUTED)
    yield from _prompt(pair, width)
    yield from _passage("Settings", to_yaml(_written(pair.configuration, "id")), width)


def _case(pair: Pair, width: int) -> Iterator[Content]:
    case, spec = pair.case, pair.configuration.spec
    facts = [f"{spec.provider} {spec.model or ''}".strip(), *(f"#{tag}" for tag in case.tags)]
    facts += ["◆ critical"] * case.critical + ["has a fixture"] * bool(pair.fixture)
    yield from wrapped(" · ".join(facts), width, MUTED)
    yield from _prompt(pair, width)
    if case.output is not None:
        yield from _passage("Recorded answer", case.output, width)
    yield from section("Checks", _check_lines(case.checks, width), width)


def _prompt(pair: Pair, width: int) -> Iterator[Content]:
    prompt = pair.prompt
    if pair.case.context:
        room = pair.configuration.spec.max_context_bytes
        note = "" if room is None else f"room for {counted(room, 'byte')}"
        yield from section("Context", _context(pair.case, prompt.context_kept), width, note)
    if prompt.instructions:
        yield from _passage("Instructions", prompt.instructions, width)
    for message in prompt.messages:
        yield from _passage(f"Earlier: {message.role}", message.content, width)
    yield from _passage("Input", prompt.input, width)
    for number, turn in enumerate(pair.case.turns, 2):
        yield from _passage(f"Turn {number}", turn.content, width)
    if user := pair.case.user:
        note = f"{user.model}, at most {counted(user.max_turns, 'reply', 'replies')}"
        yield from passage("Simulated user", clip(user.goal, _LONGEST_SHOWN), width, note=note)
    if prompt.state is not None:
        yield from _passage("State", json.dumps(prompt.state, ensure_ascii=False), width)
    if tools := pair.suite.settings.tools_of(pair.configuration):
        names = (name for tool in tools for name in tool.names or ["all of an MCP server's"])
        yield from _passage("Tools", ", ".join(names), width)


def _context(case: Case, kept: tuple[str, ...]) -> Iterator[Content]:
    for item in case.context:
        fate = (
            mark("passed", "kept    ") if item.id in kept else shown("- left out", "$text-warning")
        )
        size = shown(counted(rendered_bytes(item), "byte"), MUTED)
        yield Content("  ").join([fate, one_line(item.id, 40), size])


def _check(check: Check, width: int) -> Iterator[Content]:
    yield from wrapped(summary_of(type(check)), width)
    yield from _passage("Settings", to_yaml(_written(check, "id")), width)
    fields = [field for field in fields_of(type(check)) if field.name != "kind"]
    lines = (wrapped(field.help, width, MUTED, f"{field.name:<14}") for field in fields)
    yield from section(f"Fields of {check.kind}", (line for some in lines for line in some), width)


def _check_lines(checks: Sequence[Check], width: int) -> Iterator[Content]:
    room = min(width // 2, max(len(check.id) for check in checks))
    for check in checks:
        kind = "" if check.id == check.kind else f"{check.kind} "
        settings = to_flow_yaml(_written(check, "id", "kind"))
        name = one_line(check.id, room).truncate(room + 2, pad=True)
        yield from wrapped(clip(kind + settings.removesuffix("{}"), 300), width, MUTED, name)


def _passage(title: str, text: str, width: int) -> Iterator[Content]:
    return passage(title, clip(text, _LONGEST_SHOWN).removesuffix("\n"), width)


def _written(model: BaseModel, *without: str) -> dict[str, object]:
    return model.model_dump(mode="json", exclude_defaults=True, exclude=set(without))
