"""Installing the hook of each framework that the agent imports, whenever it does."""

import importlib
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType

from llmeval_tui.core.targets.child.hooks.recorder import Send, recorder

# A framework's package, a name that tells it from the user's own of that name, and our hook.
_FRAMEWORKS = {
    "agents": ("TracingProcessor", "openai_agents"),
    "langchain_core": ("__version__", "langchain"),
    "pydantic_ai": ("Agent", "pydantic_ai"),
}
# What a package puts off importing until its first model call, which is in every trial.
_IMPORTED_ON_FIRST_USE = {
    "anthropic": ("anthropic.resources.messages", "anthropic.resources.beta.messages"),
    "anyio": ("anyio._backends._asyncio",),
    "genai_prices": ("genai_prices.data",),
    "httpx": ("httpcore",),
    "httpx2": ("httpcore2",),
    "openai": ("openai.resources.chat.chat", "openai.resources.responses.responses"),
}

_installed: dict[str, bool] = {}


def import_ahead() -> None:
    """Import what the hooks and a first model call would, so that it is no trial's latency."""
    loaded = _IMPORTED_ON_FIRST_USE.keys() & sys.modules.keys()
    later = [name for package in loaded for name in _IMPORTED_ON_FIRST_USE[package]]
    for name in (*later, *filter(None, map(_hook_of, _FRAMEWORKS))):
        with suppress(Exception):
            importlib.import_module(name)


def record_to(send: Send) -> None:
    """Send what the frameworks do from now on."""
    recorder.start(send)
    import_ahead()
    for package in _FRAMEWORKS:
        _install(package)
    if _LateImports not in sys.meta_path:
        sys.meta_path.insert(0, _LateImports)


def _hook_of(package: str) -> str | None:
    mark, hook = _FRAMEWORKS[package]
    return f"{__package__}.{hook}" if hasattr(sys.modules.get(package), mark) else None


def _install(package: str) -> None:
    if not (hook := _hook_of(package)):
        return
    if package not in _installed:
        _installed[package] = False
        with suppress(Exception):
            importlib.import_module(hook).install()
            _installed[package] = True
    if not _installed[package]:
        recorder.missed_something()


class _LateImports:
    """Finds a framework that is imported inside the agent's function."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None, /
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name in _FRAMEWORKS else None
        if not spec or type(spec.loader) is not SourceFileLoader:
            return None
        spec.loader = _ThenInstall(name, spec.loader.path)
        return spec


class _ThenInstall(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _install(self.name)
