"""The user's own Python function as the thing under evaluation."""

from dataclasses import replace

from llmeval_tui.core.model.outcome import Category, Failure, Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.scope import within
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.providers.base import CallError, OnText
from llmeval_tui.core.targets import reports
from llmeval_tui.core.targets.agent_record import AgentRecord
from llmeval_tui.core.targets.base import Resources
from llmeval_tui.core.targets.failures import failure_of
from llmeval_tui.core.targets.user_code import LentState

_STEP_LIMITS = {
    "GraphRecursionError",
    "MaxTurnsExceeded",
    "ModelCallLimitExceededError",
    "ToolCallLimitExceededError",
    "UsageLimitExceeded",
}
"""What frameworks raise when an agent runs into its own limit: its failure, not the run's."""


class PythonAgent:
    def __init__(self, spec: Spec, resources: Resources) -> None:
        self._entry = spec.entry or ""
        self._prices = spec.prices
        environment = resources.keys.environment(spec.env) if spec.env else None
        self._code = resources.code.using(spec.python, environment)

    async def run(self, prompt: Prompt, on_text: OnText | None = None) -> Outcome:
        record = AgentRecord()
        try:
            outcome = await self._call(prompt, record)
        except Exception as error:
            outcome = Outcome(failure=failure_of(error))
        return record.added_to(outcome)

    async def _call(self, prompt: Prompt, record: AgentRecord) -> Outcome:
        state = None if prompt.state is None else LentState(prompt.state)
        async with within(prompt.scope) as scope:
            session = await scope.hold(self, lambda: self._code.session(folder=prompt.folder))
            called = await session.call(
                self._entry,
                prompt.input,
                case=reports.case_of(prompt),
                on_event=record.note,
                state=state,
            )
        report = called.value if reports.is_report(called.value) else {"output": called.value}
        if raised := called.raised:
            if raised.kind not in _STEP_LIMITS:
                raise CallError(f"{self._entry} raised {raised}")
            message = f"The agent reached its own limit without answering. {raised.summary}"
            outcome = Outcome(failure=Failure(Category.STEP_LIMIT, message))
        else:
            outcome = reports.read_report(report, self._prices)
        if state and state.taken and report.get("state") is None:  # A reported one prevails.
            outcome = replace(outcome, state=state.value)
        return replace(outcome, started_at=called.started_at, elapsed_ms=called.elapsed_ms)
