"""Write the table of docs/providers.md from the providers: python -m scripts.provider_reference"""

from llmeval_tui.core.model.providers import VENDORS, Vendor
from llmeval_tui.core.providers.embedding import embeds
from scripts.generated_docs import update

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


def reference() -> str:
    rows = [HEADINGS, ("---",) * len(HEADINGS), *dict.fromkeys(map(row, VENDORS.values()))]
    return "".join(f"| {' | '.join(cells)} |\n" for cells in rows)


if __name__ == "__main__":
    update("providers.md", reference())
