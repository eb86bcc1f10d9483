"""Kill runs whose trials each hold an MCP server and a workspace, and count what is lost or left.

    python benchmarks/kills.py [--cases 300] [--kills 12] [--fault-share 0.05]

The servers crash or hang on a share of their calls. The run is resumed until every trial has a
verdict. A trial passes only if its server and its folder were fresh. Prints JSON.
"""

import argparse
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle
from pathlib import Path

import psutil

from llmeval_tui.core.api.runs import find_run, list_runs

_SERVER = [sys.executable, "-S", str(Path(__file__).with_name("mock_mcp_server.py"))]
_SIGNALS = (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL, signal.SIGINT)
_MOST_RESUMES = 20


def write_suite(folder: Path, cases: int, fault_share: float) -> None:
    (folder / "project").mkdir()
    (folder / "project/log").write_text("")
    calls = [{"name": "count"}, {"name": "write", "args": {"path": "out", "after_s": 0.1}}]
    spec = {"provider": "scripted", "replies": [{"tool_calls": calls}, {"text": "done"}]}
    env = {"PIDS": str(folder / "pids"), "FAULT_SHARE": str(fault_share)}
    fresh = "grep -qx 'call 2' out && test ! -s log && echo used > log"
    suite = {
        "id": "kills",
        "run": {"timeout": 3, "concurrency": 4},
        "configurations": [{"id": "a", "spec": spec}],
        "tools": [{"mcp": {"command": _SERVER, "env": env}}],
        "defaults": {
            "workspace": "project",
            "checks": [{"kind": "command", "command": ["sh", "-c", fresh]}],
        },
        "cases": [{"id": f"c{n}", "input": f"task {n}"} for n in range(cases)],
    }
    (folder / "suite.json").write_text(json.dumps(suite))


def start(folder: Path, *arguments: str) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-m", "llmeval_tui", *arguments],
        cwd=folder,
        env={**os.environ, "TMPDIR": str(folder / "tmp")},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def passed() -> dict[str, float | None]:
    """Each trial's start, by which one that was asked again is told from one that was kept."""
    trials = find_run("latest").trials() if list_runs(1) else ()
    return {t.key.case_id: t.outcome.steps[0].started_at for t in trials if t.status == "passed"}


def left(folder: Path) -> tuple[set[int], set[Path]]:
    """Processes and folders, once they have had five seconds to go."""
    deadline = time.monotonic() + 5
    while True:
        running, folders = set(), set((folder / "tmp").iterdir())
        for pid in map(int, (folder / "pids").read_text().split()):
            with suppress(psutil.Error):
                if psutil.Process(pid).environ().get("PIDS") == str(folder / "pids"):
                    running.add(pid)
        if not (running or folders) or time.monotonic() > deadline:
            return running, folders
        time.sleep(0.05)


def measure(folder: Path, cases: int, kills: int) -> dict[str, int]:
    moments = sorted(random.Random(7).sample(range(1, cases * 2 // 3), kills))
    endings = [*zip(moments, cycle(_SIGNALS)), *[(0, None)] * _MOST_RESUMES]
    kept, lost, processes, folders, killed = {}, set(), set(), set(), 0
    for moment, ending in endings:
        process = start(folder, *(["resume"] if list_runs(1) else ["run", "suite.json"]))
        while ending and process.poll() is None:
            if len(passed()) >= max(moment, len(kept) + 1):
                process.send_signal(ending)
                killed += 1
                break
            time.sleep(0.05)
        process.wait()
        now = passed()
        lost |= {case for case, started_at in kept.items() if now.get(case) != started_at}
        kept, (running, remaining) = now, left(folder)
        processes, folders = processes | running, folders | remaining
        if len(kept) == cases:
            break
    return {
        "kills": killed,
        "servers": len((folder / "pids").read_text().splitlines()),
        "passed": len(kept),
        "lost": len(lost),
        "processes_left": len(processes),
        "folders_left": len(folders),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=300)
    parser.add_argument("--kills", type=int, default=12)
    parser.add_argument("--fault-share", type=float, default=0.05)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["LLMEVAL_HOME"] = str(folder / "store")
        (folder / "tmp").mkdir()
        write_suite(folder, options.cases, options.fault_share)
        print(json.dumps(measure(folder, options.cases, options.kills)))


if __name__ == "__main__":
    main()
