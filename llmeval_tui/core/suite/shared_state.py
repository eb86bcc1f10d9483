"""Checks that cannot see what the tools did, read from the code without running it."""

import ast
from collections.abc import Iterator, Sequence
from functools import cache
from os.path import normpath
from pathlib import Path

from llmeval_tui.core.checks.python import Python
from llmeval_tui.core.model.tool import Tool
from llmeval_tui.core.model.wording import quoted
from llmeval_tui.core.suite.problems import Problem
from llmeval_tui.core.suite.schema import SuiteSettings
from llmeval_tui.core.suite.suite import Case


def blind_checks(tools: Sequence[Tool], cases: Sequence[Case], folder: Path) -> Iterator[Problem]:
    """Either kind would pass "nothing was refunded" after a refund."""
    entries = [tool.entry for tool in tools if tool.entry]
    if not entries:
        return
    stateless = cache(lambda entry: _lacks_state(entry, folder))
    modules = {_file_of(entry, folder) for entry in entries}
    checks = [check for case in cases for check in case.checks]
    for entry in dict.fromkeys(check.entry for check in checks if isinstance(check, Python)):
        if _file_of(entry, folder) in modules and stateless(entry):
            message = (
                f"the check {quoted(entry)} shares a module with the tools but never their "
                "process, so it cannot see what they change"
            )
            fix = 'Keep that data in the case\'s "state", and give both a `state` parameter.'
            yield Problem(("tools",), message, fix)
    if any(case.state is not None for case in cases) and all(map(stateless, entries)):
        message = 'no tool has a `state` parameter, so none can change the "state"'
        yield Problem(("tools",), message, "Add it to the functions that read or change it.")


def unreachable_state(
    settings: SuiteSettings, cases: Sequence[Case], folder: Path
) -> Iterator[Problem]:
    """A check on a state that a model's tools cannot change would say nothing of that model."""
    for each in settings.configurations:
        entries = [tool.entry for tool in settings.tools_of(each) if tool.entry]
        if not entries:
            continue
        checks = (check for case in cases for check in case.checks if check.needs().state)
        if (check := next(checks, None)) and all(_lacks_state(e, folder) for e in entries):
            message = (
                f"the check {quoted(check.id)} reads the state, which {quoted(each.id)} cannot "
                "change: none of its tools has a `state` parameter"
            )
            yield Problem(("tools",), message, "Add it to the functions that read or change it.")
            return


def _file_of(entry: str, folder: Path) -> Path:
    module = entry.rpartition(":")[0].strip()
    name = module if module.endswith(".py") else f"{module.replace('.', '/')}.py"
    return Path(normpath(folder / name))


def _lacks_state(entry: str, folder: Path) -> bool:
    """False unless the file plainly defines the function without it."""
    try:
        path = _file_of(entry, folder)
        body = ast.parse(path.read_bytes()).body if path.is_file() else []
    except (OSError, SyntaxError, ValueError):
        return False
    return any(
        isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
        and node.name == entry.rpartition(":")[2].strip()
        and all(each.arg != "state" for each in (*node.args.args, *node.args.kwonlyargs))
        for node in body
    )
