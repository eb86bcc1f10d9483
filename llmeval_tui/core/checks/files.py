"""Reading the files that checks name."""

import os
from pathlib import Path

from llmeval_tui.core.model.limits import MAX_TEXT_BYTES, MIB


def read_if_present(path: Path) -> str | None:
    """The file's text, with its line ends as they are. Raises ValueError if it is unusable."""
    try:
        if not path.exists():
            return None
        if not path.is_file():
            raise ValueError(f"{path} is not a file")
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise ValueError(f"{path} is larger than the limit of {MAX_TEXT_BYTES // MIB} MiB")
        return path.read_bytes().decode("utf-8-sig", "surrogatepass")
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8: save it as UTF-8") from None


def relative(path: Path, folder: Path) -> str:
    return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
