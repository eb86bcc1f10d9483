"""A conversation as the lines of a chat, with calls, violations and each turn's checks in place."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from llmeval_tui.core.checks.state import described
from llmeval_tui.core.model.state import StateChange
from llmeval_tui.core.model.step import Step
from llmeval_tui.core.model.strict import Json, text_or_json
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.model.trial import Trial

_CHANGES_SHOWN = 50
_WITHHELD = "(not recorded)"


class ChatLine(NamedTuple):
    kind: Literal["user", "call", "result", "violation", "change", "assistant", "check", "note"]
    text: str
    """Whole and untrusted."""
    status: str = ""
    """A check's."""


def is_chat(trial: Trial) -> bool:
    """Whether there was more to it than one question and its answer, and the record has words."""
    turns = trial.outcome.conversation
    talked = len(turns) > 1 or trial.outcome.simulation is not None
    return talked and any(turn.user or turn.reply for turn in turns)


def chat(trial: Trial) -> list[list[ChatLine]]:
    """The lines of each turn."""
    outcome = trial.outcome
    steps, turns = outcome.steps or (), []
    broken: defaultdict[int | None, list[ChatLine]] = defaultdict(list)
    for check in trial.checks:
        for found in check.verdict.violations:
            broken[found.step].append(ChatLine("violation", f"{check.id}: {found.message}"))
    ends = [*(exchange.first_step for exchange in outcome.conversation[1:]), len(steps)]
    for turn, (exchange, end) in enumerate(zip(outcome.conversation, ends, strict=False), 1):
        lines = [ChatLine("user", _WITHHELD if exchange.user is None else exchange.user)]
        first = exchange.first_step
        for number, step in enumerate(steps[first:end], first + 1):
            lines += [*_call(number, step), *broken[number]]
        lines += [ChatLine("change", line) for line in change_lines(exchange.state_changes)]
        if exchange.reply is not None:
            lines.append(ChatLine("assistant", exchange.reply or "(empty)"))
        elif outcome.failure and turn == len(ends):
            lines.append(ChatLine("note", "No complete reply came."))
        else:
            lines.append(ChatLine("assistant", _WITHHELD))
        for check in trial.checks:
            if check.turn == turn:
                text = ": ".join(filter(None, (check.id, check.verdict.reason)))
                lines.append(ChatLine("check", text, check.verdict.status))
        turns.append(lines)
    if turns:
        turns[-1] += _ending(trial)
    return turns


def change_lines(changes: tuple[StateChange, ...]) -> list[str]:
    lines = [f"{change.pointer}: {described(change)}" for change in changes[:_CHANGES_SHOWN]]
    more = len(changes) - len(lines)
    return [*lines, f"and {counted(more, 'more change')}"] if more else lines


def _call(number: int, step: Step) -> Iterator[ChatLine]:
    if step.tool is None:
        return
    yield ChatLine("call", f"{number}. {step.tool}({_spelt(step.args)})")
    if step.not_run:
        yield ChatLine("result", "not run")
    elif step.error is not None:
        yield ChatLine("result", f"error: {step.error}")
    elif step.result is not None:
        yield ChatLine("result", _spelt(step.result) or "(empty)")


def _ending(trial: Trial) -> Iterator[ChatLine]:
    outcome = trial.outcome
    if outcome.steps_incomplete:
        yield ChatLine("note", "Steps may be missing from this record.")
    if not outcome.simulation or outcome.failure:
        return
    if words := outcome.simulation.last_words:
        yield ChatLine("note", f"The simulated user ended it: {words}")
    else:
        yield ChatLine("note", "The simulated user had not finished, and reached max_turns.")


def _spelt(value: Json) -> str:
    return "" if value is None else text_or_json(value)
