"""A model that gives prepared replies, for testing an agent without a network."""

from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.providers.base import CallError, Completion, Request, ToolCall


class Scripted:
    """Answers from `spec.replies`. Its place comes from the conversation, so it has no state."""

    def __init__(self, *_: object) -> None: ...

    async def complete(self, request: Request) -> Completion:
        asked = [t.content for t in request.turns if isinstance(t, Message) and t.role == "user"]
        question = asked[-1] if asked else ""
        replies = [r for r in request.spec.replies if r.when is None or r.when in question]
        position = sum(isinstance(turn, Completion) for turn in request.turns)
        if position >= len(replies):
            raise CallError(
                f"The script ran out: it has {counted(len(replies), 'reply', 'replies')} for this "
                f"input, and reply {position + 1} was asked for. Add one to `replies`."
            )
        reply = replies[position]
        if reply.text and request.on_text:
            request.on_text(reply.text)
        calls = tuple(
            ToolCall(f"call_{position}_{index}", call.name, call.model_dump()["args"])
            for index, call in enumerate(reply.tool_calls)
        )
        spec = request.spec
        return Completion(
            text=reply.text or "", tool_calls=calls, model=spec.model, elapsed_ms=spec.reply_ms
        )
