"""A script that ends the engine's process groups once the engine is gone, however it went.

It reads `+PID` and `-PID` lines until its input closes. A thread in each child would not do:
a command has none of our code in it, and Python stuck in a C call never lets another thread run.
"""

import os
import signal
import sys
from contextlib import suppress


def kill_group(pid: int) -> None:
    """End a process and all that it started."""
    if sys.platform == "win32":
        import subprocess

        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)


def main() -> None:
    groups: set[int] = set()
    for line in sys.stdin:
        (groups.add if line[0] == "+" else groups.discard)(int(line[1:]))
    for pid in groups:
        kill_group(pid)


if __name__ == "__main__":
    main()
