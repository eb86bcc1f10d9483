"""What was set up differently on the two sides of a comparison."""

from dataclasses import dataclass

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.pairing import Pairing
from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.model.run import DIGEST_MARK

PROMPT = "prompt"


@dataclass(frozen=True, slots=True)
class SettingChange:
    """A side's value is None where it has the default, and a digest where it is private."""

    name: str
    a: str | None = None
    b: str | None = None

    def __str__(self) -> str:
        values = self.a, self.b
        if not any(values) or any(value.startswith(DIGEST_MARK) for value in values if value):
            return figures.name(self.name)
        a, b = (figures.name(value) if value else "default" for value in values)
        return f"{figures.name(self.name)} {a} → {b}"


def changed_settings(pairing: Pairing) -> tuple[SettingChange, ...]:
    sides = pairing.a, pairing.b
    in_full = all(_settings(side, in_full=True) for side in sides)
    a, b = (_settings(side, in_full=in_full) for side in sides)
    names = [name for name in a | b if a.get(name) != b.get(name)]
    changes = [SettingChange(name, a.get(name), b.get(name)) for name in names if name != PROMPT]
    prompt = PROMPT in names or pairing.reworded
    return (SettingChange(PROMPT), *changes) if prompt else tuple(changes)


def _settings(side: ConfigurationResults, *, in_full: bool) -> dict[str, str]:
    """A run from before settings were recorded still names its provider and its model."""
    [own] = (c for c in side.table.info.configurations if c.id == side.configuration_id)
    if in_full:
        return dict(own.settings or {})
    return {"provider": own.provider} | ({"model": own.model} if own.model else {})
