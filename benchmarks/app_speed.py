"""The app in a pseudo-terminal: the wall time from a key to the text that it brings up."""

import fcntl
import os
import pty
import select
import statistics
import struct
import subprocess
import termios
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harness import LLMEVAL, environment, mock_provider, workload

_CASES = 100_000
_DOWN = "\x1b[B"
_PATIENCE_S = 240


class Terminal:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor

    def press(self, keys: str, until: str) -> float:
        """The seconds until that text is drawn."""
        start, seen = time.perf_counter(), b""
        os.write(self._descriptor, keys.encode())
        while until.encode() not in seen:
            if time.perf_counter() - start > _PATIENCE_S:
                raise TimeoutError(f"The app never showed {until!r}.")
            seen = seen[-len(until) * 4 :] + self._read(1)
        return time.perf_counter() - start

    def rest(self, seconds: float) -> None:
        end = time.perf_counter() + seconds
        while (left := end - time.perf_counter()) > 0:
            self._read(left)

    def report(self, what: str, presses: Iterable[tuple[str, str]]) -> None:
        times = []
        for keys, until in presses:
            self.rest(0.25)
            times.append(self.press(keys, until) * 1000)
        median, slow = statistics.median(times), statistics.quantiles(times, n=10)[-1]
        print(f"  {what}: median {median:.0f} ms, 90th percentile {slow:.0f} ms", flush=True)

    def _read(self, seconds: float) -> bytes:
        ready, _, _ = select.select([self._descriptor], [], [], seconds)
        return os.read(self._descriptor, 1 << 20) if ready else b""


@contextmanager
def _app(folder: Path, *arguments: str, llmeval: str = LLMEVAL) -> Iterator[Terminal]:
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 48, 160, 0, 0))
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    variables = {**environment(folder), "TERM": "xterm-256color"}
    with subprocess.Popen([llmeval, *arguments], cwd=folder, env=variables, **streams) as process:
        try:
            yield Terminal(ours)
        finally:
            process.kill()
            os.close(ours)
            os.close(theirs)


def first_paint_s(folder: Path) -> float:
    with _app(folder) as terminal:
        return terminal.press("", until="History")


def opening_s(folder: Path, llmeval: str) -> float:
    """Of the latest run in the folder's store."""
    (folder / "suite.yaml").unlink(missing_ok=True)
    with _app(folder, llmeval=llmeval) as terminal:
        terminal.press("", until="History")
        terminal.rest(3)
        return terminal.press("3", until="The gate holds")


def _down_the_cases(first: int) -> Iterator[tuple[str, str]]:
    return ((_DOWN, f"topic-{number:06}") for number in range(first, first + 30))


def main() -> None:
    with mock_provider() as mock, workload(_CASES, mock.port) as folder:
        with _app(folder, "suite.yaml") as terminal:
            terminal.press("", until="topic-000010")
            terminal.press("2", until="Start")
            terminal.rest(3)
            terminal.press("r", until=" left")
            terminal.report("during the run, switching tabs", [("1", "Cases"), ("2", " left")] * 15)
            terminal.press("1", until="Cases")
            terminal.press("g" + _DOWN * 4, until="topic-000000")
            terminal.report("during the run, moving the cursor", _down_the_cases(1))
            terminal.press("2", until="The gate holds")
        (folder / "suite.yaml").unlink()
        with _app(folder) as terminal:
            terminal.press("", until="History")
            terminal.rest(3)
            terminal.press("3", until="The gate holds")
            terminal.press("c", until="topic-000010")
            terminal.rest(2)
            terminal.report("in the stored run, moving the cursor", _down_the_cases(1))
