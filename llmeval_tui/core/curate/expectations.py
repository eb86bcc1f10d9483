"""Asking a judge what should have happened in a trace. Its checks are marked model-labelled."""

import json
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from llmeval_tui.core.curate.proposals import Proposal, later_turns
from llmeval_tui.core.files.writers import OneLineList
from llmeval_tui.core.judges.base import Ask, NoVerdict, consult
from llmeval_tui.core.judges.material import DATA_RULE, Block, fenced, joined, task_blocks
from llmeval_tui.core.judges.reply import UnreadableReply, object_schema, read_verdict
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import excerpt

LABEL = "model-labelled"

_INSTRUCTIONS = f"""\
You write a regression test from one recorded run of an AI agent, which may have gone wrong. The \
test sends the same request again. Say what any good run would do, not what this one did.

{DATA_RULE}

Reply with one JSON object and nothing else. "good_answer" is one sentence on what a good answer \
does. List a tool only if you are sure; the lists may be empty.
{{"good_answer": <text>, "must_call": [<tool names>], "must_not_call": [<tool names>]}}"""
_NAMES = {"type": "array", "items": {"type": "string"}}
_FIELDS: dict[str, Json] = {
    "good_answer": {"type": "string"},
    "must_call": _NAMES,
    "must_not_call": _NAMES,
}
_STEP_WIDTH = 600


class Expectations(NamedTuple):
    good_answer: str
    must_call: list[str]
    must_not_call: list[str]


async def ask_expectations(
    proposal: Proposal, offered: Collection[str], ask: Ask
) -> Expectations | NoVerdict:
    """The judge sees the trace as it is masked. `offered` are the tools of the suite."""
    steps = proposal.trial.outcome.steps or ()
    tools = sorted({*offered, *(step.tool for step in steps if step.tool)})
    blocks = [*_blocks(proposal), Block("tools", "The agent's tools", ", ".join(tools) or "(none)")]
    question = Prompt(
        instructions=_INSTRUCTIONS,
        input=f"{fenced(blocks)}\n\nWrite the expectations.",
        case_id=proposal.id,
        response_schema=object_schema(_FIELDS),
    )

    def read(reply: str) -> Expectations:
        return read_verdict(
            reply,
            joined(blocks),
            keys=list(_FIELDS),
            parse=lambda value: _parse(value, tools),
            reasons=lambda found: [found.good_answer],
        )

    return await consult(ask, question, read)


def labelled(proposal: Proposal, judge: str, found: Expectations | NoVerdict) -> Proposal:
    """With the expectations as checks, or with a note on why there are none."""
    if isinstance(found, NoVerdict):
        return replace(proposal, notes=(*proposal.notes, f"No expectations: {found.reason}."))
    checks = [
        {"id": f"{LABEL}-{verb}-{tool}", "kind": kind, "tool": tool}
        for kind, verb in (("must_call", "calls"), ("must_not_call", "avoids"))
        for tool in getattr(found, kind)
    ]
    checks.append(
        {"id": f"{LABEL}-answer", "kind": "judge", "judge": judge, "rubric": found.good_answer}
    )
    tags = OneLineList([*proposal.case["tags"], LABEL])
    tagged = replace(proposal, case={**proposal.case, "tags": tags})
    return tagged.with_checks([*proposal.case["checks"], *checks])


def _blocks(proposal: Proposal) -> list[Block]:
    masked, outcome = proposal.masker.apply, proposal.trial.outcome
    steps = (
        json.dumps(masked([step.tool or "reply", step.args, step.error or step.result]))
        for step in outcome.steps or ()
    )
    reasons = (f"{signal.kind}: {signal.reason}" for signal in proposal.signals)
    return [
        *(replace(block, text=masked(block.text)) for block in task_blocks(proposal.prompt, "")),
        *(
            Block("turn", "The user's next message", masked(text))
            for text in later_turns(proposal.prompt)
        ),
        Block("steps", "The agent's steps", "\n".join(excerpt(s, _STEP_WIDTH) for s in steps)),
        Block("answer", "The agent's answer", masked(outcome.text)),
        Block("faults", "Why this run was picked", "\n".join(reasons)),
    ]


def _parse(value: dict[str, Json], tools: Collection[str]) -> Expectations:
    match value:
        case {"good_answer": str(answer), "must_call": list(call), "must_not_call": list(avoid)}:
            if not answer.strip():
                raise UnreadableReply("good_answer is empty")
            if any(name not in tools for name in [*call, *avoid]):
                raise UnreadableReply("it names a tool that the agent does not have")
            if set(call) & set(avoid):
                raise UnreadableReply("it both requires and forbids a tool")
            return Expectations(answer.strip(), sorted(set(call)), sorted(set(avoid)))
    raise UnreadableReply("it needs good_answer as text, and must_call and must_not_call as lists")
