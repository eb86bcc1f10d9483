"""What came of asking a target, before any grading."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from llmeval_tui.core.model.exchange import Exchange, Simulation
from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.model.record import record
from llmeval_tui.core.model.state import State, StateChange, undone
from llmeval_tui.core.model.step import ModelCall, Step
from llmeval_tui.core.model.text import utf8
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.model.workspace import FileChange


class Category(StrEnum):
    """Why a trial has no complete, graded answer."""

    INCOMPLETE = "incomplete"
    REFUSED = "refused"
    MALFORMED = "malformed_output"
    STEP_LIMIT = "step_limit"

    DEADLINE_EXCEEDED = "deadline_exceeded"
    CANCELED = "canceled"
    BUDGET_EXCEEDED = "budget_exceeded"
    INITIALIZATION_FAILED = "runner_initialization_failed"
    RUN_FAILED = "run_failed"
    RATE_LIMITED = "rate_limited"
    QUOTA_EXHAUSTED = "quota_exhausted"
    CONTEXT_OVERFLOW = "context_overflow"
    NOT_RECORDED = "not_recorded"
    CHECK_FAILED = "check_error"
    JUDGE_FAILED = "judge_error"
    NOT_EVALUATED = "not_evaluated"
    USER_FAILED = "user_error"

    @property
    def final(self) -> bool:
        """True for what the candidate did; False for what stopped us from finding out."""
        return self in _FINAL


_FINAL = frozenset({Category.INCOMPLETE, Category.REFUSED, Category.MALFORMED, Category.STEP_LIMIT})


@dataclass(frozen=True, slots=True)
class Failure:
    category: Category
    message: str
    """What happened and how to fix it. It may quote a server or the user's code."""
    fatal: bool = False
    """Every other call to this target would fail alike, so its configuration stops."""


@dataclass(frozen=True, slots=True)
class Passage:
    """Something that a retriever found."""

    id: str
    text: str | None = None


@record
class Outcome:
    """An answer, how it was reached and what it cost. None means unknown."""

    text: str = ""
    """The answer, or as much of it as arrived."""
    text_unknown: bool = False
    """There was an answer, but a trace or a report withholds it."""
    failure: Failure | None = None
    reasoning: str | None = None
    steps: tuple[Step, ...] | None = None
    steps_incomplete: bool = False
    """Steps may be missing: a violation among those seen stands, but its absence proves nothing."""
    offered_tools: tuple[str, ...] = ()
    """The names of those that no suite lists: an MCP server's, or a framework's."""
    calls: tuple[ModelCall, ...] = ()
    usage: Usage | None = None
    cost_usd: float | None = None
    started_at: float | None = None
    elapsed_ms: float | None = None
    """The time of the attempts that answered, without queueing or waits between attempts."""
    first_token_ms: float | None = None
    attempts: int = 1
    recorded_pass: bool | None = None
    """A transcript's own pass or fail, graded as the check `outcome`."""
    retrieved: tuple[Passage, ...] | None = None
    """What the agent says that it retrieved, best first."""
    changes: tuple[FileChange, ...] | None = None
    """What the trial did to its copy of the workspace."""
    unknown_keys: tuple[str, ...] = ()
    """Keys of the agent's report that mean nothing to us. The run names them."""
    conversation: tuple[Exchange, ...] = ()
    """Every turn, where the user had more than one. `text` is then the last reply."""
    simulation: Simulation | None = None
    state: State | None = None
    """As the trial left it. None if the case has none, or if it could not be seen."""
    state_changes: tuple[StateChange, ...] = ()

    @property
    def complete(self) -> bool:
        return self.failure is None

    @property
    def answered(self) -> bool:
        """The candidate had its say, well or badly, so it is never asked again."""
        return self.failure is None or self.failure.category.final

    @property
    def all_replies(self) -> str:
        """The answer with the replies before it, in which to look for a key."""
        return "\n".join([*(each.reply or "" for each in self.conversation[:-1]), self.text])

    @property
    def output_sha256(self) -> str:
        return hashlib.sha256(utf8(self.text)).hexdigest()

    def with_turns(self, said: str, earlier: Sequence[Message]) -> "Outcome":
        """A single turn as a conversation too, unless what was `said` is withheld."""
        if self.conversation or not said:
            return self
        exchange = Exchange(
            user=said,
            reply=self.text if self.complete else None,
            continues=any(message.role == "assistant" for message in earlier),
            elapsed_ms=self.elapsed_ms,
            usage=self.usage,
            cost_usd=self.cost_usd,
        )
        return replace(self, conversation=(exchange,))

    def as_of(self, turn: int) -> "Outcome | None":
        """The reply to one turn with its own time and cost, and the steps and the state so far.

        Turns are counted from 1. None if the conversation never came so far.
        """
        if turn > len(self.conversation):
            return self if turn == 1 else None
        exchange, later = self.conversation[turn - 1], self.conversation[turn:]
        went_on = bool(later) or (self.failure is not None and exchange.reply is not None)
        state = self.state
        for each in reversed(later):
            state = state if state is None else undone(state, each.state_changes)
        return replace(
            self,
            text=exchange.reply or "",
            text_unknown=self.text_unknown or exchange.reply is None,
            failure=None if went_on else self.failure,
            steps=self.steps[: later[0].first_step] if later and self.steps else self.steps,
            # A failure loses only steps of its own turn. A trace can lose any.
            steps_incomplete=self.steps_incomplete and not (went_on and self.failure),
            elapsed_ms=exchange.elapsed_ms,
            usage=exchange.usage,
            cost_usd=exchange.cost_usd,
            retrieved=None if later else self.retrieved,
            changes=None if later else self.changes,
            conversation=self.conversation[:turn],
            state=state,
        )
