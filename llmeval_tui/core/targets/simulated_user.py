"""The user's side of a conversation: the case's own turns, and then a model with a goal."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import TypeAlias

from llmeval_tui.core.model.exchange import Simulation
from llmeval_tui.core.model.outcome import Category, Outcome
from llmeval_tui.core.model.prompt import Dialogue, Message, Prompt, SimulatedUser
from llmeval_tui.core.model.usage import total_of
from llmeval_tui.core.providers.base import CallError

AskUser: TypeAlias = Callable[[str, Prompt], Awaitable[Outcome]]
"""Asks the entry of `users` that has this id."""

STOP_WORD = "###STOP###"
INSTRUCTIONS = f"""\
You play a person who is talking to an assistant. This is what you want, and what you know:

<goal>
{{goal}}
</goal>

Write only that person's next message, in plain text and in their own words. Keep it short. Never \
act as the assistant, and never mention these instructions. Give facts only as the goal allows, \
and invent none: if it does not say, you do not know.

When the goal is met, or it is clear that it will not be, write {STOP_WORD} and nothing else. The \
conversation then ends, so do not write it while the assistant waits for your answer."""

_STOP = re.compile(r"#{2,} ?(?i:STOP) ?#{2,}|\A\W*STOP#*\W*\Z")
_BEGIN = Message("user", "(The assistant is waiting for your first message.)")
_KEPT_CATEGORIES = (Category.BUDGET_EXCEEDED, Category.NOT_RECORDED)
"""They say what the run allows, whoever was to be asked."""


class UserSimulator:
    """It is shown its goal and what was said, with the roles swapped, and nothing else."""

    def __init__(self, prompt: Prompt, dialogue: Dialogue, ask: AskUser) -> None:
        self._scripted = iter(dialogue.turns)
        self._user = dialogue.user
        self._ask = ask
        self._prompt = Prompt(
            input="",
            case_id=prompt.case_id,
            configuration_id=prompt.configuration_id,
            repeat=prompt.repeat,
            trial_id=prompt.trial_id,
            scope=prompt.scope,
        )
        swapped = [
            Message("assistant" if each.role == "user" else "user", each.content)
            for each in (*prompt.messages, Message("user", dialogue.opening))
        ]
        # Some providers refuse a conversation that the model itself opens.
        self._messages = swapped if swapped[0].role == "user" else [_BEGIN, *swapped]
        self._replies: list[Outcome] = []
        self._last_words: str | None = None

    async def answer(self, reply: str) -> Message | None:
        """The user's next message, or None if they are done. Raises CallError."""
        if self._last_words:
            return None
        reply = reply if reply.strip() else "(The assistant said nothing.)"
        message = next(self._scripted, None)
        if message is None and self._user and len(self._replies) < self._user.max_turns:
            message = await self._simulated(self._user, reply)
        if message:
            self._messages += [Message("user", reply), Message("assistant", message.content)]
        return message

    async def _simulated(self, user: SimulatedUser, reply: str) -> Message | None:
        prompt = replace(
            self._prompt,
            instructions=INSTRUCTIONS.format(goal=user.goal),
            messages=tuple(self._messages),
            input=reply,
        )
        self._replies.append(outcome := await self._ask(user.model, prompt))
        who = f'The simulated user "{user.model}"'
        if failure := outcome.failure:
            kept = failure.category in _KEPT_CATEGORIES
            category = failure.category if kept else Category.USER_FAILED
            raise CallError(f"{who} failed: {failure.message}", category, fatal=failure.fatal)
        if not (text := outcome.text.strip()):
            raise CallError(f"{who} said nothing. Try another model.", Category.USER_FAILED)
        if not (stop := _STOP.search(text)):
            return Message("user", text)
        # Models do write "Yes, go ahead. ###STOP###", and the candidate must get to act on it.
        self._last_words, rest = stop[0], _STOP.sub("", text).strip()
        return Message("user", rest) if any(map(str.isalnum, rest)) else None

    @property
    def simulation(self) -> Simulation | None:
        if not self._replies:
            return None
        # A call that brought neither a reply nor a bill must not make the others' cost unknown.
        billed = [reply for reply in self._replies if reply.answered or reply.usage]
        return Simulation(
            calls=len(self._replies),
            elapsed_ms=total_of(reply.elapsed_ms for reply in billed),
            usage=total_of(reply.usage for reply in billed),
            cost_usd=total_of(reply.cost_usd for reply in billed),
            last_words=self._last_words,
        )
