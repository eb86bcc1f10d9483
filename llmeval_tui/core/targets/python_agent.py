"""The user's own Python function as the thing under evaluation."""

from collections import Counter
from dataclasses import replace

from llmeval_tui.core.model.limits import MAX_STEPS
from llmeval_tui.core.model.outcome import Category, Failure, Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.step import Step
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.providers.base import CallError, OnText
from llmeval_tui.core.targets import reports
from llmeval_tui.core.targets.base import Resources
from llmeval_tui.core.targets.failures import failure_of

_TWO_ACCOUNTS = Failure(
    Category.RUN_FAILED,
    "The agent recorded tool calls with `step` that the steps it returned leave out. "
    "Report steps in one way only.",
)


class PythonAgent:
    def __init__(self, spec: Spec, resources: Resources) -> None:
        self._entry = spec.entry or ""
        self._prices = spec.prices
        self._code = resources.code

    async def run(self, prompt: Prompt, on_text: OnText | None = None) -> Outcome:
        recording = _Recording()
        try:
            outcome = await self._call(prompt, recording)
        except Exception as error:
            outcome = Outcome(failure=failure_of(error))
        return recording.added_to(outcome)

    async def _call(self, prompt: Prompt, recording: "_Recording") -> Outcome:
        async with self._code.session() as session:
            called = await session.call(
                self._entry, prompt.input, case=reports.case_of(prompt), on_step=recording.note
            )
        if called.raised:
            raise CallError(f"{self._entry} raised {called.raised}")
        report = called.value if reports.is_report(called.value) else {"output": called.value}
        outcome = reports.read_report(report, self._prices)
        return replace(outcome, started_at=called.started_at, elapsed_ms=called.elapsed_ms)


class _Recording:
    """The steps that `step` announces while the agent runs, in the order of their starts."""

    def __init__(self) -> None:
        self._steps: dict[str, Step] = {}

    def note(self, step_id: str, fields: Json) -> None:
        if step_id in self._steps:
            number = list(self._steps).index(step_id) + 1
        elif (number := len(self._steps) + 1) > MAX_STEPS:
            raise CallError(reports.TOO_MANY_STEPS.message, reports.TOO_MANY_STEPS.category)
        self._steps[step_id] = reports.read_step(fields, number)

    def added_to(self, outcome: Outcome) -> Outcome:
        steps = tuple(self._steps.values())
        if not steps or (outcome.steps and _calls(steps) <= _calls(outcome.steps)):
            return outcome
        failure = outcome.failure or (_TWO_ACCOUNTS if outcome.steps else None)
        unfinished = any(step.elapsed_ms is None for step in steps)
        return replace(
            outcome, steps=steps, failure=failure, steps_incomplete=bool(failure or unfinished)
        )


def _calls(steps: tuple[Step, ...]) -> Counter[str]:
    return Counter(step.tool for step in steps if step.tool)
