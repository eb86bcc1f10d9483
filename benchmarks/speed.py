"""llmeval beside its peers, on one mock provider and one workload.

    python benchmarks/speed.py [--peers DIR] [--earlier LLMEVAL] [--only NAME ...]

The peers are installed under DIR the first time, which needs pip, and npm with Node 22.22 or later.
LLMEVAL is the command of an earlier version, which is then measured too.
Times vary between machines and between minutes, so trust the ratios within one run.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import astuple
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

_ROUNDS = 3
_INSTALLS = {
    "pydantic-evals": ["pydantic-evals==2.82.0", "openai"],
    "inspect": ["inspect-ai==0.3.298", "openai"],
    "promptfoo": ["promptfoo@0.126.0"],
}


class Peers:
    def __init__(self, folder: Path, earlier: str | None) -> None:
        self._folder = folder
        self.versions = {"llmeval": LLMEVAL} | ({"earlier": earlier} if earlier else {})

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


def _in_turns(names: Sequence[str], run: Callable[[str], Cost]) -> dict[str, Cost]:
    """The median of each figure, so that a slow minute is held against no one."""
    rounds = [{name: astuple(run(name)) for name in names} for _ in range(_ROUNDS)]
    return {
        name: Cost(*map(statistics.median, zip(*(each[name] for each in rounds), strict=True)))
        for name in names
    }


def _race(peers: Peers, cases: int, concurrency: int, latency_ms: int) -> dict[str, Cost]:
    def run(name: str) -> Cost:
        with mock_provider(latency_ms=latency_ms) as mock, workload(cases, mock.port) as folder:
            if name in peers.versions:
                cost = run_llmeval(folder, concurrency, llmeval=peers.versions[name])
            else:
                cost = peers.run(name, folder, cases, mock.port, concurrency)
            if (answered := mock.stats()["ok"]) != cases:
                sys.exit(f"{name} got {answered} answers for {cases} cases.")
        return cost

    return _in_turns([*peers.versions, "pydantic-evals", "promptfoo"], run)


def cpu(peers: Peers) -> None:
    """10,000 cases, 64 at once"""
    costs = _race(peers, 10_000, 64, 0)
    for name, cost in costs.items():
        print(f"  {name:15}{cost}  {cost.cpu_s / costs['llmeval'].cpu_s:.2f}× our CPU")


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


def scale(peers: Peers) -> None:
    """100,000 cases, 64 at once, exported as JSON; then opened in the app"""
    openings: dict[str, list[float]] = {name: [] for name in peers.versions}

    def run(name: str) -> Cost:
        llmeval = peers.versions[name]
        with mock_provider() as mock, workload(100_000, mock.port) as folder:
            cost = run_llmeval(folder, 64, "--output=report.json", llmeval=llmeval)
            openings[name] += (app_speed.opening_s(folder, llmeval) for _ in range(3))
        return cost

    for name, cost in _in_turns(list(peers.versions), run).items():
        opening_s = statistics.median(openings[name])
        print(f"  {name:15}{cost}  {cost.cpu_s / 100:.2f} ms a trial, opens in {opening_s:.2f} s")


def million(_: Peers) -> None:
    """100,000 cases with ten repeats, 64 at once, exported as JSON"""
    with mock_provider() as mock, workload(100_000, mock.port) as folder:
        cost = run_llmeval(folder, 64, "--repeats=10", "--output=report.json")
    print(f"  {cost}  {cost.cpu_s / 1000:.2f} ms a trial")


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
    known = {each.__name__: each for each in (*parts, million)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, default=Path.home() / ".cache" / "llmeval-peers")
    parser.add_argument("--earlier", type=os.path.abspath, metavar="LLMEVAL")
    parser.add_argument("--only", nargs="+", choices=known, default=[p.__name__ for p in parts])
    options = parser.parse_args()
    peers = Peers(options.peers.resolve(), options.earlier)
    for llmeval in peers.versions.values():  # A first run compiles what it imports.
        with mock_provider() as mock, workload(1, mock.port) as folder:
            run_llmeval(folder, 1, "--output=report.json", llmeval=llmeval)
    for name in options.only:
        print(f"{name}: {known[name].__doc__}", flush=True)
        known[name](peers)


if __name__ == "__main__":
    main()
