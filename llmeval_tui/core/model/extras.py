"""Optional dependencies, and what to tell someone who lacks one."""

import shlex
import sys
from importlib.util import find_spec
from pathlib import Path

from llmeval_tui.core.model.errors import InputError

_PROJECT = "llmeval-tui"


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Raises InputError unless all of `modules`, which `extra` installs, can be imported."""
    if not all(map(_is_installed, modules)):
        raise InputError(missing_extra(extra, purpose))


def missing_extra(extra: str, purpose: str) -> str:
    """The command names the extra's own packages, since llmeval is on no package index."""
    from importlib.metadata import PackageNotFoundError, distribution

    problem = f'{purpose} needs the "{extra}" extra.'
    try:
        installed = distribution(_PROJECT)
    except PackageNotFoundError:
        return f"{problem} In llmeval's folder, run: pip install '.[{extra}]'"
    lines = (line.partition(";") for line in installed.requires or ())
    packages = [name.strip() for name, _, when in lines if f"extra == '{extra}'" in when]
    if (Path(sys.prefix) / "pipx_metadata.json").exists():
        command = ["pipx", "inject", Path(sys.prefix).name]
    elif (installed.read_text("INSTALLER") or "").strip() == "uv":
        command = ["uv", "pip", "install", "--python", sys.executable]
    else:
        command = [sys.executable, "-m", "pip", "install"]
    return f"{problem} Install it with: {shlex.join([*command, *packages])}"


def _is_installed(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ImportError:  # Its parent package is missing.
        return False
