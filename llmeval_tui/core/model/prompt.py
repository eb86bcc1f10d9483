"""What a target is asked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from pydantic import InstanceOf

from llmeval_tui.core.model.attachment import Attachment, as_paths, attached
from llmeval_tui.core.model.record import record
from llmeval_tui.core.model.scope import TrialScope
from llmeval_tui.core.model.state import State
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.workspace import Workspace


@dataclass(frozen=True, slots=True)
class Message:
    role: Literal["user", "assistant"]
    content: str
    attachments: tuple[Attachment, ...] = ()
    """Of a user's turn. They are sent before its text."""

    def written(self) -> dict[str, Json]:
        """As a suite or an agent has it."""
        return {"role": self.role, "content": self.content, **as_paths(self.attachments)}


@dataclass(frozen=True, slots=True)
class SimulatedUser:
    goal: str
    model: str
    """An id in the suite's `users`."""
    max_turns: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Dialogue:
    """The user's side of a conversation. The candidate is never handed it."""

    opening: str
    """The input as the user said it, without the configuration's template and the context."""
    turns: tuple[Message, ...] = ()
    user: SimulatedUser | None = None
    """Goes on after the turns."""


@record
class Prompt:
    """One case as one configuration sends it, with templates and context already applied."""

    input: str
    instructions: str = ""
    messages: tuple[Message, ...] = ()
    """Turns that come before the input."""
    attachments: tuple[Attachment, ...] = ()
    """What goes with the input."""
    case_id: str = ""
    variables: Mapping[str, Json] = field(default_factory=dict)
    max_steps: int = 25
    recorded_output: str | None = None
    """The case's `output`. Only the `recorded` provider reads it."""
    tool_results: tuple["RecordedResult", ...] = ()
    """The case's own canned tool results, which prevail over the suite's."""
    response_schema: Json = None
    """A JSON Schema for the answer, sent where the provider has structured output."""
    context_kept: tuple[str, ...] = ()
    context_left_out: tuple[str, ...] = ()
    workspace: Workspace | None = None
    dialogue: Dialogue | None = None
    state: State | None = None
    """As it is before this turn. Trials share it, so a target changes only a copy."""
    configuration_id: str | None = None
    """With `repeat`, the trial that it serves. Set only as it is handed to a target or a check."""
    repeat: int | None = None
    folder: str | None = None
    """The trial's own copy of the workspace, likewise."""
    trial_id: str | None = None
    """New for each trial and the same in all its turns, likewise."""
    scope: InstanceOf[TrialScope] | None = field(default=None, compare=False, repr=False)
    """In a conversation, where a target keeps what must last from one turn to the next."""

    @property
    def all_attachments(self) -> tuple[Attachment, ...]:
        """Of the earlier turns, the input and the turns to come."""
        return attached((*self.messages, self, *(self.dialogue.turns if self.dialogue else ())))

    @property
    def conversation(self) -> tuple[Message, ...]:
        """The earlier turns, and then the input."""
        return (*self.messages, Message("user", self.input, self.attachments))


@dataclass(frozen=True, slots=True, kw_only=True)
class RecordedResult:
    """What `tool` gives for calls whose arguments include `args`."""

    tool: str
    args: Json = None
    result: Json = None
    error: str | None = None
