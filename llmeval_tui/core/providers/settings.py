"""What a spec must and may say for its provider. Calls nothing."""

import re
from collections.abc import Iterator

from pydantic import BaseModel

from llmeval_tui.core.model.providers import PROVIDERS, Vendor
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.providers.addresses import host_of
from llmeval_tui.core.providers.keys import VARIABLE
from llmeval_tui.core.providers.wire.base import OWN_PARAMS, Problem, wire_of
from llmeval_tui.core.providers.written_keys import written_keys


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_EVERYWHERE = _names(
    "provider model prices max_context_bytes max_input_tokens reuse_for_seconds max_cost_usd "
    "daily_budget_usd"
)
_PARAMS_OF_FIELD = {
    "temperature": _names("temperature"),
    "reasoning_effort": _names("reasoning_effort think thinkingConfig"),
    "max_output_tokens": _names(
        "max_tokens max_completion_tokens max_output_tokens num_predict maxTokens maxOutputTokens"
    ),
}
_EXAMPLES = {
    "base_url": "https://RESOURCE.openai.azure.com/openai/v1",
    "region": "us-east-1",
    "project": "my-project",
}
_ENTRY = re.compile(r".+:[^\W\d][\w.]*")


def spec_problems(spec: Spec) -> list[Problem]:
    """Everything that would keep `spec` from working, or one of its settings from counting."""
    problems = [*_missing(spec), *_unhonoured(spec), *_written_keys(spec), *_malformed(spec)]
    if isinstance(spec.kind, Vendor):
        problems += [*_block(spec, spec.kind), *_params(spec), *wire_of(spec).problems(spec)]
    return problems


def _is_set(spec: Spec, field: str) -> bool:
    """Schema 1 files spell an absent setting as its zero value."""
    value = getattr(spec, field)
    if field in PROVIDERS and isinstance(value, dict | BaseModel):
        return any(dict(value).values())
    if field in ("temperature", "body", "reply_ms"):
        return value is not None
    return bool(value) and value != Spec.model_fields[field].default


def _missing(spec: Spec) -> Iterator[Problem]:
    for field in spec.kind.settings.split()[:1]:
        if not getattr(spec, field):
            fix = f"Add it, as in {field}: {spec.kind.example}"
            yield (), f'provider "{spec.provider}" needs "{field}"', fix
    for either in spec.kind.needs.split() if isinstance(spec.kind, Vendor) else ():
        if not any(getattr(spec, field) for field in either.split("|")):
            field = either.partition("|")[0]
            fix = f"Add it, as in {field}: {_EXAMPLES[field]}"
            yield (), f'provider "{spec.provider}" needs "{field}"', fix


def _unhonoured(spec: Spec) -> Iterator[Problem]:
    for field in sorted(spec.model_fields_set - _EVERYWHERE - spec.kind.honoured):
        if _is_set(spec, field):
            owners = ", ".join(name for name, kind in PROVIDERS.items() if field in kind.honoured)
            message = f'"{field}" has no effect with provider "{spec.provider}"'
            yield (field,), message, f"Remove it. It is a setting of: {owners}."


def _written_keys(spec: Spec) -> Iterator[Problem]:
    for path in written_keys(spec):
        use = {
            "api_key_env": "give only the variable's name here",
            "command": "have the program read it from there",
        }.get(str(path[0]), "write ${NAME} here")
        fix = f"Put the key in an environment variable or in .env, and {use}."
        yield path, f'a key is written in "{path[0]}"', fix


def _malformed(spec: Spec) -> Iterator[Problem]:
    fix = "Write it in full, as in http://127.0.0.1:8080/v1"
    if spec.base_url and not host_of(spec.base_url):
        yield ("base_url",), '"base_url" is not an http or https address with a fixed host', fix
    if spec.url and not VARIABLE.match(spec.url) and not host_of(VARIABLE.sub("1", spec.url)):
        yield ("url",), '"url" is not an http or https address', fix
    if spec.region and not re.fullmatch(r"[a-z0-9-]+", spec.region):
        yield ("region",), '"region" is not the name of a region', "Write it as in us-east-1."
    if spec.entry and not _ENTRY.fullmatch(spec.entry):
        yield ("entry",), '"entry" names no function', "Write module:function or file.py:function."
    for name in spec.env:
        if not name or "=" in name or "\0" in name + spec.env[name]:
            yield ("env", name), "this cannot be an environment variable", "Write NAME: value."
    for field in ("output_pointer", "steps_pointer"):
        if (pointer := getattr(spec, field)) and not pointer.startswith("/"):
            yield (field,), f'"{field}" is not a JSON pointer', "Write it as in /choices/0/text"
    for index, reply in enumerate(spec.replies):
        if reply.text is None and not reply.tool_calls:
            yield ("replies", index), "this reply is empty", 'Give it "text" or "tool_calls".'


def _block(spec: Spec, vendor: Vendor) -> Iterator[Problem]:
    if known := vendor.block.split():
        for name, value in (getattr(spec, spec.provider) or {}).items():
            if value and name not in known:
                fix = f'Use "params" for other request fields. Known: {", ".join(sorted(known))}.'
                yield (spec.provider, name), f'"{spec.provider}.{name}" cannot be honoured', fix


def _params(spec: Spec) -> Iterator[Problem]:
    for name in spec.params:
        if name in OWN_PARAMS:
            message = f'"params" cannot set "{name}"'
            yield ("params", name), message, "Remove it: the spec, the case or --repeats sets it."
    blocks = map(spec.params.get, ("options", "generationConfig", "inferenceConfig"))
    given = set(spec.params).union(*(block for block in blocks if isinstance(block, dict)))
    for field, names in _PARAMS_OF_FIELD.items():
        if _is_set(spec, field) and names & given:
            yield (field,), f'"{field}" is also set in "params"', "Keep one of the two."
