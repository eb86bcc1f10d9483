"""Which Python runs the user's code, and with which variables."""

import os
import shutil
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from llmeval_tui.core.targets.child import boot
from llmeval_tui.core.targets.failures import cannot_start

_IN_A_VENV = "Scripts/python.exe" if sys.platform == "win32" else "bin/python"


@dataclass(frozen=True, slots=True)
class Interpreter:
    directory: Path
    environment: Mapping[str, str]
    python: str | None = None
    """As the suite names it: a program, or a virtual environment's folder. None for our own."""

    def command(self, control: int) -> tuple[list[str], Mapping[str, str]]:
        """What starts a host, and its variables. Raises CallError if there is no such Python."""
        script = [boot.__file__, str(control)]
        if self.python is None:
            paths = [str(Path(path).absolute()) for path in sys.path]
            return [sys.executable, *script, *paths], self.environment
        program = self._program(self.python)
        # As in an activated environment, the programs that the user's code starts are its own.
        path = os.pathsep.join([str(program.parent), self.environment.get("PATH", os.defpath)])
        return [str(program), *script], {**self.environment, "PATH": path}

    def advice_for_missing_module(self) -> str:
        if self.python is not None:
            return "Or set `python` to an interpreter that has it."
        for folder in (".venv", "venv"):
            found = self.directory / folder
            if (found / _IN_A_VENV).exists() and found.resolve() != Path(sys.prefix).resolve():
                return (
                    f"To use the environment beside the suite, add `python: {folder}/{_IN_A_VENV}`."
                )
        return "To use your project's environment, add `python:` with the path of its interpreter."

    def _program(self, name: str) -> Path:
        # Not resolved: a virtual environment's Python is a link that must keep its place.
        path = (self.directory / Path(name).expanduser()).absolute()
        if path.is_dir():
            path /= _IN_A_VENV
        if found := shutil.which(path):
            return Path(found)
        if Path(name).name == name and (
            on_path := shutil.which(name, path=self.environment.get("PATH"))
        ):
            return Path(on_path).absolute()
        raise cannot_start(
            f"There is no Python at {path}. Give `python` as a path from the suite's folder, "
            f"such as .venv/{_IN_A_VENV}, or as a program on PATH."
        )
