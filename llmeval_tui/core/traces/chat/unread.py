"""Signs of a tool call in what we do not read. Where there is one, the steps are unknown."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache

from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.traces.values import as_list, first, parsed, snake_case

CALL = re.compile(
    r"(^|_)((tool|function)s?_?(call(s|ed)?|use[sd]?|invocations?|name)|intermediate_steps)(_|$)"
)
"""A name that means a call wherever it stands."""
CALL_IN_MESSAGE = re.compile(r"(^|_)(tool|function|call|action|invocation|command|step)s?(_|$)")
"""Within a model's message, a looser name is enough."""

_NOT_WHAT_HAPPENED = re.compile(
    r"expected|reference|gold|ground_truth|target|available|allowed|usage"
    r"|^(tools|functions)$|_(ids?|choice|config|definitions|schemas?|params)$"
)
_MARKUP = re.compile(
    r"<[|｜]?(\w+:)?(tool[_▁]?(call|use|code)|function[_=]|invoke |python_tag)|\[TOOL_CALLS\]"
    r"|```tool_(code|call)|to=functions\.|^Action: *\S+\s+Action Input:"
    r'|\A\s*\[?\s*\{\s*"(name|tool|function)"\s*:\s*"[^"]+"\s*,\s*"(arguments|args|parameters)"',
    re.MULTILINE,
)
"""How models write a call into their text, where no server took it out."""


def writes_call(text: str) -> bool:
    return bool(_MARKUP.search(text))


def holds_call(value: Json, read: Collection[str | None], names: re.Pattern[str]) -> bool:
    """Whether a field or `type` with one of the `names` holds more than the calls that were read.

    `read` has the ids and the tools of those calls.
    """
    if isinstance(value, list):
        return any(holds_call(item, read, names) for item in value)
    if not isinstance(value, dict):
        return False
    if isinstance(kind := value.get("type"), str) and names.search(snake_case(kind)):
        return _is_new(value, read)
    for key, item in value.items():
        if not item or _is_not_what_happened(key):
            continue
        if names.search(snake_case(key)):
            if any(_is_new(each, read) for each in as_list(parsed(item))):
                return True
        elif holds_call(item, read, names):
            return True
    return False


def lists_calls(row: dict[str, Json], read: Collection[str | None]) -> bool:
    """Whether a row has a list of objects such as `steps` or `actions` beside its messages."""
    lists = {key: items for key, items in row.items() if isinstance(items, list)}
    return any(
        isinstance(item, dict) and _is_new(item, read)
        for key, items in lists.items()
        if CALL_IN_MESSAGE.search(snake_case(key)) and not _is_not_what_happened(key)
        for item in items
    )


@lru_cache(maxsize=1024)
def _is_not_what_happened(key: str) -> bool:
    return bool(_NOT_WHAT_HAPPENED.search(snake_case(key)))


def _is_new(call: Json, read: Collection[str | None]) -> bool:
    """A count or a flag is no call, and neither is a second copy of one that was read."""
    call_id = first(call, "call_id", "id") if isinstance(call, dict) else None
    texts = [call_id] if call_id and isinstance(call_id, str) else list(_texts(call))
    return bool(texts) and not any(text in read for text in texts)


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
    elif value and isinstance(value, str):
        yield value
