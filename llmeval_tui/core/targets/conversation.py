"""A conversation with any target: it is asked once for each of the user's turns."""

import json
from collections.abc import Sequence
from dataclasses import replace

from llmeval_tui.core.model.exchange import Exchange
from llmeval_tui.core.model.limits import MAX_NESTING, MAX_STEPS, too_deep
from llmeval_tui.core.model.outcome import Failure, Outcome
from llmeval_tui.core.model.prompt import Dialogue, Message, Prompt
from llmeval_tui.core.model.scope import TrialScope
from llmeval_tui.core.model.state import State, StateChange, changes
from llmeval_tui.core.model.step import Step
from llmeval_tui.core.model.usage import total_of
from llmeval_tui.core.providers.base import CallError, OnText
from llmeval_tui.core.targets.base import Target
from llmeval_tui.core.targets.failures import failure_of, within_limit
from llmeval_tui.core.targets.reports import TOO_MANY_STEPS, ended_by
from llmeval_tui.core.targets.simulated_user import AskUser, UserSimulator


class Conversing:
    """Each turn's prompt has the messages and the state so far, and the trial's `scope`."""

    def __init__(self, target: Target, ask_user: AskUser, *, watched: bool) -> None:
        """A `watched` target's steps are recorded as it takes them, so a turn may have none."""
        self._target = target
        self._ask_user = ask_user
        self._watched = watched

    async def run(self, prompt: Prompt, on_text: OnText | None = None) -> Outcome:
        if prompt.dialogue:
            async with TrialScope() as scope:
                return await self._converse(replace(prompt, scope=scope), prompt.dialogue, on_text)
        outcome = await self._target.run(prompt, on_text)
        return _with_changes(prompt.state, outcome)

    async def _converse(self, first: Prompt, dialogue: Dialogue, on_text: OnText | None) -> Outcome:
        user = UserSimulator(first, dialogue, self._ask_user)
        prompt, said = replace(first, dialogue=None), dialogue.opening
        turns: list[tuple[str, Outcome]] = []
        failure = None
        while True:
            outcome = await self._turn(prompt, said, on_text)
            turns.append((said, outcome))
            if sum(len(each.steps or ()) for _, each in turns) > MAX_STEPS:
                failure = TOO_MANY_STEPS
            if outcome.failure or failure:
                break
            try:
                message = await user.answer(outcome.text)
            except Exception as error:
                message, failure = None, failure_of(error)
            if message is None:
                break
            said = message.content
            prompt = replace(
                prompt,
                messages=(*prompt.conversation, Message("assistant", outcome.text)),
                input=said,
                attachments=message.attachments,
                state=prompt.state if outcome.state is None else outcome.state,
            )
        whole = _joined(first, turns, failure, watched=self._watched)
        return replace(whole, simulation=user.simulation)

    async def _turn(self, prompt: Prompt, said: str, on_text: OnText | None) -> Outcome:
        if on_text is None:
            return _with_changes(prompt.state, await self._target.run(prompt))
        streamed = False

        def stream(piece: str) -> None:
            nonlocal streamed
            streamed = True
            on_text(piece)

        on_text(f"user: {said}\nassistant: ")
        outcome = await self._target.run(prompt, stream)
        on_text(("" if streamed else outcome.text) + "\n\n")
        return _with_changes(prompt.state, outcome)


def _with_changes(before: State | None, outcome: Outcome) -> Outcome:
    if outcome.state is None:
        return outcome
    if before is None:
        return replace(outcome, state=None)
    try:
        after = _storable(outcome.state)
    except CallError as error:
        return ended_by(outcome.failure or error.failure, replace(outcome, state=None))
    return replace(outcome, state=after, state_changes=tuple(changes(before, after)))


def _storable(state: State) -> State:
    """A copy, since a program's own target could go on changing the original."""
    if too_deep(state):
        raise CallError(f"The state is nested past the limit of {MAX_NESTING}.")
    try:
        text = json.dumps(state, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except ValueError:
        raise CallError("The state holds NaN or Infinity, which JSON does not have.") from None
    copy: State = json.loads(within_limit(text, "The state"))
    return copy


def _joined(
    prompt: Prompt, turns: Sequence[tuple[str, Outcome]], failure: Failure | None, *, watched: bool
) -> Outcome:
    """The turns as one outcome, whose answer is the last reply."""
    outcomes = [outcome for _, outcome in turns]
    first, last = outcomes[0], outcomes[-1]
    steps: list[Step] = []
    exchanges: list[Exchange] = []
    calls = 0
    for said, outcome in turns:
        exchanges.append(
            Exchange(
                user=said,
                reply=outcome.text if outcome.complete else None,
                first_step=min(len(steps), MAX_STEPS),
                continues=not exchanges and any(m.role == "assistant" for m in prompt.messages),
                elapsed_ms=outcome.elapsed_ms,
                usage=outcome.usage,
                cost_usd=outcome.cost_usd,
                state_changes=outcome.state_changes,
            )
        )
        own = outcome.steps or ()
        steps += [s if s.turn is None else replace(s, turn=s.turn + calls) for s in own]
        calls += max([len(outcome.calls), *(s.turn + 1 for s in own if s.turn is not None)])
    unseen = [outcome for outcome in outcomes if outcome.steps is None]
    has_steps = len(unseen) < len(outcomes)
    has_gap = any(outcome.steps_incomplete for outcome in outcomes) or len(steps) > MAX_STEPS
    has_gap |= any(outcome.failure or not watched for outcome in unseen)
    state = last.state if all(outcome.state is not None for outcome in outcomes) else None
    made: tuple[StateChange, ...] = () if state is None else tuple(changes(prompt.state, state))
    return replace(
        last,
        failure=last.failure or failure,
        conversation=tuple(exchanges),
        steps=tuple(steps[:MAX_STEPS]) if has_steps else None,
        steps_incomplete=has_steps and has_gap,
        offered_tools=tuple(dict.fromkeys(name for o in outcomes for name in o.offered_tools)),
        calls=tuple(call for outcome in outcomes for call in outcome.calls),
        reasoning="\n\n".join(filter(None, (each.reasoning for each in outcomes))) or None,
        usage=total_of(outcome.usage for outcome in outcomes),
        cost_usd=total_of(outcome.cost_usd for outcome in outcomes),
        started_at=first.started_at,
        elapsed_ms=total_of(outcome.elapsed_ms for outcome in outcomes),
        first_token_ms=first.first_token_ms,
        attempts=first.attempts + sum(max(each.attempts - 1, 0) for each in outcomes[1:]),
        unknown_keys=tuple(dict.fromkeys(key for each in outcomes for key in each.unknown_keys)),
        state=state,
        state_changes=made,
    )
