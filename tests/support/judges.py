"""Judges that need no model."""

import json

from llmeval_tui.core.model.outcome import Outcome


class Replies:
    """Gives its replies in order, then the last one again, and keeps what it was asked."""

    def __init__(self, *replies):
        self.replies = replies
        self.asked = []

    async def __call__(self, prompt):
        reply = self.replies[min(len(self.asked), len(self.replies) - 1)]
        self.asked.append(prompt)
        return reply if isinstance(reply, Outcome) else Outcome(text=reply)


def scores(*values, reason="It was checked."):
    """A rubric judge's reply."""
    marks = [{"reason": reason, "score": value} for value in values]
    return json.dumps({f"criterion_{number}": mark for number, mark in enumerate(marks, start=1)})


def winner(name, reason="It is the fuller one."):
    """A pairwise judge's reply."""
    return json.dumps({"reason": reason, "winner": name})
