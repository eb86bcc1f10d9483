"""What a wire format consists of, and the pieces that the formats share."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import Literal, Protocol, TypeAlias

from llmeval_tui.core.model.attachment import Attachment
from llmeval_tui.core.model.codec import to_json
from llmeval_tui.core.model.limits import MAX_TOKENS
from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.model.providers import VENDORS
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.tool import Tool
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.providers.base import Bill, Reply, Request, Turn

Fields: TypeAlias = dict[str, Json]
Problem: TypeAlias = tuple[tuple[str | int, ...], str, str]
"""A place in a spec, what is wrong there, and the fix."""

OWN_PARAMS = frozenset(
    {"model", "stream", "n", "messages", "input", "contents"}
    | {"instructions", "system", "systemInstruction"}
)
"""Fields of a request that `params` cannot set."""


class Joiner(Protocol):
    """Joins the events of a stream into the reply that the same call gives without one."""

    ended: bool
    """No more events will come."""

    def add(self, event: Fields) -> str | None:
        """Returns a piece of the answer, "" for other generated output, or None for neither."""
        ...

    def reply(self) -> Fields | None:
        """The whole reply, or None if the stream's terminal marker has not come."""
        ...


@dataclass(frozen=True, slots=True)
class Embeddings:
    """Where a wire format turns texts into vectors. Its keys and headers are the wire's."""

    path: str
    write: Callable[[Spec, list[str]], Fields]
    read: Callable[[Fields], list[list[float]]]
    """A vector for each text."""
    bill: Callable[[Fields], Bill]


@dataclass(frozen=True, slots=True)
class Wire:
    path: str
    """It may name the `{model}`, the `{project}` and the `{region}`."""
    write: Callable[[Request], Fields]
    read: Callable[[Fields], Reply]
    bill: Callable[[Fields], Bill]
    """Apart from `read`, since a reply that gives no answer is charged for too."""
    joiner: Callable[[], Joiner]
    framing: Literal["sse", "lines", "frames"] = "sse"
    path_starts: tuple[str, ...] = ()
    """Left off the end of a `base_url`, so that they are not doubled."""
    headers: Mapping[str, str] = field(default_factory=dict)
    key_header: str | None = None
    """Where a key goes, if not in `Authorization: Bearer`."""
    problems: Callable[[Spec], Iterable[Problem]] = lambda _: ()
    embeddings: Embeddings | None = None
    stream_path: str | None = None
    """If a stream is asked for at another path."""


def wire_of(spec: Spec) -> Wire:
    vendor = VENDORS[spec.provider]
    name = spec.api if spec.api and "api" in vendor.honoured else vendor.wire
    wire: Wire = import_module(f"{__package__}.{name}").WIRE
    return wire


def only_set(**fields: Json) -> Fields:
    return {name: value for name, value in fields.items() if value is not None}


def describe(tool: Tool, schema_field: str = "parameters") -> Fields:
    return {"name": tool.name, "description": tool.description, schema_field: tool.parameters}


def content_of(turn: Message, part: Callable[[Attachment], Fields], text_type: str) -> Json:
    """A turn's text alone, or a list with a `part` for each attachment before the text."""
    if not turn.attachments:
        return turn.content
    text = [{"type": text_type, "text": turn.content}] if turn.content.strip() else []
    return [*map(part, turn.attachments), *text]


def spoken(turns: Iterable[Turn]) -> list[Turn]:
    """Without the replies in which the model said nothing, for APIs that refuse an empty turn."""
    return [
        turn
        for turn in turns
        if not isinstance(turn, Reply)
        or turn.text.strip()
        or turn.tool_calls
        or turn.server_calls
        or turn.finish == "paused"
    ]


def file_fields(pdf: Attachment) -> Fields:
    """As both of OpenAI's formats take a PDF. They require a name."""
    return {"filename": f"{pdf.sha256[:8]}.pdf", "file_data": pdf.data_url()}


def parse_arguments(arguments: Json) -> Json:
    """A tool call's arguments as an object, or their raw text if they are not one."""
    if not isinstance(arguments, str):
        return {} if arguments is None else arguments
    try:
        parsed = json.loads(arguments.strip() or "{}", parse_constant=_reject)
    except (ValueError, RecursionError):
        return arguments
    return parsed if isinstance(parsed, dict) else arguments


def _reject(constant: str) -> None:
    raise ValueError(constant)


def arguments_text(arguments: Json) -> str:
    return arguments if isinstance(arguments, str) else to_json(arguments)


def usage_of(
    read: Json,
    written: Json,
    cache_read: Json = None,
    cache_write: Json = None,
    reasoning: Json = None,
) -> Usage | None:
    """Usage from a server's counts. No prompt has 0 tokens: that server does not count."""
    counts = (read, written, cache_read or 0, cache_write or 0, reasoning or 0)
    if not read or {*map(type, counts)} != {int} or min(counts) < 0 or max(counts) > MAX_TOKENS:
        return None
    usage = Usage(*counts)
    return usage if usage.uncached_input_tokens >= 0 else None
