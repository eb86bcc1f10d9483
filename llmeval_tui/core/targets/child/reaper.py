"""A script that ends the engine's process groups and removes its folders, however the engine went.

It reads `+PID`, `-PID`, `+"folder"` and `-"folder"` lines until its input closes. After `?` it
forgets the groups that are gone, whose ids may be given out again. A thread in each child would not
do: a command has none of our code in it, and Python stuck in a C call never lets another run.
"""

import json
import os
import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path


def kill_group(pid: int) -> None:
    """End a process and all that it started."""
    if sys.platform == "win32":
        import subprocess

        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def remove_folder(folder: str) -> None:
    """Also what was made read-only, or was still being written as its writer was ended."""
    for _ in range(5):
        shutil.rmtree(folder, ignore_errors=True)
        if not Path(folder).exists():
            return
        for parent, folders, files in os.walk(folder):
            for path in (Path(parent, name) for name in (".", *folders, *files)):
                if not path.is_symlink():
                    with suppress(OSError):
                        path.chmod(0o700)


def _may_exist(held: int | str) -> bool:
    try:
        if isinstance(held, int) and sys.platform != "win32":
            os.killpg(held, 0)
    except OSError:
        return False
    return True


def main() -> None:
    held: set[int | str] = set()
    for line in sys.stdin:
        if line[0] == "?":
            held = set(filter(_may_exist, held))
        else:
            (held.add if line[0] == "+" else held.discard)(json.loads(line[1:]))
    for pid in held:
        if isinstance(pid, int):
            kill_group(pid)
    for folder in held:
        if isinstance(folder, str):
            remove_folder(folder)


if __name__ == "__main__":
    main()
