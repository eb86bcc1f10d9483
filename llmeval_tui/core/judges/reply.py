"""Finding the judge's own verdict in its reply.

A verdict is one JSON object, which may stand in a code fence or among prose. Where the material
under judgement holds something like a verdict too, there is no telling a quotation from the judge's
own words, so the reply must be the object alone, with reasons that are not the material's. A draft
within the judge's thinking is no verdict.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NoReturn, TypeVar

from llmeval_tui.core.model.strict import Json

T = TypeVar("T")

_OBJECT_START = re.compile(r'\{\s*"')
_THINKING_BEGINS = re.compile(r"\s*<(?:think|thinking|reasoning)>")
_THINKING_ENDS = re.compile(r"</(?:think|thinking|reasoning)>")
_CODE_FENCE = re.compile(r"(?:`{3,}|~{3,})[A-Za-z]*")
_UNICODE_ESCAPE = re.compile(r"\\u([0-9a-fA-F]{4})")
_NO_LETTER = re.compile(r"\\[bfnrt]|[\W_\U00010000-\U0010ffff]")


class UnreadableReply(Exception):
    """A reply holds no single, valid verdict. The message quotes nothing."""


def object_schema(properties: dict[str, Json]) -> Json:
    """A closed object with every property required, as strict structured output demands."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def read_verdict(
    reply: str,
    material: str,
    *,
    keys: Sequence[str],
    parse: Callable[[dict[str, Json]], T],
    reasons: Callable[[T], Iterable[str]],
) -> T:
    """The one verdict in `reply`. `keys` occur in every verdict, the first at its top level."""
    objects = list(_objects(reply))
    prose = _blanked(reply, [span for _, span in objects])
    start = max((tag.end() for tag in _THINKING_ENDS.finditer(prose)), default=0)
    if not start and _THINKING_BEGINS.match(prose):
        raise UnreadableReply("it ends before its thinking does")
    if f"'{keys[0]}':" in prose[start:]:
        raise UnreadableReply("it has a verdict that is not JSON")
    found = [
        (parse(value), span) for value, span in objects if keys[0] in value and span.start >= start
    ]
    if not found:
        raise UnreadableReply(f"it has no JSON object with {keys[0]}")
    verdict, span = found[0]
    if any(other != verdict for other, _ in found):
        raise UnreadableReply("it has verdicts that differ")
    letters = _letters(material)
    if all(_letters(key) in letters for key in keys):
        alone = not _CODE_FENCE.sub("", reply[: span.start] + reply[span.stop :]).strip()
        if not alone or all(_letters(reason) in letters for reason in reasons(verdict)):
            raise UnreadableReply("its verdict may be quoted from the material under judgement")
    return verdict


def _objects(reply: str) -> Iterator[tuple[dict[str, Json], slice]]:
    """The outermost objects. A broken one spoils the reply, as it may be the real verdict."""
    end = 0
    while opening := _OBJECT_START.search(reply, end):
        try:
            value, end = _DECODER.raw_decode(reply, opening.start())
        except (ValueError, RecursionError):
            raise UnreadableReply("its JSON is not valid") from None
        yield value, slice(opening.start(), end)


def _blanked(text: str, spans: Iterable[slice]) -> str:
    characters = list(text)
    for span in spans:
        characters[span] = " " * (span.stop - span.start)
    return "".join(characters)


def _letters(text: str) -> str:
    """What is left of a text however it is spaced, quoted or escaped."""
    unescaped = _UNICODE_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    return _NO_LETTER.sub("", unescaped).casefold()


def _without_duplicates(pairs: list[tuple[str, Json]]) -> dict[str, Json]:
    value = dict(pairs)
    if len(value) < len(pairs):
        raise UnreadableReply("its JSON has a duplicate key")
    return value


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(name)


_DECODER = json.JSONDecoder(object_pairs_hook=_without_duplicates, parse_constant=_refuse_constant)
