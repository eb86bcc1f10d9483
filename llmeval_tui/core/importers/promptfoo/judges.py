"""The providers that grade rubrics, as judges."""

from pathlib import Path

from llmeval_tui.core.importers.promptfoo.findings import Findings, UnsupportedError
from llmeval_tui.core.importers.promptfoo.naming import Ids
from llmeval_tui.core.importers.promptfoo.providers import Specs, name_of, read_providers
from llmeval_tui.core.model.providers import VENDORS
from llmeval_tui.core.model.strict import Json, as_text


class Judges:
    def __init__(
        self, specs: Specs, candidates: list[dict[str, Json]], folder: Path, findings: Findings
    ) -> None:
        """The first model in `candidates` grades the rubrics that name no provider."""
        self.written: list[dict[str, Json]] = []
        self._specs = specs
        self._stand_in = next((s for s in candidates if s["provider"] in VENDORS), None)
        self._folder = folder
        self._findings = findings
        self._ids = Ids()
        self._known: dict[str, str] = {}

    def id_of(self, provider: Json) -> str:
        """Raises UnsupportedError."""
        if isinstance(provider, dict) and "text" in provider:
            provider = provider["text"]
        if (key := as_text(provider)) not in self._known:
            name, spec = self._named(provider) if provider else self._unnamed()
            self._known[key] = self._ids.new(f"{name} judge", "judge")
            self.written.append({"id": self._known[key], "spec": spec})
        return self._known[key]

    def _named(self, written: Json) -> tuple[str, dict[str, Json]]:
        for place, provider in read_providers(written, "options.provider", self._folder):
            try:
                spec = self._specs.of(provider, place, {})
            except UnsupportedError as error:
                raise UnsupportedError(f"its judge is unsupported: {error}") from None
            if spec["provider"] in VENDORS:
                self._findings.converted(f"judge {name_of(provider)}", place)
                return name_of(provider), spec
        raise UnsupportedError("its judge is not a model")

    def _unnamed(self) -> tuple[str, dict[str, Json]]:
        if self._stand_in is None:
            raise UnsupportedError(
                "no judge is named, and no provider is a model that could be one"
            )
        note = (
            "none is named, so the first model grades, its own answers included; "
            'choose another under "judges"'
        )
        self._findings.approximated("judge", "options.provider", note)
        kept = ("provider", "model", "api", "base_url", "api_key_env", "headers")
        return "", {name: self._stand_in[name] for name in kept if name in self._stand_in}
