"""What the speed benchmarks share: the mock provider, the workload, and a measured process."""

import json
import os
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
LLMEVAL = str(Path(sys.executable).with_name("llmeval"))

_SUITE = """\
id: speed
run: {{concurrency: 64}}
configurations:
  - id: mock
    spec: {{provider: openai, model: mock, base_url: "http://127.0.0.1:{port}/v1"}}
defaults:
  input: "{{{{ id }}}}"
  checks:
    - {{kind: contains, text: "{{{{ id }}}}"}}
    - {{kind: not_contains, text: forbidden}}
    - {{kind: word_count, max: 50}}
datasets:
  - path: topics.csv
"""
_USERS = """\
users:
  - id: customer
    spec: {{provider: openai, model: customer, base_url: "http://127.0.0.1:{port}/v1"}}
"""
_CONVERSING = 'defaults:\n  user: {goal: "Talk.", max_turns: 3}\n'
CALLS_PER_CONVERSATION = 7


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.wall_s:6.2f} s wall {self.cpu_s:6.2f} s CPU {self.peak_mb:5.0f} MB"


@dataclass(frozen=True)
class Mock:
    port: int

    def stats(self) -> dict[str, int]:
        with urllib.request.urlopen(f"http://127.0.0.1:{self.port}/stats") as reply:
            return dict(json.load(reply))


@contextmanager
def mock_provider(**flags: float) -> Iterator[Mock]:
    options = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
    command = [sys.executable, str(HERE / "mock_provider.py"), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        try:
            yield Mock(int(process.stdout.readline()))
        finally:
            process.kill()


@contextmanager
def workload(cases: int, port: int, *, conversations: bool = False) -> Iterator[Path]:
    """A new folder with the suite that matches `peers/workload.py`."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        suite = _SUITE.format(port=port)
        if conversations:
            suite = suite.replace("defaults:\n", _USERS.format(port=port) + _CONVERSING)
            suite = suite.replace("max: 50", "max: 100")
        (folder / "suite.yaml").write_text(suite)
        topics = (f"topic-{number:06}\n" for number in range(cases))
        (folder / "topics.csv").write_text("id\n" + "".join(topics))
        yield folder


def environment(folder: Path) -> dict[str, str]:
    """Bytecode is kept, or each start would compile the libraries again."""
    return {**os.environ, "LLMEVAL_HOME": str(folder / "store"), "PYTHONDONTWRITEBYTECODE": ""}


def measure(command: Sequence[str], folder: Path, extra: Mapping[str, str] | None = None) -> Cost:
    """The whole process with its children, from its start to its exit, which must be 0."""
    with (folder / "output.txt").open("w") as output:
        start = time.perf_counter()
        process = subprocess.Popen(
            command,
            cwd=folder,
            env={**environment(folder), **(extra or {})},
            stdout=output,
            stderr=output,
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall_s = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(command)} failed:\n{(folder / 'output.txt').read_text()[-2000:]}")
    peak_mb = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Cost(wall_s, usage.ru_utime + usage.ru_stime, peak_mb)


def run_llmeval(folder: Path, concurrency: int, *more: str, llmeval: str = LLMEVAL) -> Cost:
    return measure([llmeval, "run", "suite.yaml", f"--concurrency={concurrency}", *more], folder)


def report_in(folder: Path) -> dict[str, Any]:
    command = [LLMEVAL, "export", "--format=json"]
    return dict(json.loads(subprocess.check_output(command, env=environment(folder))))
