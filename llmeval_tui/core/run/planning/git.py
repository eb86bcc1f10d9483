"""Which commit a suite was run at."""

import subprocess
from pathlib import Path

from llmeval_tui.core.suite.suite import Suite

_PACKAGE = Path(__file__).resolve().parents[3]
_OURS = _PACKAGE, _PACKAGE.parent / "sample_suites"
"""Where the samples are, once installed and in a checkout. They are not the user's work."""
_TIMEOUT_S = 5


def git_state(suite: Suite) -> tuple[str | None, bool | None]:
    """The commit, and whether the tree was clean. Both are None where git cannot tell.

    A file that git does not track, such as a report, counts only if the suite reads it.
    """
    folder = suite.directory.resolve()
    in_repository = any((each / ".git").exists() for each in (folder, *folder.parents))
    if not in_repository or any(map(folder.is_relative_to, _OURS)):
        return None, None
    lines = _git(folder, "status", "--porcelain=v2", "--branch", "--untracked-files=no") or []
    commit = next((line.split()[2] for line in lines if line.startswith("# branch.oid ")), "")
    if not commit.isalnum():
        return None, None
    if not all(line.startswith("#") for line in lines):
        return commit, False
    files = [str(path.resolve()) for path in suite.files]
    return commit, not files or _git(
        folder, "ls-files", "--error-unmatch", "--", *files
    ) is not None


def _git(folder: Path, *arguments: str) -> list[str] | None:
    # A repository's own settings could name a program to watch its files.
    quietly = ["--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false"]
    try:
        done = subprocess.run(
            ["git", *quietly, *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_S,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return done.stdout.decode(errors="replace").splitlines()
