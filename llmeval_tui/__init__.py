"""Find out which model, prompt or agent version to ship, and how sure you can be.

`__all__` is the whole public Python API. Its names are imported on first use, so that the command
starts quickly and an agent that imports `step` does not load the engine.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from llmeval_tui.core.analysis.report import Report
    from llmeval_tui.core.api.public import (
        Run,
        check_kinds,
        check_output,
        default_suite,
        evaluate,
        evaluate_async,
        load_suite,
        open_run,
        resume,
        run_fixtures,
        validate_checks,
        validate_suite,
    )
    from llmeval_tui.core.model.errors import (
        Diagnostic,
        InputError,
        LlmevalError,
        StoreError,
        SuiteError,
    )
    from llmeval_tui.core.model.options import RunOptions
    from llmeval_tui.core.model.outcome import Outcome
    from llmeval_tui.core.model.prompt import Prompt
    from llmeval_tui.core.model.step import Step
    from llmeval_tui.core.model.trial import Trial
    from llmeval_tui.core.model.usage import Usage
    from llmeval_tui.core.model.verdict import CheckResult
    from llmeval_tui.core.providers.base import CallError, Completion, Provider, Request, ToolCall
    from llmeval_tui.core.suite.suite import Suite
    from llmeval_tui.core.targets.recording import step

__all__ = [
    "CallError",
    "CheckResult",
    "Completion",
    "Diagnostic",
    "InputError",
    "LlmevalError",
    "Outcome",
    "Prompt",
    "Provider",
    "Report",
    "Request",
    "Run",
    "RunOptions",
    "Step",
    "StoreError",
    "Suite",
    "SuiteError",
    "ToolCall",
    "Trial",
    "Usage",
    "check_kinds",
    "check_output",
    "default_suite",
    "evaluate",
    "evaluate_async",
    "load_suite",
    "open_run",
    "resume",
    "run_fixtures",
    "step",
    "validate_checks",
    "validate_suite",
]

# Lightest first. Between them they define or import every name above.
_HOMES = (
    "targets.recording",
    "model.errors",
    "model.trial",
    "model.step",
    "providers.base",
    "model.prompt",
    "api.public",
)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> object:
    if name in __all__:
        for home in _HOMES:
            if found := getattr(import_module(f"llmeval_tui.core.{home}"), name, None):
                return found
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
