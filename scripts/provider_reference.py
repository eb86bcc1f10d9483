"""Write the table of docs/providers.md from the providers: python -m scripts.provider_reference"""

import argparse
import sys
from pathlib import Path

from llmeval_tui.core.model.providers import VENDORS, Vendor
from llmeval_tui.core.providers.embedding import embeds
from scripts.check_reference import GENERATED

PAGE = Path(__file__).parent.parent / "docs" / "providers.md"
FORMATS = {
    "chat": "Chat Completions",
    "messages": "Messages",
    "ollama": "Ollama's own",
    "gemini": "generateContent",
    "vertex": "generateContent",
    "converse": "Converse",
}
HEADINGS = ("`provider`", "API", "default `base_url`", "default key", "takes", "tested with")


def row(vendor: Vendor) -> tuple[str, ...]:
    takes = vendor.quirks.attachments
    inputs = [
        *takes.images.upper().replace("WEBP", "WebP").split(),
        *["PDF"] * takes.pdf,
        *["embeddings"] * embeds(vendor.name),
    ]
    keys = [f"`{name}`" for name in vendor.key_variables] + ["your cloud login"] * bool(
        vendor.login
    )
    return (
        ", ".join(f"`{name}`" for name, each in VENDORS.items() if each is vendor),
        FORMATS[vendor.wire] + ", Responses" * ("api" in vendor.honoured),
        f"`{vendor.base_url}`" if vendor.base_url else "required",
        " or ".join(keys),
        ", ".join(["text", *inputs]),
        vendor.tested_with,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if the page is out of date")
    only_check = parser.parse_args().check
    rows = [HEADINGS, ("---",) * len(HEADINGS), *dict.fromkeys(map(row, VENDORS.values()))]
    table = "".join(f"| {' | '.join(cells)} |\n" for cells in rows)
    page = PAGE.read_text(encoding="utf-8")
    updated = GENERATED.sub(lambda _: table, page)
    if not only_check:
        PAGE.write_text(updated, encoding="utf-8")
    elif updated != page:
        sys.exit("docs/providers.md is out of date: run python -m scripts.provider_reference")


if __name__ == "__main__":
    main()
