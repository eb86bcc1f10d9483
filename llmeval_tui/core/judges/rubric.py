"""Grading one answer against a weighted rubric.

The judge replies with one JSON object that has an entry for each criterion, numbered in the
rubric's order. A rubric given as text is one criterion, and the default rubric has three.

    {"criterion_1": {"reason": "Every figure is in the context.", "score": 1},
     "criterion_2": {"reason": "It leaves out the date.", "score": 0.5}}

A score is a number from 0 to 1. The scores alone decide: the weighting is done here, and a total or
a pass that the judge adds is not read.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from pydantic import Field

from llmeval_tui.core.judges.base import Ask, NoVerdict, consult
from llmeval_tui.core.judges.material import DATA_RULE, Block, fenced, joined
from llmeval_tui.core.judges.reply import UnreadableReply, object_schema, read_verdict
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.strict import Json, NotBlank, Strict
from llmeval_tui.core.model.verdict import Verdict

_KEY = "criterion_"
_INSTRUCTIONS = """\
You grade the answer that an AI assistant gave, on each of these criteria:

{criteria}

{data_rule}

For each criterion give your reason in one or two sentences, then a score: 0 (not met), 0.25, \
0.5 (half met), 0.75 or 1 (fully met). Reply with one JSON object and nothing else:
{{{entries}}}"""
# An enum, because Anthropic refuses `minimum` and llama.cpp's grammars bound only integers.
_MARK_SCHEMA = object_schema(
    {"reason": {"type": "string"}, "score": {"type": "number", "enum": [0, 0.25, 0.5, 0.75, 1]}}
)


class Criterion(Strict):
    """One thing that a judge scores."""

    criterion: NotBlank = Field(description="What a good answer does.")
    weight: float = Field(default=1, gt=0, description="Its share, relative to the others.")


@dataclass(frozen=True, slots=True)
class _Mark:
    reason: str
    score: float


async def grade(
    criteria: Sequence[Criterion], threshold: float, blocks: list[Block], case_id: str, ask: Ask
) -> Verdict:
    """`observed` is the weighted score, from 0 to 1."""
    rubric = {f"{_KEY}{number}": item.criterion for number, item in enumerate(criteria, start=1)}
    material = "\n".join([*rubric.values(), joined(blocks)])
    marks = await consult(
        ask, _question(rubric, blocks, case_id), lambda reply: _read(reply, material, list(rubric))
    )
    if isinstance(marks, NoVerdict):
        return Verdict.error(marks.reason, marks.detail)
    return _verdict(criteria, marks, threshold)


def shares(criteria: Sequence[Criterion]) -> list[Fraction]:
    """Each criterion's part of the whole, from the weights as they were written."""
    weights = [Fraction(str(item.weight)) for item in criteria]
    total = sum(weights)
    return [weight / total for weight in weights]


def _question(rubric: dict[str, str], blocks: list[Block], case_id: str) -> Prompt:
    # The placeholders are not JSON, so a judge that repeats them has given no verdict.
    instructions = _INSTRUCTIONS.format(
        criteria="\n".join(f"{key}: {text}" for key, text in rubric.items()),
        data_rule=DATA_RULE,
        entries=", ".join(f'"{key}": {{"reason": <text>, "score": <number>}}' for key in rubric),
    )
    return Prompt(
        instructions=instructions,
        input=f"{fenced(blocks)}\n\nGrade the answer on each criterion.",
        case_id=case_id,
        response_schema=object_schema(dict.fromkeys(rubric, _MARK_SCHEMA)),
    )


def _read(reply: str, material: str, keys: list[str]) -> list[_Mark]:
    def parse(value: dict[str, Json]) -> list[_Mark]:
        # A judge that split one criterion into several would be graded on the first part alone.
        if any(key.startswith(_KEY) and key not in keys for key in value):
            raise UnreadableReply("it scores a criterion that is not in the rubric")
        return [_mark(key, value.get(key)) for key in keys]

    return read_verdict(
        reply,
        material,
        keys=(keys[0], "reason", "score"),
        parse=parse,
        reasons=lambda marks: [mark.reason for mark in marks],
    )


def _mark(key: str, entry: Json) -> _Mark:
    if not isinstance(entry, dict) or not isinstance(entry.get("reason"), str):
        raise UnreadableReply(f"{key} needs a reason and a score")
    score = entry.get("score")
    if isinstance(score, bool) or not isinstance(score, int | float) or not 0 <= score <= 1:
        raise UnreadableReply(f"the score of {key} is not a number from 0 to 1")
    return _Mark(entry["reason"], float(score))


def _verdict(criteria: Sequence[Criterion], marks: list[_Mark], threshold: float) -> Verdict:
    rows = list(zip(criteria, shares(criteria), marks, strict=True))
    # Summed exactly and rounded once: in floats, 0.7 on every criterion can fall short of 0.7.
    score = float(sum(share * Fraction(str(mark.score)) for _, share, mark in rows))
    passed = score >= threshold
    side = "meets" if passed else "is below"
    reason = f"the judge's score of {_beside(score, threshold)} {side} the threshold of {threshold}"
    lines = [
        f"{mark.score:g} (weight {float(share):.0%}) {item.criterion}\n  {mark.reason}"
        for item, share, mark in rows
    ]
    return Verdict("passed" if passed else "failed", reason, "\n".join([reason, *lines]), score)


def _beside(score: float, threshold: float) -> float:
    """The score rounded for reading, unless that would carry it across the threshold."""
    short = round(score, 3)
    return short if (short >= threshold) == (score >= threshold) else score
