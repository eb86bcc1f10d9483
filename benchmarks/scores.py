"""What scores cost: the same recorded answers with three plain checks, and with three scores.

python benchmarks/scores.py [TRIALS]
"""

import csv
import random
import sys
import tempfile
from pathlib import Path

from harness import LLMEVAL, Cost, measure

_SUITE = """\
id: scores
objective: {objective}
gate: {gate}
configurations:
  - {{id: a, spec: {{provider: recorded, column: a}}}}
  - {{id: b, spec: {{provider: recorded, column: b}}}}
datasets:
  - path: cases.csv
defaults:
  input: "{{{{ id }}}}"
  checks:
{checks}
"""
_PLAIN = {
    "objective": "pass_rate",
    "gate": "{min_pass_rate: 0.1}",
    "checks": """\
    - {kind: starts_with, text: "{{ label }}"}
    - {kind: not_contains, text: "{{ reference }}!"}
    - {kind: not_contains, text: "{{ label }}!"}""",
}
_SCORED = {
    "objective": "score:edit",
    "gate": "{min_mean: {edit: 0.1}, min_macro_f1: {label: 0.1}}",
    "checks": """\
    - {kind: label, expected: "{{ label }}", extract: {pattern: '^\\w+'}}
    - {kind: similar, id: edit, text: "{{ reference }}", method: edit}
    - {kind: similar, id: words, text: "{{ label }} w1 w2 w3", method: token_f1}""",
}


def write_cases(path: Path, count: int) -> None:
    """77 classes, and texts whose scores seldom repeat."""
    draw = random.Random(0)

    def words() -> str:
        return " ".join(f"w{draw.randrange(40)}" for _ in range(draw.randrange(5, 30)))

    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "label", "reference", "a", "b"])
        for number in range(count):
            label = draw.randrange(77)
            given = (label if draw.random() < 0.85 else draw.randrange(77) for _ in "ab")
            answers = (f"class{each} {words()}" for each in given)
            writer.writerow([f"case-{number}", f"class{label}", words(), *answers])


def run(suite: dict[str, str], trials: int) -> Cost:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_cases(folder / "cases.csv", trials // 2)
        (folder / "suite.yaml").write_text(_SUITE.format(**suite))
        return measure([LLMEVAL, "run", "suite.yaml", "--output=report.json"], folder)


def main() -> None:
    trials = int(sys.argv[1]) if sys.argv[1:] else 100_000
    plain, scored = run(_PLAIN, trials), run(_SCORED, trials)
    print(f"{trials:,} trials\n  plain  {plain}\n  scored {scored}")
    more_mb = scored.peak_mb - plain.peak_mb
    print(f"  {more_mb:+.0f} MB, {scored.cpu_s / plain.cpu_s:.2f}× the CPU")


if __name__ == "__main__":
    main()
