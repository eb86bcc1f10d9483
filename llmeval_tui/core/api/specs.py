"""What a form needs to know about a configuration before it is written. Calls nothing."""

from pathlib import Path

from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.providers.addresses import key_variables as key_variables
from llmeval_tui.core.providers.addresses import required_key
from llmeval_tui.core.providers.keys import Keys
from llmeval_tui.core.providers.settings import spec_problems
from llmeval_tui.core.suite.problems import InvalidError, Problem
from llmeval_tui.core.suite.validation import validate

__all__ = ["is_set", "required_key", "valid_spec"]


def valid_spec(data: Json) -> Spec:
    """Raises InvalidError, also where a key is written in it."""
    spec = validate(Spec, data)
    if problems := spec_problems(spec):
        raise InvalidError(*(Problem(*problem) for problem in problems))
    return spec


def is_set(variable: str, directory: Path) -> bool:
    """For a suite in `directory`, whose `.env` counts."""
    return Keys(directory).get(variable) is not None
