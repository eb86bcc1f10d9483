"""A list of chat messages in a dataset, as the instructions, earlier turns and input of a case."""

import re
from typing import NamedTuple

from llmeval_tui.core.model.strict import Json, as_text
from llmeval_tui.core.model.wording import quoted
from llmeval_tui.core.suite.schema import EarlierTurn

_SYSTEM = frozenset({"system", "developer"})
_ROLES = {
    **dict.fromkeys(["user", "human", "example_user"], "user"),
    **dict.fromkeys(["assistant", "ai", "gpt", "model", "example_assistant"], "assistant"),
}
_TEXT_PARTS = frozenset({"text", "input_text", "output_text"})
_FILE_PARTS = frozenset({"image", "image_url", "input_image", "file", "input_file", "document"})
_FILE_FIELDS = (
    *("image_url", "image", "file", "document", "source"),
    *("file_data", "data", "url", "file_url", "path"),
)
"""Where OpenAI, Anthropic, Inspect and Hugging Face put a part's file, at any depth."""
_BARE_BASE64 = re.compile(r"(iVBOR|/9j/|R0lGOD|UklGR|JVBER)[A-Za-z0-9+/=\s]*")


class Chat(NamedTuple):
    instructions: str
    turns: list[EarlierTurn]


def chat_messages(value: Json) -> list[Json] | None:
    """The messages, if `value` is meant as a chat."""
    if isinstance(value, dict):
        value = value["messages"] if value.keys() == {"messages"} else [value]
    return value if isinstance(value, list) and any(map(_is_message, value)) else None


def read_chat(messages: list[Json]) -> Chat:
    """Raises ValueError for a message that could not be sent as it is."""
    instructions: list[str] = []
    turns: list[EarlierTurn] = []
    for number, message in enumerate(messages, start=1):
        try:
            role, (text, files) = _role(message), _contents(message)
            if files and role != "user":
                raise ValueError("has an image or a file, which only a user's message can")
            if role not in _SYSTEM:
                turn = {"role": role, "content": text, "attachments": files}
                turns.append(EarlierTurn.model_validate(turn))
            elif turns:
                raise ValueError("is a system message after the first turn")
            else:
                instructions.append(text)
        except ValueError as error:
            raise ValueError(f"message {number} {error}") from None
    return Chat("\n\n".join(instructions), turns)


def has_files(value: Json) -> bool:
    """Whether it is a chat with an image or a file, even one that cannot be read."""
    for message in filter(_is_message, chat_messages(value) or ()):
        parts = (part for part in _listed(message.get("content")) if isinstance(part, dict))
        in_parts = any(as_text(part.get("type")) in _FILE_PARTS for part in parts)
        if in_parts or message.get("attachments") or message.get("images"):
            return True
    return False


def _is_message(item: Json) -> bool:
    if not isinstance(item, dict):
        return False
    has_body = "content" in item or "tool_calls" in item
    return ("role" in item and has_body) or item.keys() == {"from", "value"}


def _role(message: Json) -> str:
    if not _is_message(message):
        raise ValueError('has no "role" and "content"')
    if message.get("tool_calls") or message.get("function_call"):
        raise ValueError("calls a tool")
    role = as_text(message.get("role", message.get("from"))).strip().lower()
    if role in _SYSTEM:
        # OpenAI's evals write worked examples as system messages that are named for a role.
        return _ROLES[name] if (name := as_text(message.get("name"))) in _ROLES else role
    if role not in _ROLES:
        raise ValueError(f"has the role {quoted(role)}")
    return _ROLES[role]


def _contents(message: Json) -> tuple[str, list[str]]:
    """Its text, and its files as paths or `data:` URLs."""
    content = message.get("content", message.get("value"))
    texts, files = [], [*_listed(message.get("attachments")), *_listed(message.get("images"))]
    for part in content if isinstance(content, list) else [content]:
        kind = as_text(part.get("type")) if isinstance(part, dict) else None
        if kind in _FILE_PARTS:
            files.append(part)
        elif isinstance(text := part.get("text") if kind in _TEXT_PARTS else part, str):
            texts.append(text)
        else:
            raise ValueError("holds something other than text, an image or a PDF")
    return "\n".join(texts), list(map(_source, files))


def _listed(value: Json) -> list[Json]:
    return value if isinstance(value, list) else [value] if value else []


def _source(part: Json) -> str:
    while isinstance(part, dict):
        part = next(filter(None, map(part.get, _FILE_FIELDS)), None)
    if not isinstance(part, str):
        raise ValueError("has an image or a file with neither a path nor data")
    return f"data:;base64,{part}" if _BARE_BASE64.fullmatch(part) else part
