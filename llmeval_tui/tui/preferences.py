"""What the app remembers between launches, in `preferences.json` beside the store."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from llmeval_tui.core.files.disk import write_atomically
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.home import home

_RECENT_KEPT = 10


class Preferences(BaseModel):
    model_config = ConfigDict(extra="allow")  # So that a newer version's settings are not lost.

    theme: str = "llmeval-dark"
    recent: list[str] = []
    """Paths of suites, newest first."""
    keys: dict[str, str] = {}
    """A binding's id to its keys, as in `{"run.stop": "x"}`."""


def preferences_path() -> Path:
    return home() / "preferences.json"


def read_preferences() -> Preferences:
    """Raises InputError if the file is there but unusable."""
    path = preferences_path()
    try:
        return Preferences.model_validate_json(path.read_text("utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return Preferences()
    except ValidationError as error:
        first = error.errors()[0]
        problem = " ".join([*map(str, first["loc"]), first["msg"]])
    except (OSError, UnicodeError) as error:
        problem = str(error)
    raise InputError(f"{path} is not used until it is mended: {problem}.")


def recent_suites() -> list[Path]:
    with suppress(InputError):
        return [path for path in map(Path, read_preferences().recent) if path.is_file()]
    return []


def remember(*, theme: str | None = None, suite: Path | None = None) -> None:
    """Leaves a damaged file as it is. Failing to remember is not worth interrupting the user."""
    with suppress(InputError, OSError):
        preferences = read_preferences()
        preferences.theme = theme or preferences.theme
        if suite:
            paths = dict.fromkeys([str(suite.resolve()), *preferences.recent])
            preferences.recent = list(paths)[:_RECENT_KEPT]
        home().mkdir(parents=True, exist_ok=True)
        with write_atomically(preferences_path()) as file:
            file.write(preferences.model_dump_json(indent=2) + "\n")
