"""Paths as users type and read them."""

import os
from itertools import count
from pathlib import Path

from llmeval_tui.core.api.samples import samples_directory


def typed_path(text: str, folder: Path) -> Path:
    """Quotes come with a path that was dragged into the terminal."""
    return folder / os.path.expanduser(text.strip().strip("'\""))  # noqa: PTH111 (it never raises)


def short_path(path: Path, folder: Path) -> str:
    path = path.absolute()
    for base, prefix in (folder.absolute(), Path()), (Path.home(), Path("~")):
        if path.is_relative_to(base):
            return str(prefix / path.relative_to(base))
    return str(path)


def unused_path(path: Path) -> Path:
    """`path`, or else `name-2`, `name-3` and so on."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(each for each in numbered if not each.exists()) if path.exists() else path


def is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112 (it never raises)


def is_sample(path: Path) -> bool:
    return path.resolve().is_relative_to(samples_directory().resolve())


def is_table(path: Path) -> bool:
    """By its name. A `.json` file is taken for a suite."""
    return path.suffix.lower() in (".csv", ".tsv", ".xlsx", ".xlsm", ".jsonl", ".ndjson")
