"""How long validating a large suite takes, against only parsing the same file.

    python benchmarks/loading.py [--cases 10000] [--memory]

Times are CPU seconds, the best of three, so that other work on the machine counts for little.
"""

import argparse
import csv
import json
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import yaml

from llmeval_tui.core.suite.load import load_suite

HEAD = """\
id: loading
configurations:
  - {id: plain, spec: {provider: ollama, model: m}}
  - id: terse
    spec: {provider: ollama, model: m}
    prompt: {instructions: "{{ instructions }} Be brief."}
"""
DATASET = """\
defaults:
  instructions: You answer support tickets.
  input: "Ticket: {{ question }}"
  checks:
    - {kind: contains, text: "{{ answer }}", ignore_case: true}
    - {kind: word_count, max: 80}
datasets: [{path: rows.csv}]
"""
CASE = """\
  - id: case-{n}
    input: Where is the refund for order {n}, which I sent back last week?
    tags: [billing]
    checks:
      - {{kind: contains, text: {n} days, ignore_case: true}}
      - {{kind: word_count, max: 80}}
"""


def write_suites(folder: Path, count: int) -> dict[str, tuple[Path, Callable[[], object]]]:
    """Each form of the suite, with a function that parses its cases and does no more."""
    rows = "".join(f"Where is the refund for order {n}?,{n} days,billing\n" for n in range(count))
    (folder / "rows.csv").write_text("question,answer,tags\n" + rows)
    (folder / "dataset.yaml").write_text(HEAD + DATASET)
    as_yaml = HEAD + "cases:\n" + "".join(CASE.format(n=n) for n in range(count))
    (folder / "cases.yaml").write_text(as_yaml)
    as_json = json.dumps(yaml.load(as_yaml, yaml.CSafeLoader), indent=2)
    (folder / "cases.json").write_text(as_json)
    return {
        "CSV dataset": (folder / "dataset.yaml", lambda: list(csv.DictReader(rows.splitlines()))),
        "YAML suite": (folder / "cases.yaml", lambda: yaml.load(as_yaml, yaml.CSafeLoader)),
        "JSON suite": (folder / "cases.json", lambda: json.loads(as_json)),
    }


def cpu_seconds(work: Callable[..., object], *args: object) -> float:
    times = []
    for _ in range(3):
        start = time.process_time()
        work(*args)
        times.append(time.process_time() - start)
    return min(times)


def megabytes_held(path: Path) -> float:
    tracemalloc.start()
    suite = load_suite(path)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    del suite
    return held / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=10_000)
    parser.add_argument("--memory", action="store_true", help="also what the loaded suite holds")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name, (path, parse) in write_suites(Path(folder), options.cases).items():
            loading, parsing = cpu_seconds(load_suite, path), cpu_seconds(parse)
            memory = f", holding {megabytes_held(path):.0f} MB" if options.memory else ""
            print(
                f"{name}: {options.cases:,} cases in {loading:.2f} s, "
                f"{loading / parsing:.1f} times the bare parse{memory}"
            )


if __name__ == "__main__":
    main()
