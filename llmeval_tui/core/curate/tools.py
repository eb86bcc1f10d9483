"""The tools that a suite's models need, to be able to repeat what a traced agent did."""

from collections.abc import Sequence

from llmeval_tui.core.checks.kinds import AnyCheck
from llmeval_tui.core.model.spec import MODEL_PROVIDERS
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.trial import Trial
from llmeval_tui.core.suite.suite import Suite

_TYPES = {bool: "boolean", int: "number", float: "number", str: "string", dict: "object"}


def lacking_tools(
    suite: Suite, trial: Trial, offered: Sequence[Json], rules: Sequence[AnyCheck]
) -> list[Json]:
    """A model that is offered no tool breaks no rule on it, so its case would always pass.

    A suite with tools of its own gets only those that were called. Agents bring theirs, and
    a server may have any.
    """
    models = (each for each in suite.configurations if each.spec.provider in MODEL_PROVIDERS)
    if all(each.tools is not None for each in models) or any(t.mcp for t in suite.settings.tools):
        return []
    own = {tool.name for tool in suite.settings.tools}
    listed = {tool["name"]: tool for tool in offered}
    names = [step.tool for step in trial.outcome.steps or () if step.tool]
    if not own:
        broken = {check.id for check in trial.checks if check.verdict.status == "failed"}
        names += listed or (name for r in rules if r.id in broken for name in r.needs().tools)
    return [
        {
            key: value
            for key, value in (listed.get(name) or _as_called(name, trial)).items()
            if value
        }
        for name in dict.fromkeys(names)
        if name not in own
    ]


def _as_called(name: str, trial: Trial) -> Json:
    """For a tool whose definition the trace does not hold."""
    calls = (step.args for step in trial.outcome.steps or () if step.tool == name)
    properties: Json = {
        key: {"type": _TYPES[type(value)]} if type(value) in _TYPES else {}
        for args in calls
        if isinstance(args, dict)
        for key, value in args.items()
    }
    return {"name": name, "parameters": properties and {"type": "object", "properties": properties}}
