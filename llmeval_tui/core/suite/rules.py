"""Shared rules: a list of checks that is kept apart from the suite that applies it."""

import os
from pathlib import Path

from llmeval_tui.core.checks.kinds import AnyCheck
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.suite.load import load_checks
from llmeval_tui.core.suite.suite import Suite


def load_rules(path: Path, suite: Suite) -> tuple[AnyCheck, ...]:
    """The checks in a file, with the suite's judges and with paths from the suite's folder."""
    judges = [judge.id for judge in suite.settings.judges]
    checks = load_checks(path, judges or None)
    if not judges and any(check.kind == "judge" for check in checks):
        raise InputError(
            f"{path} has a judge check, but there is no judge to ask. It is taken from the "
            '"judges" of a suite: the --suite of `traces check`, or the --into of `traces curate`.'
        )
    return tuple(moved(check, path.parent, suite.directory) for check in checks)


def moved(check: AnyCheck, origin: Path, destination: Path) -> AnyCheck:
    """A check that was written in the folder `origin`, as it is written in `destination`."""
    if origin.resolve() == destination.resolve():
        return check
    if check.kind == "golden":
        return check.model_copy(update={"path": _relative(origin / check.path, destination)})
    if check.kind == "python":
        source, _, function = check.entry.rpartition(":")
        file = origin / (source if source.endswith(".py") else f"{source.replace('.', '/')}.py")
        if source.endswith(".py") or file.is_file():
            return check.model_copy(update={"entry": f"{_relative(file, destination)}:{function}"})
    return check


def _relative(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
