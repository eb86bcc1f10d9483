"""Finding the function that `module:function` or `file.py:function` names."""

import importlib
import importlib.util
import inspect
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from llmeval_tui.core.targets.recording import describe

_OUR_FOLDER = str(Path(__file__).parent.parent)


class EntryError(Exception):
    """An entry names no function that can be called. The message has the fix."""

    def __init__(self, message: str, cause: BaseException | None = None) -> None:
        super().__init__(message)
        self.frames = frames_of(cause) if cause else ""
        self.missing_module = isinstance(cause, ModuleNotFoundError)


class Entries:
    """The user's modules, each imported once."""

    def __init__(self, directory: Path) -> None:
        self._directory = directory
        self._modules: dict[str, ModuleType] = {}
        self._graded: str | None = None
        sys.path.insert(0, str(directory))

    def import_first_from(self, folder: str) -> None:
        """What a check imports is the trial's work, and not a namesake beside the suite."""
        if self._graded is None:
            self._graded = folder
            sys.path.insert(0, folder)

    def module(self, name: str) -> ModuleType:
        if name not in self._modules:
            try:
                self._modules[name] = self._import(name)
            except EntryError:
                raise
            except BaseException as error:
                message = f"{name} cannot be imported: {describe(error)}. {self._fix(error)}"
                raise EntryError(message, error) from None
        return self._modules[name]

    def function(self, module: str, name: str) -> Callable[..., Any]:
        found: Any = self.module(module)
        for part in name.split("."):
            if not hasattr(found, part):
                own = [key for key, value in vars(found).items() if _is_own(value, found)]
                has = f"Its functions: {', '.join(own)}." if own else "Define it there."
                raise EntryError(f'{module} has no "{name}". {has}')
            found = getattr(found, part)
        if not callable(found):
            raise EntryError(f'"{name}" in {module} cannot be called. Name a function.')
        function: Callable[..., Any] = found
        return function

    def _import(self, name: str) -> ModuleType:
        if name.endswith(".py"):
            return self._import_file(name)
        if self._graded and (self._directory / f"{name}.py").is_file():  # Not the trial's copy.
            return self._import_file(f"{name}.py")
        return importlib.import_module(name)

    def _import_file(self, name: str) -> ModuleType:
        path = (self._directory / name).resolve()
        if not path.is_file():
            raise EntryError(f"There is no file {path}. Give its path from the suite's folder.")
        # Under its plain name it is the module, and the state, that its neighbours import.
        module_name = path.stem
        while taken := sys.modules.get(module_name):
            if Path(getattr(taken, "__file__", None) or "").resolve() == path:
                return taken
            module_name += "_"
        spec = importlib.util.spec_from_file_location(module_name, path)
        assert spec and spec.loader
        sys.path.insert(1 if self._graded else 0, str(path.parent))
        module = sys.modules[module_name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        return module

    def _fix(self, error: BaseException) -> str:
        if isinstance(error, ModuleNotFoundError):
            return f"Put that module in {self._directory}, or install it for {sys.executable}."
        if isinstance(error, SystemExit | EOFError):
            return 'Move what it does as a script under `if __name__ == "__main__":`.'
        if isinstance(error, ImportError) and "relative import" in str(error):
            return "Name it as package.module:function."
        return "Fix that, then run again."


def _is_own(value: object, module: ModuleType) -> bool:
    return inspect.isfunction(value) and value.__module__ == getattr(module, "__name__", None)


def takes_state(function: Callable[..., Any]) -> bool:
    try:
        parameter = inspect.signature(function).parameters.get("state")
    except (TypeError, ValueError):
        return False
    by_name = inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY
    return parameter is not None and parameter.kind in by_name


def with_case(
    function: Callable[..., Any], first: Any, keywords: dict[str, Any], case: Any
) -> tuple[list[Any], dict[str, Any]]:
    """Arguments for `function(first, **keywords)`, with the case if it has a place for one."""
    try:
        parameters = list(inspect.signature(function).parameters.values())[1:]
    except (TypeError, ValueError):
        return [first], keywords
    if any(p.name == "case" and p.kind is not p.POSITIONAL_ONLY for p in parameters):
        return [first], {"case": case} | keywords
    # A second parameter such as `model="small"` is a setting, and keeps its default.
    if any(
        p.kind <= p.POSITIONAL_OR_KEYWORD and (p.default is p.empty or p.default is None)
        for p in parameters[:1]
        if p.name not in keywords
    ):
        return [first, case], keywords
    return [first], keywords


def frames_of(error: BaseException) -> str:
    """The last frames of a traceback, without ours and the import system's."""
    frames = [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not frame.filename.startswith((_OUR_FOLDER, "<frozen "))
        and Path(frame.filename).parent.name not in ("asyncio", "importlib")
    ]
    return "".join(traceback.format_list(frames[-5:])).rstrip()
