"""The providers that grade, as judges and embedders."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from llmeval_tui.core.importers.promptfoo.findings import Findings, UnsupportedError
from llmeval_tui.core.importers.promptfoo.naming import Ids
from llmeval_tui.core.importers.promptfoo.providers import Specs, name_of, read_providers
from llmeval_tui.core.model.providers import VENDORS
from llmeval_tui.core.model.strict import Json, as_text

_PLACE = "options.provider"
_ROLES = {
    # Its key in a map of providers, and what promptfoo 0.126.0 takes when OPENAI_API_KEY is set.
    "judge": ("text", "openai:gpt-6-sol"),
    "embedder": ("embedding", "openai:embedding:text-embedding-3-large"),
}
_MAP_KEYS = {"text", "embedding", "classification", "moderation"}


class Graders:
    def __init__(
        self,
        role: Literal["judge", "embedder"],
        specs: Specs,
        candidates: Sequence[dict[str, Json]],
        folder: Path,
        findings: Findings,
    ) -> None:
        self.written: list[dict[str, Json]] = []
        self.role = role
        self._specs = specs
        self._candidates = {spec.get("model") for spec in candidates}
        self._folder = folder
        self._findings = findings
        self._ids = Ids()
        self._known: dict[str, str] = {}

    def id_of(self, provider: Json) -> str:
        """Raises UnsupportedError."""
        use, usual = _ROLES[self.role]
        if isinstance(provider, dict) and provider.keys() & _MAP_KEYS:
            provider = provider.get(use)
        if (key := as_text(provider)) not in self._known:
            name, spec = self._spec(provider or usual)
            self._known[key] = self._ids.new(f"{name} {self.role}", self.role)
            self.written.append({"id": self._known[key], "spec": spec})
            if provider:
                self._findings.converted(f"{self.role} {name}", _PLACE)
            else:
                self._findings.approximated(self.role, _PLACE, self._unnamed(spec))
        return self._known[key]

    def _spec(self, written: Json) -> tuple[str, dict[str, Json]]:
        for place, provider in read_providers(written, _PLACE, self._folder):
            try:
                spec = self._specs.of(provider, place, {}, embeds=self.role == "embedder")
            except UnsupportedError as error:
                raise UnsupportedError(f"its {self.role} is unsupported: {error}") from None
            if spec["provider"] in VENDORS:
                return name_of(provider), spec
        raise UnsupportedError(f"its {self.role} is not a model")

    def _unnamed(self, spec: dict[str, Json]) -> str:
        own = ", which grades its own answers" if spec["model"] in self._candidates else ""
        return (
            f"none is named, so it is promptfoo's default, OpenAI's {spec['model']}{own}; "
            f'choose another under "{self.role}s"'
        )
