"""A configuration's settings as a report may give them, so that any two runs can be told apart."""

from collections.abc import Iterator

from llmeval_tui.core.model.run import DIGEST_MARK
from llmeval_tui.core.model.strict import Json, as_text
from llmeval_tui.core.model.text import sha256_of
from llmeval_tui.core.suite.schema import Configuration, SuiteSettings

_NAMES = frozenset(
    {"provider", "model", "api", "reasoning_effort", "cache_mode", "column", "version", "entry"}
)
"""Settings whose text is a name. Any other text could hold a prompt, an answer or an address."""
_OPENED = frozenset({"params", "ollama", "openrouter", "sglang", "prices"})


def settings_of(configuration: Configuration, suite: SuiteSettings) -> dict[str, str]:
    """Those that are not at their default, by name."""
    data = configuration.model_dump(mode="json", exclude_defaults=True, exclude={"id"})
    tools = suite.tools_of(configuration)
    data = data.pop("spec") | data
    if tools:
        data["tools"] = [tool.model_dump(mode="json", exclude_defaults=True) for tool in tools]
    return dict(_flat(data))


def _flat(data: dict[str, Json], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in data.items():
        name = prefix + key
        if name in _OPENED and isinstance(value, dict):
            yield from _flat(value, f"{name}.")
        elif name in _NAMES or isinstance(value, int | float):
            yield name, as_text(value)
        else:
            yield name, DIGEST_MARK + sha256_of(value)[:8]
