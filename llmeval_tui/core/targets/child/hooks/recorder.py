"""What every hook tells of the agent, turned into steps and sent to the engine as it happens."""

import functools
import json
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, ParamSpec

from llmeval_tui.core.targets.recording import describe

Send = Callable[[str, str, dict[str, Any]], None]
"""Takes an event's kind, the id of what it describes, and all that is known of that so far."""

P = ParamSpec("P")


@dataclass(eq=False)
class SeenStep:
    tool: str | None = None
    args: Any = None
    call_id: str | None = None
    result: Any = None
    error: str | None = None
    started_at: float | None = None
    elapsed_ms: float | None = None
    turn: int | None = None
    agent: str | None = None
    not_run: bool = False


@dataclass(eq=False)
class SeenCall:
    """A call of a model."""

    turn: int
    agent: str | None
    inner: bool
    """It serves a tool or a guardrail, so its reply is no step of the agent's."""
    started_at: float = field(default_factory=time.time)
    elapsed_ms: float | None = None
    model: str | None = None
    provider: str | None = None
    usage: dict[str, Any] | None = None
    """As `usage` in an agent's report."""
    error: str | None = None


class Recorder:
    """Frameworks call it from several threads."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self.start(lambda *_: None)

    def start(self, send: Send) -> None:
        """Begin the record of one call of the agent."""
        self._send = send
        self._turns = 0
        self._numbers: dict[SeenStep, int] = {}
        self._waiting: list[SeenStep] = []

    def missed_something(self) -> None:
        """The record has a gap, so that it cannot show that a call was never made."""
        self._send("gap", "", {})

    def offered(self, tools: Iterable[str]) -> None:
        """Tools that a model may call, by which a rule's misspelt one is told."""
        self._send("offered", "", {"tools": list(tools)})

    def model_started(self, agent: str | None, *, inner: bool) -> SeenCall:
        with self._lock:
            call = SeenCall(self._turns, agent, inner)
            self._turns += 1
            self._send_call(call)
            return call

    def model_failed(self, call: SeenCall, error: BaseException | str) -> None:
        # One that was cancelled stays unfinished: it may be billed, for tokens that nobody saw.
        if isinstance(error, Exception | str):
            call.error = error if isinstance(error, str) else describe(error)
            call.elapsed_ms = _ms_since(call.started_at)
            self._send_call(call)

    def model_ended(
        self, call: SeenCall, asked: Sequence[SeenStep], text: Any, hosted: Sequence[SeenStep] = ()
    ) -> None:
        """`asked` are the tool calls left to the agent, and `hosted` those the provider ran."""
        with self._lock:
            call.elapsed_ms = _ms_since(call.started_at)
            self._send_call(call)
            for step in asked:
                step.not_run = True
            self._waiting += asked
            steps = [*hosted, *asked]
            if not asked and not call.inner:
                timing: Any = {"started_at": call.started_at, "elapsed_ms": call.elapsed_ms}
                steps.append(SeenStep(result=text or None, **timing))
            for step in steps:
                step.turn, step.agent = call.turn, call.agent
                self._send_step(step)

    def tool_started(
        self, tool: str, args: Any, call_id: str | None, agent: str | None
    ) -> SeenStep:
        """The step that a model asked for, or a new one where the agent's code made the call."""
        with self._lock:
            step = self._take(tool, args, call_id) or SeenStep(tool, None, call_id)
            step.agent = step.agent or agent
            step.args = step.args if args is None else args
            step.not_run, step.started_at = False, time.time()
            self._send_step(step)
            return step

    def tool_ended(self, step: SeenStep, result: Any = None, error: str | None = None) -> None:
        step.result, step.error = result, error
        step.elapsed_ms = _ms_since(step.started_at or time.time())
        self._send_step(step)

    def tool_held(self, step: SeenStep, told: Any = None) -> None:
        """It waits for approval or was blocked. `told` is what the model hears instead."""
        with self._lock:
            step.not_run, step.started_at, step.result = True, None, told
            if told is None:
                self._waiting.append(step)
            self._send_step(step)

    def tool_answered(
        self, call_id: str | None, result: Any, error: str | None = None, *, ran: bool = True
    ) -> None:
        """Settle a call that no hook saw run, from the answer that the model is given."""
        with self._lock:
            if call_id and (step := self._take(None, None, call_id)):
                step.result, step.error, step.not_run = result, error, not ran
                self._send_step(step)

    def waiting(self, call_id: str | None) -> SeenStep | None:
        """The call of this id, if it has been asked for and has neither run nor been answered."""
        with self._lock:
            return next((step for step in self._waiting if step.call_id == call_id), None)

    def was_the_reply(self, call_id: str | None, *, inner: bool) -> None:
        """What looked like a tool call carried the structured answer."""
        with self._lock:
            if call_id and (step := self._take(None, None, call_id)):
                step.tool, step.args, step.result, step.not_run = None, None, step.args, False
                if inner:
                    self._send("no_step", str(self._numbers[step]), {})
                else:
                    self._send_step(step)

    def was_a_call(self, call: SeenCall, step: SeenStep) -> None:
        """What looked like the structured answer is the call of a function."""
        with self._lock:
            for reply, number in self._numbers.items():
                if reply.turn == call.turn and reply.tool is None:
                    self._send("no_step", str(number), {})
            step.turn, step.agent = call.turn, call.agent
            self._waiting.append(step)

    def _take(self, tool: str | None, args: Any, call_id: str | None) -> SeenStep | None:
        fitting = [
            step
            for step in self._waiting
            if tool in (None, step.tool) and call_id in (None, step.call_id)
        ]
        step = min(fitting, key=lambda step: _parsed(step.args) != _parsed(args), default=None)
        if step:
            self._waiting.remove(step)
        return step

    def _send_step(self, step: SeenStep) -> None:
        with self._lock:
            number = self._numbers.setdefault(step, len(self._numbers))
            self._send("seen_step", str(number), vars(step))

    def _send_call(self, call: SeenCall) -> None:
        self._send("model_call", str(call.turn), vars(call))


recorder = Recorder()


def harmless(function: Callable[P, object]) -> Callable[P, None]:
    """A hook that does not fit the framework's version leaves a gap, and never fails the agent."""

    @functools.wraps(function)
    def guarded(*args: P.args, **keywords: P.kwargs) -> None:
        try:
            function(*args, **keywords)
        except Exception:
            recorder.missed_something()

    return guarded


def _ms_since(started_at: float) -> float:
    return max(time.time() - started_at, 0) * 1000


def _parsed(args: Any) -> Any:
    try:
        return json.loads(args)
    except (TypeError, ValueError):
        return args
