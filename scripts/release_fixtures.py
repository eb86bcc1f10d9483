"""Store what later versions must be able to open: python scripts/release_fixtures.py FOLDER

Run it once for each new format of the store or the report, in a new folder of tests/released that
holds a copy of the suite and its files. Give that suite what the new format adds.
"""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from llmeval_tui.core.api.reviewing import Review
from llmeval_tui.core.api.runs import find_run

_WITH_PATHS = [("runs", "directory"), ("runs", "suite_path"), ("cases", "body"), ("labels", "body")]


def llmeval(line: str) -> None:
    done = subprocess.run(
        [sys.executable, "-m", "llmeval_tui", *line.split()], stdout=subprocess.DEVNULL
    )
    if done.returncode == 2:
        sys.exit(f"llmeval {line} was refused.")


def make_runs() -> None:
    llmeval("run suite.yaml --with-outputs -o live.json")
    review = Review(find_run("latest"))
    for answer in filter(None, map(review.answer, review.keys)):
        review.label(answer, "Sorry" in answer.exchange.output)
    llmeval("judge pairwise latest:careful latest:hasty:v2")
    llmeval("run suite.yaml --baseline live.json --max-regressions 1 --tag delivery -o gated.json")
    llmeval("traces check chats.jsonl --checks rules.yaml --with-outputs -o traces.json")
    capped = "--fixtures --case refund --repeats 3 --max-cost 0.0001"
    llmeval(f"run suite.yaml {capped} --with-outputs -o stopped.json")


def keep(home: Path) -> None:
    """The store as one file and its attachments, with paths made relative, as in the reports."""
    here = str(Path.cwd())
    with closing(sqlite3.connect(home / "runs.db", isolation_level=None)) as store:
        for table, column in _WITH_PATHS:
            store.execute(f"UPDATE {table} SET {column} = replace({column}, ?, '.')", [here])
        store.execute("VACUUM")
    shutil.copyfile(home / "runs.db", "runs.db")
    if (home / "attachments").exists():
        shutil.copytree(home / "attachments", "attachments")
    for report in Path().glob("*.json"):
        report.write_text(report.read_text("utf-8").replace(here, "."), "utf-8")


def main() -> None:
    os.chdir(sys.argv[1])
    if Path("runs.db").exists():
        sys.exit("This folder has a store already, and a released one is never made again.")
    with tempfile.TemporaryDirectory() as home:
        os.environ["LLMEVAL_HOME"] = home
        make_runs()
        keep(Path(home))


if __name__ == "__main__":
    main()
