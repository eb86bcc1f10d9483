"""Shared rules: a list of checks that is kept apart from the suite that applies it."""

from pathlib import Path

from llmeval_tui.core.checks.base import Check
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.suite.load import load_checks
from llmeval_tui.core.suite.suite import Suite


def load_rules(path: Path, suite: Suite) -> tuple[Check, ...]:
    """The checks in a file, with the suite's judges and with paths from the suite's folder."""
    judges = [judge.id for judge in suite.settings.judges]
    checks = load_checks(path, judges or None, [each.id for each in suite.settings.embedders])
    if not judges and any("judge" in check.needs().models for check in checks):
        raise InputError(
            f"{path} has a judge check, but there is no judge to ask. It is taken from the "
            '"judges" of a suite: the --suite of `traces check`, or the --into of `traces curate`.'
        )
    return tuple(moved(check, path.parent, suite.directory) for check in checks)


def moved(check: Check, origin: Path, destination: Path) -> Check:
    """A check that was written in the folder `origin`, as it is written in `destination`."""
    return check if origin.resolve() == destination.resolve() else check.moved(origin, destination)
