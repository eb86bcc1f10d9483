"""The folder that a case is worked on in, and what a trial did to its copy."""

from dataclasses import dataclass
from typing import Literal

DIFF_IS_CUT = "… ("
"""Starts the last line of a diff that is not whole."""


@dataclass(frozen=True, slots=True)
class Workspace:
    path: str
    """From the suite's folder."""
    sha256: str | None = None
    """Of what it holds. Set by a run."""


@dataclass(frozen=True, slots=True, kw_only=True)
class FileChange:
    """Enough to make the change again in a fresh copy."""

    path: str
    action: Literal["added", "changed", "deleted"]
    kind: Literal["file", "folder", "link"] = "file"
    content: str = ""
    """A link's target, or a file's bytes as UTF-8 with Python's `surrogateescape`."""
    mode: int = 0o644
    modified_ns: int = 0
    """Build tools go by it."""
    diff: str = ""
    """The changed lines, if it is text."""

    @property
    def diff_is_cut(self) -> bool:
        return self.diff.rpartition("\n")[2].startswith(DIFF_IS_CUT)
