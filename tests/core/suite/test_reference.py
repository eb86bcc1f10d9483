import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]


def test_the_field_tables_are_up_to_date():
    command = [sys.executable, "-m", "scripts.suite_reference", "--check"]
    assert subprocess.run(command, cwd=ROOT, check=False).returncode == 0


def test_the_examples_load(load):
    page = (ROOT / "docs" / "suites.md").read_text(encoding="utf-8")
    [table] = re.findall(r"```csv\n(.*?)```", page, re.DOTALL)
    suites = re.findall(r"```yaml\n(id:.*?)```", page, re.DOTALL)
    assert suites
    assert all(load(suite).cases for suite in suites)
    [datasets] = re.findall(r"```yaml\n(defaults:.*?)```", page, re.DOTALL)
    assert len(load(datasets, tickets_csv=table).cases) == 2
