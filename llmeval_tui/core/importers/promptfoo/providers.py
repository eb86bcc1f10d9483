"""Providers, in each of the ways that they are written, as specs that are valid and hold no key."""

import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from pydantic import ValidationError

from llmeval_tui.core.importers.promptfoo import files, nunjucks
from llmeval_tui.core.importers.promptfoo.findings import Findings, UnsupportedError
from llmeval_tui.core.importers.promptfoo.javascript import reply_pointer
from llmeval_tui.core.importers.promptfoo.keys import KeyNames, with_environment
from llmeval_tui.core.importers.promptfoo.models import DIFFERENCES, ID, model_spec
from llmeval_tui.core.importers.promptfoo.naming import slug
from llmeval_tui.core.importers.promptfoo.schema import Provider, entries
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.strict import Json, as_text
from llmeval_tui.core.providers.addresses import key_variables
from llmeval_tui.core.providers.settings import spec_problems
from llmeval_tui.core.suite.templates import is_template, texts_in

_SHAPING = ("request", "transformRequest", "queryParams", "auth", "signatureAuth", "multipart")


def read_providers(value: Json, place: str, folder: Path) -> Iterator[tuple[str, Provider]]:
    for at, entry in entries(value, place):
        if files.is_reference(entry) and entry.endswith(files.DATA_SUFFIXES):
            for path in files.paths_of(entry, folder):
                for inner, data in entries(files.data_of(path), path.name):
                    yield inner, _provider(data, inner)
        else:
            yield at, _provider(entry, at)


def name_of(provider: Provider) -> str:
    """Never a URL, which may hold a key."""
    if "://" in provider.id.removeprefix(files.FILE):
        return slug(provider.label or provider.id.partition(":")[0]) or "provider"
    model = match[3] if ":" in provider.id and (match := ID.fullmatch(provider.id)) else provider.id
    return slug(provider.label or model.partition(" ")[0].rpartition("/")[2]) or "provider"


def with_texts(value: Json, change: Callable[[str], Json]) -> Json:
    if isinstance(value, dict):
        return {key: with_texts(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [with_texts(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


class Specs:
    def __init__(self, environment: Mapping[str, Json], folder: Path, findings: Findings) -> None:
        self._environment = dict(environment)
        self._folder = folder
        self._findings = findings
        self._keys = KeyNames(findings)

    def of(
        self, provider: Provider, place: str, overrides: Mapping[str, Json], *, embeds: bool = False
    ) -> dict[str, Json]:
        """Raises UnsupportedError."""
        if provider.transform:
            raise UnsupportedError("its transform is code, which is not run")
        name = name_of(provider)
        settings = with_texts({**provider.config, **overrides}, self._setting)
        provider_id = with_environment(provider.id)
        if is_endpoint(provider_id):
            spec = endpoint_spec(provider_id, settings)
        else:
            environment = with_texts(self._environment | provider.env, with_environment)
            spec = model_spec(provider_id, settings, environment, embeds=embeds)
            self._add_key(spec, as_text(settings.pop("apiKey", None)), name, place)
        if isinstance(settings.get("headers"), dict):
            spec["headers"] = {key: as_text(text) for key, text in settings.pop("headers").items()}
        self._validate(spec, name, place)
        self._note_missing_key(spec, place)
        if note := DIFFERENCES.get(spec["provider"]):
            self._findings.approximated(f"provider {name}", place, note)
        if spec.get("output_pointer") == "":
            note = "the whole reply is graded as it was sent, where promptfoo respaces JSON"
            self._findings.approximated(f"provider {name}", place, note)
        for setting in (*settings, *provider.others):
            self._findings.unsupported(f"setting {setting}", place, "it is left out")
        return spec

    def _setting(self, text: str) -> Json:
        return with_texts(files.loaded(text, self._folder), with_environment)

    def _add_key(self, spec: dict[str, Json], key: str, name: str, place: str) -> None:
        if key:
            owner = name if "base_url" in spec else spec["provider"]
            wanted = spec.get("api_key_env") or f"{owner} api key"
            spec["api_key_env"] = self._keys.variable(key, as_text(wanted), place)

    def _note_missing_key(self, spec: dict[str, Json], place: str) -> None:
        if "base_url" not in spec or "api_key_env" in spec or spec["provider"] == "ollama":
            return
        if not (variables := key_variables(Spec.model_validate(spec))):
            note = "no key goes to this server until api_key_env names its variable"
            self._findings.approximated("key", place, note)
        elif spec["provider"] == "azure":
            note = f"it is read from {variables[0]}, and not from AZURE_API_KEY"
            self._findings.approximated("key", place, note)

    def _validate(self, spec: dict[str, Json], name: str, place: str) -> None:
        for keys, text in texts_in(spec):
            if keys[0] != "body" and is_template(text):
                raise UnsupportedError(f'its "{keys[0]}" is a template, which a spec cannot fill')
        try:
            self._keys.replace_in(spec, name, place)
            problems = spec_problems(Spec.model_validate(spec))
        except ValidationError as error:
            raise UnsupportedError(f'its "{error.errors()[0]["loc"][0]}" is not valid') from None
        if problems:
            raise UnsupportedError(problems[0][1])


def _provider(entry: Json, place: str) -> Provider:
    if isinstance(entry, str):
        entry = {"id": entry}
    elif isinstance(entry, dict) and len(entry) == 1 and "id" not in entry:
        [(name, fields)] = entry.items()
        if isinstance(fields, dict):  # Here an `id` is a label.
            entry = {"label": fields.get("id"), **fields, "id": name}
    return Provider.read(entry, place)


def is_endpoint(provider_id: str) -> bool:
    return provider_id.partition("://")[0] in ("http", "https")


def endpoint_spec(provider_id: str, settings: dict[str, Json]) -> dict[str, Json]:
    """Takes what it uses out of `settings`. Raises UnsupportedError."""
    for name in _SHAPING:
        if name in settings:
            raise UnsupportedError(f'its "{name}" has no equivalent')
    if as_text(settings.pop("method", "POST")).upper() != "POST":
        raise UnsupportedError("only POST is sent")
    parser = settings.pop("transformResponse", None) or settings.pop("responseParser", "text")
    return {
        "provider": "http",
        "url": settings.pop("url", provider_id),
        "body": _body(settings.pop("body", None)),
        "output_pointer": reply_pointer(as_text(parser)),
    }


def _body(body: Json) -> Json:
    if isinstance(body, str):
        try:
            body = json.loads(body)
        except ValueError:
            body = None
    if not isinstance(body, dict | list):
        raise UnsupportedError("its body is not JSON")
    if not all(nunjucks.is_plain(text) for _, text in texts_in(body)):
        raise UnsupportedError("its body has expressions, and only plain variables are filled")
    return body
