"""Small suites, and runs of them through the real engine."""

from pathlib import Path

from llmeval_tui.core.api.running import prepare_run
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.providers.base import Completion
from llmeval_tui.core.run.overrides import Overrides
from llmeval_tui.core.suite.load import suite_from_data

DOLLAR_A_TOKEN = {"input_per_million": 0, "output_per_million": 1_000_000}


def scripted(name, text, **fields):
    """A configuration that always gives `text`."""
    return {"id": name, "spec": {"provider": "scripted", "replies": [{"text": text}]}, **fields}


def served(name, server, **spec):
    """A configuration on the mock provider, which quotes the input."""
    spec = {"provider": "openai", "model": "mock", "base_url": server.base_url, **spec}
    return {"id": name, "spec": spec}


def hosted(name, **spec):
    """A configuration for a test to answer with a provider of its own."""
    return {"id": name, "spec": {"provider": "openai", "model": "test-model", **spec}}


def cases(count, *checks):
    """Cases `c0`, `c1`… whose inputs are `question 0`, `question 1`…"""
    checks = list(checks) or [{"kind": "contains", "text": "question"}]
    return [{"id": f"c{n}", "input": f"question {n}", "checks": checks} for n in range(count)]


def suite_of(configurations, cases, directory=None, **fields):
    data = {"id": "test", "configurations": configurations, "cases": cases, **fields}
    return suite_from_data(data, directory or Path.cwd())


async def run(suite, *, providers=None, targets=None, on_event=None, **options):
    overrides = Overrides(providers or {}, targets or {})
    return await prepare_run(suite, RunOptions(**options), overrides=overrides).go(on_event)


class Echo:
    """A provider that repeats the input, or gives what `reply` makes of it, and counts calls."""

    def __init__(self, reply=None):
        self.reply = reply or (lambda text: text)
        self.asked = []

    async def complete(self, request):
        self.asked.append(request.turns[0].content)
        reply = self.reply(self.asked[-1])
        return Completion(text=reply, usage=Usage(10, 1)) if isinstance(reply, str) else reply
