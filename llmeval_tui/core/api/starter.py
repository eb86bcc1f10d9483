"""A first suite: one that runs at once, or one for the user's own model."""

from collections.abc import Callable
from pathlib import Path

from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.strict import Json

DEFAULT_NAME = "suite.yaml"

_STAND_IN = "  # A stand-in"
"""It opens the paragraph of the starter that a real configuration replaces."""


def write_starter(path: Path, configuration: Json = None) -> Path:
    """To a new YAML file, or into a folder. Returns the file, and never replaces one."""
    text = Path(__file__).with_name("starter.yaml").read_text("utf-8")
    if configuration is not None:
        text = _with_configuration(text, configuration)
    return write_new(new_suite_path(path), text)


def new_suite_path(path: Path) -> Path:
    """`path` if it is a YAML file that does not exist yet, or such a file in the folder."""
    try:
        if path.is_dir() or not path.suffix:
            path /= DEFAULT_NAME
        if path.suffix.lower() not in (".yaml", ".yml"):
            raise InputError(f"The suite is YAML, so name it {path.with_suffix('.yaml')}.")
        if path.exists():
            raise InputError(f"{path} already exists, and is left as it is. Give another name.")
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}.") from None
    return path


def write_new(path: Path, text: str, check: Callable[[], object] = lambda: None) -> Path:
    """`check` is called once the folder is there, and may raise to keep the file unwritten."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        check()
        with path.open("xb") as file:
            file.write(text.encode())
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}.") from None
    return path


def _with_configuration(text: str, configuration: Json) -> str:
    from textwrap import indent

    from llmeval_tui.core.files.writers import to_yaml

    start = text.index(_STAND_IN)
    end = text.index("\n\n", start) + 1
    return text[:start] + indent(to_yaml([configuration]), "  ") + text[end:]
