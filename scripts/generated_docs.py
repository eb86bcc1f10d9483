"""Keeping the generated part of a page under docs/ up to date."""

import argparse
import re
import sys
from pathlib import Path

DOCS = Path(__file__).parent.parent / "docs"
GENERATED = re.compile(r"(?<=<!-- generated: start -->\n).*(?=<!-- generated: end -->)", re.DOTALL)


def update(name: str, text: str) -> None:
    """Put `text` between the page's markers, or with --check fail unless it is there."""
    parser = argparse.ArgumentParser(description=f"Write the generated part of docs/{name}.")
    parser.add_argument("--check", action="store_true", help="fail if the page is out of date")
    only_check = parser.parse_args().check
    page = (DOCS / name).read_text(encoding="utf-8")
    updated = GENERATED.sub(lambda _: text, page)
    if not only_check:
        (DOCS / name).write_text(updated, encoding="utf-8")
    elif updated != page:
        sys.exit(f"docs/{name} is out of date: run python -m scripts.{Path(sys.argv[0]).stem}")
