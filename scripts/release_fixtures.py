"""Store what later versions must be able to open: python scripts/release_fixtures.py FOLDER

Run it once for each new format of the store or the report, in a new folder of tests/released that
holds a copy of the suite and its files.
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


def keep_store(path: Path) -> None:
    """As one file, with its paths made relative."""
    with closing(sqlite3.connect(path, isolation_level=None)) as store:
        for column in ("directory", "suite_path"):
            store.execute(
                f"UPDATE runs SET {column} = replace({column}, ?, '.')", [str(Path.cwd())]
            )
        store.execute("VACUUM")
    shutil.copyfile(path, "runs.db")


def main() -> None:
    os.chdir(sys.argv[1])
    if Path("runs.db").exists():
        sys.exit("This folder has a store already, and a released one is never made again.")
    with tempfile.TemporaryDirectory() as home:
        os.environ["LLMEVAL_HOME"] = home
        make_runs()
        keep_store(Path(home, "runs.db"))


if __name__ == "__main__":
    main()
