"""The one request of a conversation that its case asks."""

from collections.abc import Sequence
from dataclasses import replace

from llmeval_tui.core.curate.signals import Signal, step_at_fault
from llmeval_tui.core.model.prompt import Message, Prompt
from llmeval_tui.core.store.records import Answer


def request_at_fault(opening: Prompt, answer: Answer, signals: Sequence[Signal]) -> Prompt:
    """The request before the weightiest fault, with the text of the turns that led to it.

    Where no fault has a step, it is the opening request.
    """
    fault = step_at_fault(signals)
    steps = answer.outcome.steps or ()
    # Replies that came before the opening request are already among its messages.
    prompt, done = opening, sum(message.role == "assistant" for message in opening.messages)
    for before, text in answer.follow_ups:
        if fault is None or before >= fault:
            break
        replies = [step.result for step in steps[done:before] if not step.tool and step.result]
        said = [Message("user", prompt.input), *(Message("assistant", each) for each in replies)]
        prompt, done = replace(prompt, messages=(*prompt.messages, *said), input=text), before
    return prompt
