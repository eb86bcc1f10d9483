"""Grading one answer against a weighted rubric.

The judge replies with one JSON object that has an entry for each criterion, numbered in the
rubric's order. A rubric given as text is one criterion, and the default rubric has three.

    {"criterion_1": {"reason": "Every figure is in the context.", "score": 1},
     "criterion_2": {"reason": "It leaves out the date.", "score": 0.5}}

A score is a number from 0 to 1, or on the rubric's scale. The scores alone decide: the weighting is
done here, and a total or a pass that the judge adds is not read.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from pydantic import Field

from llmeval_tui.core.judges.base import Ask, NoVerdict, consult
from llmeval_tui.core.judges.material import DATA_RULE, Block, fenced, joined
from llmeval_tui.core.judges.reply import UnreadableReply, object_schema, read_verdict
from llmeval_tui.core.model.attachment import attached
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.score import score_beside
from llmeval_tui.core.model.strict import Json, NotBlank, Strict
from llmeval_tui.core.model.text import excerpt
from llmeval_tui.core.model.verdict import Cause, Verdict

_KEY = "criterion_"
_INSTRUCTIONS = """\
You grade the answer that an AI assistant gave, on each of these criteria:

{criteria}

{data_rule}

For each criterion give your reason in one or two sentences, then a score: {scores}. \
Reply with one JSON object and nothing else:
{{{entries}}}"""
_QUARTERS = "0 (not met), 0.25, 0.5 (half met), 0.75 or 1 (fully met)"
_NUMBER = re.compile(r"\s*-?\d{1,3}(?:\.\d{1,20})?\s*")
_OWN_SCALE = re.compile(
    r"""\b(?:rat(?:e|ing)|scor(?:e|ing)|scale|grade|stars?|points)\b [^.\n]{0,80}?
        (?: (?<![\d.]) \b[01] \s* (?:\([^)]*\))? \s* (?:to|through|and|[-–]) \s* | \bout\ of\ )
        (?P<top> [3-7] | 10 | 100 ) \b
    | (?<![\d.]) \b[01] \s* (?:to|[-–]) \s* (?P<before> [3-7] | 10 | 100 ) [-\s]+ (?:scale|rating)
    | \b1 \s* (?:=|means) [^\d]{1,200} (?:.{0,400}?) \b(?P<anchor> [3-7] | 10 ) \s* (?:=|means)""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
"""Words that ask for a rating on another scale than 0 to 1."""


class Criterion(Strict):
    """One thing that a judge scores."""

    criterion: NotBlank = Field(description="What a good answer does.")
    weight: float = Field(default=1, gt=0, description="Its share, relative to the others.")


@dataclass(frozen=True, slots=True)
class Rubric:
    criteria: Sequence[Criterion]
    threshold: float
    scale: tuple[int, int] | None = None
    """The worst and the best whole rating. Without it, the judge gives quarters from 0 to 1."""


@dataclass(frozen=True, slots=True)
class _Mark:
    reason: str
    score: float


async def grade(rubric: Rubric, blocks: list[Block], case_id: str, ask: Ask) -> Verdict:
    """`observed` is the weighted score, on the rubric's scale."""
    texts = {f"{_KEY}{number}": item.criterion for number, item in enumerate(rubric.criteria, 1)}
    material = "\n".join([*texts.values(), joined(blocks)])
    question = _question(texts, rubric.scale, blocks, case_id)
    marks = await consult(
        ask, question, lambda reply: _read(reply, material, list(texts), rubric.scale or (0, 1))
    )
    if isinstance(marks, NoVerdict):
        return Verdict.error(marks.reason, marks.detail)
    for text, mark in zip(texts.values(), marks, strict=True):
        if mark.score == 1 and not rubric.scale and _OWN_SCALE.search(text):
            reason = (
                "the rubric names a scale of its own, so the judge's 1 may be its best score or "
                "its worst: give the check that scale, as in scale: [1, 5]"
            )
            return Verdict.error(reason, f"{reason}\n{mark.reason}")
    return _verdict(rubric, marks)


def shares(criteria: Sequence[Criterion]) -> list[Fraction]:
    """Each criterion's part of the whole, from the weights as they were written."""
    weights = [Fraction(str(item.weight)) for item in criteria]
    total = sum(weights)
    return [weight / total for weight in weights]


def _question(
    texts: dict[str, str], scale: tuple[int, int] | None, blocks: list[Block], case_id: str
) -> Prompt:
    # The placeholders are not JSON, so a judge that repeats them has given no verdict.
    instructions = _INSTRUCTIONS.format(
        criteria="\n".join(f"{key}: {text}" for key, text in texts.items()),
        data_rule=DATA_RULE,
        scores="a whole number from {} (worst) to {} (best)".format(*scale) if scale else _QUARTERS,
        entries=", ".join(f'"{key}": {{"reason": <text>, "score": <number>}}' for key in texts),
    )
    # An enum, because Anthropic refuses `minimum` and llama.cpp's grammars bound only integers.
    scores = list(range(scale[0], scale[1] + 1)) if scale else [0, 0.25, 0.5, 0.75, 1]
    mark = {"reason": {"type": "string"}, "score": {"type": "number", "enum": scores}}
    return Prompt(
        instructions=instructions,
        input=f"{fenced(blocks)}\n\nGrade the answer on each criterion.",
        attachments=attached(blocks),
        case_id=case_id,
        response_schema=object_schema(dict.fromkeys(texts, object_schema(mark))),
    )


def _read(reply: str, material: str, keys: list[str], scale: tuple[int, int]) -> list[_Mark]:
    # With one criterion, a reason and a score can be about nothing else.
    bare = len(keys) == 1 and _KEY not in reply and '"score"' in reply

    def parse(value: dict[str, Json]) -> list[_Mark]:
        # A judge that split one criterion into several would be graded on the first part alone.
        if any(key.startswith(_KEY) and key not in keys for key in value):
            raise UnreadableReply("it scores a criterion that is not in the rubric")
        return [_mark(key, value if bare else value.get(key), *scale) for key in keys]

    return read_verdict(
        reply,
        material,
        keys=("score", "reason") if bare else (keys[0], "reason", "score"),
        parse=parse,
        reasons=lambda marks: [mark.reason for mark in marks],
    )


def _mark(key: str, entry: Json, low: int, high: int) -> _Mark:
    if not isinstance(entry, dict) or not isinstance(entry.get("reason"), str):
        raise UnreadableReply(f"{key} needs a reason and a score")
    score = entry.get("score")
    if isinstance(score, str) and _NUMBER.fullmatch(score):
        score = float(score)
    if isinstance(score, bool) or not isinstance(score, int | float) or not low <= score <= high:
        raise UnreadableReply(f"the score of {key} is not a number from {low} to {high}")
    return _Mark(entry["reason"], float(score))


def _verdict(rubric: Rubric, marks: list[_Mark]) -> Verdict:
    rows = list(zip(rubric.criteria, shares(rubric.criteria), marks, strict=True))
    # Summed exactly and rounded once: in floats, 0.7 on every criterion can fall short of 0.7.
    score = float(sum(share * Fraction(str(mark.score)) for _, share, mark in rows))
    threshold = rubric.threshold
    passed = score >= threshold
    side = "meets" if passed else "is below"
    shown = score_beside(score, threshold)
    reason = f"the judge's score of {shown} {side} the threshold of {threshold}"
    lines = [
        f"{mark.score:g} (weight {float(share):.0%}) {item.criterion}\n  {mark.reason}"
        for item, share, mark in rows
    ]
    detail = "\n".join([reason, *lines])
    if passed:
        return Verdict("passed", reason, detail, score)
    # A rubric may be filled in from a case, so its words are withheld as an expected text is.
    causes = tuple(
        Cause.quoting("the judge marks it down", excerpt(item.criterion, 60))
        for item, _, mark in rows
        if mark.score < threshold
    )
    return Verdict("failed", reason, detail, score, causes=causes)
