"""The seam that every model provider stands behind."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal, Protocol, TypeAlias

from llmeval_tui.core.model.outcome import Category, Failure
from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.model.record import record
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.tool import Tool
from llmeval_tui.core.model.usage import Usage

OnText: TypeAlias = Callable[[str], None]
"""Is given each piece of an answer as it streams in."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    id: str
    name: str
    arguments: Json
    """An object, or the raw text where the model wrote something else."""


@dataclass(frozen=True, slots=True)
class ToolResult:
    call: ToolCall
    content: str
    failed: bool = False


@record
class Completion:
    """One reply of a model. A provider needs to give only `text`."""

    text: str = ""
    finish: Literal["complete", "truncated", "refused", "malformed", "paused"] = "complete"
    """A paused reply is sent back, and the model goes on."""
    tool_calls: tuple[ToolCall, ...] = ()
    reasoning: str | None = None
    usage: Usage | None = None
    model: str | None = None
    stop_reason: str | None = None
    """In the provider's own word."""
    echo: Json = None
    """The turn as its provider wants it sent back in a tool loop."""
    first_token_ms: float | None = None
    cost_usd: float | None = None
    started_at: float | None = None
    elapsed_ms: float | None = None
    attempts: int = 1


@record
class Reply(Completion):
    """A completion as a wire format reads it."""

    server_calls: tuple[ToolCall, ...] = ()
    """Of tools that the provider ran itself, such as a web search."""


@dataclass(frozen=True, slots=True)
class Bill:
    """What a call is charged for, whether or not it gave an answer. None means unknown."""

    usage: Usage | None = None
    model: str | None = None
    cost_usd: float | None = None
    terms: Mapping[str, Json] = field(default_factory=dict)
    """`service_tier` and `speed`, which choose among listed prices."""
    counts: Mapping[str, Json] = field(default_factory=dict)
    """What else has a listed price, by its name in genai-prices."""


Turn: TypeAlias = Message | Completion | ToolResult


@record
class Request:
    spec: Spec
    instructions: str
    turns: tuple[Turn, ...]
    """The conversation. In a tool loop, each completion is followed by its calls' results."""
    tools: tuple[Tool, ...] = ()
    response_schema: Json = None
    case_id: str = ""
    on_text: OnText | None = None


class Provider(Protocol):
    async def complete(self, request: Request) -> Completion:
        """Make one attempt. Raise `CallError` if it brings no reply."""
        ...


class CallError(Exception):
    """An attempt brought no reply. The message says what happened and how to fix it."""

    def __init__(
        self,
        message: str,
        category: Category = Category.RUN_FAILED,
        *,
        retryable: bool = False,
        retry_after_s: float | None = None,
        fatal: bool = False,
    ) -> None:
        super().__init__(message)
        self.failure = Failure(category, message, fatal)
        self.retryable = retryable
        self.retry_after_s = retry_after_s
        self.attempts = 1
        """Counted up by whoever retried."""
        self.bill: Bill | None = None
        """Set if the model ran all the same."""
