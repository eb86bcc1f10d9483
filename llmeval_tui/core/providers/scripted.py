"""A model that gives prepared replies, for testing an agent without a network."""

from collections import Counter

from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.providers.base import CallError, Completion, Request, ToolCall


class Scripted:
    """Answers from `spec.replies`. Its place comes from the conversation, so it has no state."""

    def __init__(self, *_: object) -> None: ...

    async def complete(self, request: Request) -> Completion:
        # Each of the user's messages selects replies, and each selection is given in its order.
        given: Counter[tuple[int, ...]] = Counter()
        selected = _selected(request, "")
        for turn in request.turns:
            if isinstance(turn, Message) and turn.role == "user":
                selected = _selected(request, turn.content)
            given[selected] += isinstance(turn, Completion)
        replies, position = [request.spec.replies[index] for index in selected], given[selected]
        if position >= len(replies):
            raise CallError(
                f"The script ran out: it has {counted(len(replies), 'reply', 'replies')} for this "
                f"input, and reply {position + 1} was asked for. Add one to `replies`."
            )
        reply = replies[position]
        if reply.text and request.on_text:
            request.on_text(reply.text)
        calls = tuple(
            ToolCall(f"call_{given.total()}_{index}", call.name, call.model_dump()["args"])
            for index, call in enumerate(reply.tool_calls)
        )
        spec = request.spec
        return Completion(
            text=reply.text or "", tool_calls=calls, model=spec.model, elapsed_ms=spec.reply_ms
        )


def _selected(request: Request, said: str) -> tuple[int, ...]:
    replies = enumerate(request.spec.replies)
    return tuple(index for index, reply in replies if reply.when is None or reply.when in said)
