"""llmeval beside its peers, on one mock provider and one workload.

    python benchmarks/speed.py [--peers DIR] [--only NAME ...]

The peers are installed under DIR the first time, which needs pip, and npm with Node 22.22 or later.
Times vary between machines and between minutes, so trust the ratios within one run.
"""

import argparse
import compileall
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import app_speed
from harness import (
    CALLS_PER_CONVERSATION,
    HERE,
    LLMEVAL,
    Cost,
    environment,
    measure,
    mock_provider,
    report_in,
    run_llmeval,
    workload,
)

_INSTALLS = {
    "pydantic-evals": ["pydantic-evals==2.82.0", "openai"],
    "inspect": ["inspect-ai==0.3.298", "openai"],
    "promptfoo": ["promptfoo@0.126.0"],
}


class Peers:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def bin(self, name: str) -> Path:
        """Where the peer's commands are, once it is installed."""
        home = self._folder / name
        node = name == "promptfoo"
        if not (done := home / "installed").exists():
            print(f"Installing {name} in {home}", file=sys.stderr)
            if node:
                install = ["npm", "install", "--ignore-scripts", "--prefix", str(home)]
            else:
                subprocess.run([sys.executable, "-m", "venv", home], check=True)
                install = [str(home / "bin" / "pip"), "install", "--quiet"]
            subprocess.run([*install, *_INSTALLS[name]], check=True)
            done.touch()
        return home / ("node_modules/.bin" if node else "bin")

    def run(self, name: str, folder: Path, *workload: int) -> Cost:
        path = f"{self.bin(name)}{os.pathsep}{os.environ['PATH']}"
        command = ["bash", str(HERE / "peers" / "run.sh"), name, *map(str, workload)]
        return measure(command, folder, {"PATH": path})


def _race(peers: Peers, cases: int, concurrency: int, latency_ms: int) -> dict[str, Cost]:
    costs = {}
    for name in ("llmeval", "pydantic-evals", "promptfoo"):
        with mock_provider(latency_ms=latency_ms) as mock, workload(cases, mock.port) as folder:
            if name == "llmeval":
                costs[name] = run_llmeval(folder, concurrency)
            else:
                costs[name] = peers.run(name, folder, cases, mock.port, concurrency)
            if (answered := mock.stats()["ok"]) != cases:
                sys.exit(f"{name} got {answered} answers for {cases} cases.")
    return costs


def cpu(peers: Peers) -> None:
    """10,000 cases, 64 at once"""
    costs = _race(peers, 10_000, 64, 0)
    for name, cost in costs.items():
        print(f"  {name:15}{cost}  {cost.cpu_s / costs['llmeval'].cpu_s:.1f}× our CPU")


def throughput(peers: Peers) -> None:
    """5,000 cases at 200 ms, 256 at once"""
    for name, cost in _race(peers, 5_000, 256, 200).items():
        print(f"  {name:15}{cost}  {cost.wall_s / (5_000 / 256 * 0.2):.2f}× the ideal time")


def latency(_: Peers) -> None:
    """Reported latency of a 200 ms server, 1,280 cases, 64 at once"""
    with mock_provider(latency_ms=200) as mock, workload(1_280, mock.port) as folder:
        run_llmeval(folder, 64)
        [candidate] = report_in(folder)["candidates"]
    print(
        "  "
        + ", ".join(f"{n} {candidate[n]:.0f}" for n in ("mean_first_run_ms", "p50_ms", "p95_ms"))
    )


def scale(_: Peers) -> None:
    """10,000 and 100,000 cases, 64 at once, exported as JSON, CSV, JUnit and HTML"""
    exports = [f"--output=report.{extension}" for extension in ("json", "csv", "xml", "html")]
    for cases in (10_000, 100_000):
        with mock_provider() as mock, workload(cases, mock.port) as folder:
            cost = run_llmeval(folder, 64, *exports)
            print(f"  {cases:<15,}{cost}  {cost.cpu_s / cases * 1000:.2f} ms of CPU a trial")


def faults(_: Peers) -> None:
    """200 cases, 16 at once, with 20% 429s, 3% 5xx and 3% cut connections"""
    shares = {"rate_limit_share": 0.2, "error_share": 0.03, "drop_share": 0.03}
    with mock_provider(latency_ms=50, **shares) as mock, workload(200, mock.port) as folder:
        cost, stats = run_llmeval(folder, 16), mock.stats()
    print(
        f"  {cost.wall_s:.1f} s: {stats['ok']} answered, {stats['duplicates']} twice, "
        f"{stats['early_retries']} retried early"
    )


def conversations(_: Peers) -> None:
    """200 conversations of four turns with a simulated user, 16 at once"""
    calls = 200 * CALLS_PER_CONVERSATION
    shares = {"rate_limit_share": 0.2, "error_share": 0.03, "drop_share": 0.03}
    with (
        mock_provider(latency_ms=50, **shares) as mock,
        workload(200, mock.port, conversations=True) as folder,
    ):
        cost, stats = run_llmeval(folder, 16), mock.stats()
    print(
        f"  with faults: {cost.wall_s:.1f} s, {stats['ok']} of {calls} calls answered, "
        f"{stats['duplicates']} twice, {stats['early_retries']} retried early"
    )
    with (
        mock_provider(latency_ms=50) as mock,
        workload(200, mock.port, conversations=True) as folder,
    ):
        command, kept = ["run", "suite.yaml", "--concurrency=16"], []
        for share in 0.25, 0.5, 0.75:
            with subprocess.Popen(
                [LLMEVAL, *command], cwd=folder, env=environment(folder), stderr=subprocess.DEVNULL
            ) as process:
                while mock.stats()["ok"] < calls * share and process.poll() is None:
                    time.sleep(0.02)
                process.kill()
            command = ["resume"]
            kept += report_in(folder)["results"]
        measure([LLMEVAL, "resume"], folder)
        results, stats = report_in(folder)["results"], mock.stats()
    print(
        f"  killed 3 times: {len(results)} finished, {sum(each not in results for each in kept)} "
        f"lost, {stats['requests'] - calls} calls made again"
    )


def start(peers: Peers) -> None:
    """Start-up, the median of five"""
    inspect = str(peers.bin("inspect") / "inspect")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        starts: dict[str, Callable[[], float]] = {
            "inspect --help": lambda: measure([inspect, "--help"], folder).wall_s,
            "llmeval --help": lambda: measure([LLMEVAL, "--help"], folder).wall_s,
            "first paint": lambda: app_speed.first_paint_s(folder),
        }
        times = {what: statistics.median(go() for _ in range(5)) for what, go in starts.items()}
    for what, seconds in times.items():
        print(f"  {what:15}{seconds:6.2f} s  {times['inspect --help'] / seconds:.1f}× as fast")


def app(_: Peers) -> None:
    """The app in a 160×48 terminal, with 100,000 trials"""
    app_speed.main()


def main() -> None:
    parts = cpu, throughput, latency, scale, faults, conversations, start, app
    known = {each.__name__: each for each in parts}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, default=Path.home() / ".cache" / "llmeval-peers")
    parser.add_argument("--only", nargs="+", choices=known, default=list(known))
    options = parser.parse_args()
    # pip compiles the peers as it installs them, but not an editable installation.
    compileall.compile_dir(HERE.parent / "llmeval_tui", quiet=1)
    for name in options.only:
        print(f"{name}: {known[name].__doc__}", flush=True)
        known[name](Peers(options.peers.resolve()))


if __name__ == "__main__":
    main()
