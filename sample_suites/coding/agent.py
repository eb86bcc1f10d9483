"""Stands in for a coding agent: it edits the files in its working directory, with no model."""

import os
from pathlib import Path

from llmeval_tui import step

# For each task: the faulty code, a careful fix and a hasty one.
EDITS = {
    "average": ("/ len(amounts)", "/ len(amounts) if amounts else 0", "/ max(len(amounts), 1)"),
    "discount": ("price - percent", "price * (100 - percent) / 100", "price - 2 * percent"),
    "shipping": ("total > 50", "total >= 50", "total == 50"),
}


def fix(task, case):
    old, careful, hasty = EDITS[case["id"]]
    new = careful if os.environ["STYLE"] == "careful" else hasty
    path = Path("prices.py")
    with step("read", {"path": path.name}):
        source = path.read_text()
    with step("edit", {"path": path.name, "old": old, "new": new}):
        path.write_text(source.replace(old, new))
    return "Fixed."
