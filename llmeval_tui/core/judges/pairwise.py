"""A judge's choice between two answers, asked in both orders.

The judge sees the answers as `Output (a)` and `Output (b)` and replies

    {"reason": "Only the first names the amount.", "winner": "Output (a)"}

where `winner` is `Output (a)`, `Output (b)` or `tie` (`a` and `b` will do). A reply that is nothing
but `Output (a)`, `Output (b)` or `tie` is read too. These name positions, so a judge that gives the
same reply in both orders prefers neither answer.
"""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

from llmeval_tui.core.judges.base import Ask, NoVerdict, consult
from llmeval_tui.core.judges.material import DATA_RULE, Block, fenced, joined, task_blocks
from llmeval_tui.core.judges.reply import UnreadableReply, object_schema, read_verdict
from llmeval_tui.core.model.attachment import attached
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.strict import Json

Choice: TypeAlias = Literal["a", "b", "tie"]

_DEFAULT_RUBRIC = "Prefer the output that does what was asked more correctly and more completely."
_INSTRUCTIONS = """\
You compare two outputs that an AI assistant gave for one request, by this rubric:

{rubric}

Their order is arbitrary, and length is no merit in itself. {data_rule}

Give your reason in one or two sentences, then the winner: "Output (a)", "Output (b)", or "tie" \
if neither is better. Reply with one JSON object and nothing else:
{{"reason": <text>, "winner": <text>}}"""
_SCHEMA = object_schema(
    {
        "reason": {"type": "string"},
        "winner": {"type": "string", "enum": ["Output (a)", "Output (b)", "tie"]},
    }
)

_POSITIONS: dict[str, Choice] = {
    "output (a)": "a",
    "output a": "a",
    "output (b)": "b",
    "output b": "b",
    "tie": "tie",
}
# A letter on its own could be the answer to a multiple-choice request, so it needs the JSON.
_WINNERS: dict[str, Choice] = {**_POSITIONS, "a": "a", "b": "b"}
MIRRORED: dict[Choice, Choice] = {"a": "b", "b": "a", "tie": "tie"}
_POINTS_FOR_B: dict[Choice, float] = {"a": 0.0, "tie": 0.5, "b": 1.0}


@dataclass(frozen=True, slots=True)
class Preference:
    """Choices name answers, not positions: "a" is the first answer given, wherever it was shown."""

    original: Choice | None = None
    """The choice with a shown first."""
    swapped: Choice | None = None
    """The choice with b shown first."""
    original_reason: str = ""
    swapped_reason: str = ""
    """In the judge's words, where `Output (a)` is b."""
    error: str | None = None
    """Why an order has no choice, with the raw reply. It quotes freely."""

    @property
    def score(self) -> float | None:
        """The mean over both orders of 1 for b, 0.5 for a tie and 0 for a. None after an error."""
        if self.original is None or self.swapped is None:
            return None
        return (_POINTS_FOR_B[self.original] + _POINTS_FOR_B[self.swapped]) / 2

    @property
    def order_changed(self) -> bool:
        return self.score is not None and self.original != self.swapped


async def prefer(
    prompt: Prompt,
    first: str,
    second: str,
    rubric: str | None,
    context: str,
    ask: Ask,
    *,
    changes: tuple[str, str] = ("", ""),
) -> Preference:
    """Which answer to `prompt` the judge prefers. An error in one order spares the other call.

    `changes` are what each did to its workspace.
    """
    a, b = zip((first, second), changes, strict=True)
    original = await _choose(prompt, a, b, rubric, context, ask)
    if isinstance(original, NoVerdict):
        return Preference(error=f"In the original order, {original.detail}")
    choice, reason = original
    swapped = await _choose(prompt, b, a, rubric, context, ask)
    if isinstance(swapped, NoVerdict):
        return Preference(choice, None, reason, error=f"In the swapped order, {swapped.detail}")
    return Preference(choice, MIRRORED[swapped[0]], reason, swapped[1])


async def _choose(
    prompt: Prompt,
    above: tuple[str, str],
    below: tuple[str, str],
    rubric: str | None,
    context: str,
    ask: Ask,
) -> tuple[Choice, str] | NoVerdict:
    blocks = task_blocks(prompt, context)
    for side, (text, changes) in ("a", above), ("b", below):
        blocks.append(Block(f"output-{side}", f"Output ({side})", text))
        if changes:
            heading = f"What was done to the files, as part of Output ({side})"
            blocks.append(Block(f"changes-{side}", heading, changes))
    question = Prompt(
        instructions=_INSTRUCTIONS.format(rubric=rubric or _DEFAULT_RUBRIC, data_rule=DATA_RULE),
        input=f"{fenced(blocks)}\n\nWhich output is better by the rubric?",
        attachments=attached(blocks),
        case_id=prompt.case_id,
        response_schema=_SCHEMA,
    )
    return await consult(ask, question, lambda reply: _read(reply, joined(blocks), rubric or ""))


def _read(reply: str, shown: str, rubric: str) -> tuple[Choice, str]:
    name = reply.strip(" \t\r\n.*`\"'").casefold()
    if name in _POSITIONS:
        if re.search(rf"\b{re.escape(name)}(?!\w)", shown.casefold()):
            raise UnreadableReply("its verdict may be quoted from the material under judgement")
        return _POSITIONS[name], ""
    return read_verdict(
        reply,
        f"{rubric}\n{shown}",
        keys=("winner", "reason"),
        parse=_parse,
        reasons=lambda verdict: [verdict[1]],
    )


def _parse(value: dict[str, Json]) -> tuple[Choice, str]:
    winner, reason = value["winner"], value.get("reason")
    if not isinstance(winner, str) or winner.casefold() not in _WINNERS:
        raise UnreadableReply("its winner is neither output nor a tie")
    if not isinstance(reason, str):
        raise UnreadableReply("it gives no reason")
    return _WINNERS[winner.casefold()], reason
