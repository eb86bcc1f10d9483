"""What a Python agent is seen to do, by `step` and by its framework's hook, as one account."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from llmeval_tui.core.model.limits import MAX_STEPS
from llmeval_tui.core.model.outcome import Category, Failure, Outcome
from llmeval_tui.core.model.step import UNNAMED_AGENT, ModelCall, Step
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.usage import Usage, total_of
from llmeval_tui.core.providers.base import CallError
from llmeval_tui.core.providers.prices import listed_cost_usd
from llmeval_tui.core.targets import reports

_TWO_ACCOUNTS = Failure(
    Category.RUN_FAILED,
    "The agent recorded tool calls with `step` that the steps it returned leave out. "
    "Report steps in one way only.",
)


class AgentRecord:
    """Events are sent as things start and again as they end, so the record survives a crash."""

    def __init__(self) -> None:
        self._steps: dict[str, Step] = {}
        """In the order of their starts."""
        self._own: dict[str, None] = {}
        """The ids of those from `step`. The others are from a hook."""
        self._calls: dict[str, ModelCall] = {}
        self._providers: dict[str, str | None] = {}
        self._offered: dict[str, None] = {}
        self._has_gap = False

    def note(self, event: dict[str, Json]) -> None:
        key, fields = event["id"], event["fields"]
        match event["event"]:
            case "step":
                self._note_step(key, fields)
                self._own[key] = None
            case "seen_step":
                self._note_step(key, fields | {"agent": fields["agent"] or UNNAMED_AGENT})
            case "no_step":
                self._steps.pop(key, None)
            case "model_call":
                self._calls[key], self._providers[key] = _model_call(fields), fields["provider"]
            case "offered":
                self._offered |= dict.fromkeys(fields["tools"])
            case "gap":
                self._has_gap = True

    def added_to(self, outcome: Outcome) -> Outcome:
        """What the agent itself reported stands, and the record fills in the rest."""
        outcome = replace(self._with_usage(outcome), offered_tools=tuple(self._offered))
        own = [self._steps[key] for key in self._own]
        if outcome.steps:
            if not _calls(own) <= _calls(outcome.steps):
                failure = outcome.failure or _TWO_ACCOUNTS
                return replace(outcome, steps=tuple(own), failure=failure, steps_incomplete=True)
            # Its own turns may be counted in another way than ours.
            numbered = any(step.turn is not None for step in outcome.steps)
            return replace(outcome, calls=()) if numbered else outcome
        # Hooks that saw no model call are not where the agent's decisions are made.
        if not own and not self._calls:
            # In a conversation, a turn without steps otherwise counts as having taken none.
            hidden = self._has_gap and outcome.steps is None
            return replace(outcome, steps_incomplete=True) if hidden else outcome
        steps = self._merged() if self._calls else own
        unfinished = any(s.started_at is not None and s.elapsed_ms is None for s in steps)
        incomplete = outcome.failure or unfinished or (self._has_gap and self._calls)
        return replace(outcome, steps=tuple(steps), steps_incomplete=bool(incomplete))

    def _note_step(self, key: str, fields: Json) -> None:
        if key in self._steps:
            number = list(self._steps).index(key) + 1
        elif (number := len(self._steps) + 1) > MAX_STEPS:
            raise CallError(reports.TOO_MANY_STEPS.message, reports.TOO_MANY_STEPS.category)
        call_id = fields.pop("call_id", None)
        self._steps[key] = replace(reports.read_step(fields, number), call_id=call_id)

    def _merged(self) -> list[Step]:
        """A step that both `step` and a hook saw is the agent's own, in the hook's place."""
        steps = dict(self._steps)
        seen = [key for key in steps if key not in self._own]
        for key in self._own:
            own = steps[key] = replace(steps[key], turn=None)  # It did not count as the hook did.
            twins = (each for each in seen if _is_same(own, steps[each]))
            if twin := min(twins, key=lambda each: steps[each].args != own.args, default=None):
                seen.remove(twin)
                steps[twin] = _joined(steps.pop(key), steps[twin])
        return list(steps.values())

    def _with_usage(self, outcome: Outcome) -> Outcome:
        if not self._calls:
            return outcome
        outcome = replace(outcome, calls=tuple(self._calls.values()))
        if outcome.usage is not None or self._has_gap:
            return outcome
        # As in the tool loop, a trial that failed has the tokens of the replies that it got.
        billed = {
            key: call
            for key, call in self._calls.items()
            if call.usage or not (call.error or (outcome.failure and call.elapsed_ms is None))
        }
        usage = total_of(call.usage for call in billed.values())
        if usage is None or outcome.cost_usd is not None:
            return replace(outcome, usage=usage)
        costs = (
            listed_cost_usd(self._providers[key], call.model, call.usage)
            for key, call in billed.items()
        )
        return replace(outcome, usage=usage, cost_usd=total_of(costs))


def _model_call(fields: dict[str, Json]) -> ModelCall:
    usage = reports.read_usage(fields["usage"]) if reports.is_usage(fields["usage"]) else None
    return ModelCall(
        model=fields["model"],
        started_at=fields["started_at"],
        elapsed_ms=fields["elapsed_ms"],
        # Frameworks put zeros where a server counted nothing.
        usage=None if usage == Usage() else usage,
        error=fields["error"],
    )


def _is_same(own: Step, seen: Step) -> bool:
    return own.tool == seen.tool and (own.args in (None, seen.args) or _overlap(own, seen))


def _overlap(one: Step, other: Step) -> bool:
    if one.started_at is None or other.started_at is None:
        return True
    first = one if one.started_at < other.started_at else other
    apart_ms = abs(one.started_at - other.started_at) * 1000
    return first.elapsed_ms is None or apart_ms <= first.elapsed_ms


def _joined(own: Step, seen: Step) -> Step:
    return replace(
        own,
        args=seen.args if own.args is None else own.args,
        result=seen.result if own.result is None else own.result,
        error=own.error or seen.error,
        turn=seen.turn,
        call_id=seen.call_id,
        agent=own.agent or seen.agent,
    )


def _calls(steps: Iterable[Step]) -> Counter[str]:
    return Counter(step.tool for step in steps if step.tool)
