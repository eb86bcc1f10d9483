"""Whatever changes a request changes its fingerprint, or `--reuse` serves another's answer."""

from dataclasses import field, fields, make_dataclass, replace
from types import SimpleNamespace

import pytest

from llmeval_tui.core.model.prompt import Dialogue, Message, Prompt, RecordedResult
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.tool import Tool
from llmeval_tui.core.run.fingerprint import Fingerprinter

JOB = SimpleNamespace(keys=SimpleNamespace(settings_in=lambda _: {}), suite=SimpleNamespace(id="s"))
MODEL = Spec(provider="openai", model="test-model")
TURN, RESULT = Message("user", "earlier"), RecordedResult(tool="find")
PROMPT = Prompt(input="question", messages=(TURN,), tool_results=(RESULT,))
NOT_SENT = {"context_kept", "context_left_out", "scope"}
OTHER_VALUES = {
    "messages": (),
    "tool_results": (),
    "variables": {"a": 1},
    "dialogue": Dialogue(opening="a"),
}


def fingerprints(prompt):
    """For a model, a model with tools, an agent and recorded answers."""
    setups = [
        (MODEL, []),
        (MODEL, [Tool(name="find", description="Finds.")]),
        (Spec(provider="python", entry="agent.py:run"), []),
        (Spec(provider="recorded"), []),
    ]
    return [Fingerprinter(spec, tools, "live", JOB)(prompt) for spec, tools in setups]


def within_prompt(record):
    if isinstance(record, Message):
        return replace(PROMPT, messages=(record,))
    return replace(PROMPT, tool_results=(record,)) if isinstance(record, RecordedResult) else record


@pytest.mark.parametrize(
    ("record", "name"),
    [(r, f.name) for r in (PROMPT, TURN, RESULT) for f in fields(r) if f.name not in NOT_SENT],
)
def test_every_field_reaches_the_fingerprint(record, name):
    changed = replace(record, **{name: OTHER_VALUES.get(name, "something else")})
    assert fingerprints(within_prompt(changed)) != fingerprints(PROMPT)


@pytest.mark.parametrize("record", [PROMPT, TURN, RESULT])
def test_a_new_field_counts_once_it_is_set_and_not_before(record):
    picture = make_dataclass("Picture", ["name", "data"], frozen=True)
    added = [("pictures", tuple, field(default=(), kw_only=True))]
    grown = make_dataclass("Grown", added, bases=(type(record),), frozen=True)
    values = {each.name: getattr(record, each.name) for each in fields(record)}

    def with_pictures(*data):
        pictures = tuple(picture("a.png", each) for each in data)
        return fingerprints(within_prompt(grown(**values, pictures=pictures)))[1]

    assert with_pictures() == fingerprints(PROMPT)[1]
    assert len({with_pictures(), with_pictures(b"cat"), with_pictures(b"dog")}) == 3
