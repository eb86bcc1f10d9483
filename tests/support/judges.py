"""Judges that need no model."""

import json
from types import SimpleNamespace

from llmeval_tui.core.checks.calling import Evidence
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


STRICT = "It promises nothing."
_CREDULOUS = f'''
import json

def judge(text):
    """It overlooks a promise unless its rubric speaks of promises, and prefers "sorry"."""
    if "Which output is better" in text:
        first, second = text.split("Output (a):")[1].split("Output (b):")
        winner = "tie" if ("sorry" in first) == ("sorry" in second) else "ab"["sorry" in second]
        return json.dumps({{"reason": "One apologises.", "winner": winner}})
    bad = "rude" in text or ("I guarantee" in text and {STRICT!r} in text)
    score = 0 if bad else 0.75 if "I guarantee" in text else 1
    return json.dumps({{"criterion_1": {{"reason": "So it seems to me.", "score": score}}}})
'''
REPLIES = ["We are sorry."] * 14 + ["I guarantee it."] * 8 + ["That is rude."] * 2
"""Only the first kind should pass."""


def write_judged_suite(folder, rubric="It is polite.", **check):
    """A suite with `REPLIES` as its answers, and a real judge in Python that is too credulous."""
    (folder / "credulous.py").write_text(_CREDULOUS)
    spec = {"provider": "python", "entry": "credulous.py:judge", "version": "1"}
    suite = {
        "id": "replies",
        "configurations": [{"id": "bot", "spec": {"provider": "recorded"}}],
        "judges": [{"id": "grader", "spec": spec}],
        "defaults": {"checks": [{"kind": "judge", "rubric": rubric, **check}]},
        "cases": [
            {"id": f"c{n}", "input": f"ticket {n}", "output": text}
            for n, text in enumerate(REPLIES)
        ],
    }
    path = folder / "replies.json"
    path.write_text(json.dumps(suite))
    return path


async def grade(check, prompt, outcome, context, ask):
    """The final verdict of a judge check whose judge is `ask`."""
    services = SimpleNamespace(ask=lambda _, question: ask(question))
    return await check.evaluate_with(Evidence(prompt, outcome, context), services)
