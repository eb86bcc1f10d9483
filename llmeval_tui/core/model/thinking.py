"""Telling a model's reasoning from its answer, where a server leaves both in one text."""

import json
import re
from typing import NamedTuple

# Model families differ in brackets and in how they say "end", but hardly in the word.
_MARKER = re.compile(
    r"[<◁]\|?(?P<slash>/)?(?:\w{1,12}:)?(?:(?P<end>end)_|begin_|start_)?(?:of_)?"
    r"(?P<word>think|thinking|thoughts?|reasoning|scratchpad)\|?[>▷]"
    r"|\[(?P<square_slash>/)?(?P<square>(?-i:THINK|THINKING|THOUGHT|REASONING))\]"
    # gpt-oss and Gemma switch channels. A server may drop the special tokens of the first.
    r"|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>|<\|channel>thought"
    r"|(?P<final>(?:<\|end\|>)?(?:<\|start\|>assistant)?<\|channel\|>final"
    r"(?: ?<\|constrain\|>\w+)?<\|message\|>|<channel\|>|(?-i:assistantfinal))",
    re.IGNORECASE,
)
_HINTS = ("<", "[", "◁", "assistantfinal")


class Split(NamedTuple):
    reasoning: str | None
    answer: str
    unclosed: bool = False
    """The text ends before its reasoning does."""


def split_thinking(text: str) -> Split:
    """Reasoning is a marked block before the answer, or all before a closing marker that has no
    opening one, which a chat template supplied. Within the answer only `think` blocks count.
    """
    if not any(hint in text for hint in _HINTS) or not _MARKER.search(text) or _is_json(text):
        return Split(None, text)
    thoughts: list[str] = []
    said: list[str] = []
    start = seen = ticks = 0
    inside: str | None = None
    answering = False
    mentioned: set[str] = set()
    for marker in _MARKER.finditer(text):
        word = (marker["word"] or marker["square"] or "").lower()
        closes = any(marker.group("slash", "end", "square_slash", "final"))
        between, seen = text[seen : marker.start()], marker.end()
        if inside is not None:
            if closes and word == inside:
                thoughts.append(text[start : marker.start()])
                start, inside = seen, None
            continue
        ticks += between.count("`")
        answering = answering or bool(between.strip())
        if closes and not (word in mentioned or thoughts or _is_quoted(marker)):
            thoughts.append(text[: marker.start()])
            start, ticks, answering = seen, 0, False
        elif not closes and (not answering or (word == "think" and ticks % 2 == 0)):
            said.append(text[start : marker.start()])
            start, inside, opened = seen, word, marker
        else:
            answering = True
            mentioned |= set() if closes or _is_quoted(marker) else {word}
    # A heading such as [REASONING], or a tag that the answer speaks of, is never closed either.
    unclosed = inside is not None and not answering and (inside == "think" or not opened["square"])
    if inside is not None and not unclosed:
        start = opened.start()
    (thoughts if unclosed else said).append(text[start:])
    if not thoughts:
        return Split(None, text)
    reasoning = "\n\n".join(filter(None, map(str.strip, thoughts)))
    return Split(reasoning or None, "".join(said).lstrip(), unclosed)


def _is_quoted(marker: re.Match[str]) -> bool:
    text, start, end = marker.string, marker.start(), marker.end()
    return text[max(start - 1, 0) : start] + text[end : end + 1] in ("``", '""', "''")


def _is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
