"""A list of chat messages in a dataset, as the instructions, earlier turns and input of a case."""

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
            role, text = _role(message), _text(message)
            if role not in _SYSTEM:
                turns.append(EarlierTurn.model_validate({"role": role, "content": text}))
            elif turns:
                raise ValueError("is a system message after the first turn")
            else:
                instructions.append(text)
        except ValueError as error:
            raise ValueError(f"message {number} {error}") from None
    return Chat("\n\n".join(instructions), turns)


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


def _text(message: Json) -> str:
    content = message.get("content", message.get("value"))
    parts = content if isinstance(content, list) else [content]
    return "\n".join(map(_part_text, parts))


def _part_text(part: Json) -> str:
    if isinstance(part, dict) and as_text(part.get("type")) in _TEXT_PARTS:
        part = part.get("text")
    if not isinstance(part, str):
        raise ValueError("holds something other than text")
    return part
