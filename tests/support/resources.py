"""What a run would lend to a target."""

from llmeval_tui.core.providers.keys import Keys
from llmeval_tui.core.targets.base import Resources


def resources_in(directory, **given):
    unused = {"timeout_s": 30, "http": None, "pacer": None, "code": None}
    return Resources(directory=directory, keys=Keys(directory), **unused | given)
