"""Prompts with the cases that fill them, and with the providers that answer them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from llmeval_tui.core.files.media import attach
from llmeval_tui.core.importers.promptfoo import nunjucks
from llmeval_tui.core.importers.promptfoo.cases import Case
from llmeval_tui.core.importers.promptfoo.findings import Findings, UnsupportedError
from llmeval_tui.core.importers.promptfoo.naming import Ids, slug
from llmeval_tui.core.importers.promptfoo.prompts import CHAT, Prompt
from llmeval_tui.core.importers.promptfoo.providers import Specs, name_of
from llmeval_tui.core.importers.promptfoo.schema import Provider
from llmeval_tui.core.model.attachment import AttachmentError
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.suite.templates import PLAIN_VARIABLE, template, texts_in

_ONE_VARIABLE = re.compile(rf"(?:data:[^,]*,)?{PLAIN_VARIABLE.pattern}")


@dataclass(frozen=True, slots=True)
class Configuration:
    id: str
    spec: dict[str, Json]
    prompt: Prompt

    @property
    def body_variables(self) -> set[str]:
        """Those of a case that an endpoint's body uses."""
        texts = texts_in(self.spec.get("body"))
        return {name for _, text in texts for name in PLAIN_VARIABLE.findall(text)} - {"prompt"}


def fillable(prompts: Iterable[Prompt], cases: Sequence[Case], findings: Findings) -> list[Prompt]:
    """The prompts that every case can fill. The cases gain the variables that they need."""
    before, after = _affix("prefix", cases), _affix("suffix", cases)
    kept: list[Prompt] = []
    for prompt in prompts:
        prompt = replace(prompt, input=before + prompt.input + after)
        try:
            if kept and prompt.messages != kept[0].messages:
                raise UnsupportedError("its earlier turns differ from the first prompt's")
            if kept and list(map(_source, prompt.images)) != list(map(_source, kept[0].images)):
                raise UnsupportedError("its images differ from the first prompt's")
            for case in cases:
                _fill(prompt, case, findings)
        except UnsupportedError as error:
            findings.unsupported("prompt", prompt.place, str(error))
            continue
        if not all(map(nunjucks.is_plain, prompt.templates)):
            findings.approximated("prompt", prompt.place, nunjucks.DIALECT)
        if prompt.images:
            note = "its images are sent before its text, and without a detail setting"
            findings.approximated("prompt", prompt.place, note)
        findings.converted("prompt", prompt.place)
        kept.append(prompt)
    for case in cases:
        _attach(kept, case, findings)
    return kept


def configurations(
    providers: Iterable[tuple[str, Provider]],
    prompts: Sequence[Prompt],
    specs: Specs,
    findings: Findings,
) -> Iterator[Configuration]:
    ids, prompt_ids = Ids(), Ids()
    names = [prompt_ids.new(slug(p.label), f"prompt-{n}") for n, p in enumerate(prompts, start=1)]
    for place, provider in providers:
        item, stem = f"provider {name_of(provider)}", ids.new(name_of(provider), "provider")
        labels = ["*"] if provider.prompts is None else provider.prompts
        chosen = [
            (name, prompt)
            for name, prompt in zip(names, prompts, strict=True)
            if any(_is_named(prompt, label) for label in labels)
        ]
        if not chosen:
            findings.unsupported(item, place, "none of its prompts was converted")
        elif not all(any(_is_named(prompt, label) for prompt in prompts) for label in labels):
            findings.unsupported(item, place, "it lists a prompt that has no such label here")
        for name, prompt in chosen:
            try:
                spec = specs.of(provider, place, prompt.settings)
                if spec["provider"] == "http" and (
                    prompt.instructions or prompt.messages or prompt.images
                ):
                    raise UnsupportedError("a chat cannot be sent in its body")
            except UnsupportedError as error:
                findings.unsupported(item, place, str(error))
                continue
            findings.converted(item, place)
            yield Configuration(f"{stem}-{name}" if len(prompts) > 1 else stem, spec, prompt)


def _source(image: str) -> str:
    """The variable that holds an image, or else the image's template."""
    match = _ONE_VARIABLE.fullmatch(image)
    return match[1] if match else image


def _attach(prompts: Sequence[Prompt], case: Case, findings: Findings) -> None:
    images = prompts[0].images if prompts else []
    in_text = {name for each in prompts for text in each.templates for name in template(text).names}
    for name in case.pictures:
        if name in in_text or name not in map(_source, images):
            reason = "an image is sent only as an image part of a chat"
            case.lose(findings, f"variable {name}", case.place, reason)
    for image in images:
        try:
            source = case.pictures.get(_source(image)) or nunjucks.render(image, case.variables)
            if isinstance(source, str) and not source.startswith("data:"):
                raise UnsupportedError("it is not a local file, and nothing is fetched")
            attach(str(source), [Path()])
        except UnsupportedError as error:
            case.lose(findings, "image", case.place, str(error))
        except AttachmentError:
            case.lose(findings, "image", case.place, "it is missing, or cannot be read")
        else:
            case.attachments.append(source)


def _is_named(prompt: Prompt, label: str) -> bool:
    return fnmatchcase(prompt.label, label) or prompt.label.startswith(f"{label}:")


def _affix(option: str, cases: Sequence[Case]) -> str:
    """The template for the cases' `prefix` or `suffix`, which becomes a variable if it varies."""
    try:
        texts = [nunjucks.to_jinja(getattr(case.options, option)) for case in cases]
        if len(set(texts)) == 1:
            return texts[0]
        for case, text in zip(cases, texts, strict=True):
            case.variables[f"prompt_{option}"] = nunjucks.render(text, case.variables)
    except UnsupportedError as error:
        raise InputError(f"cannot import a test's {option}: {error}. Remove it.") from None
    return f"{{{{ prompt_{option} }}}}"


def _fill(prompt: Prompt, case: Case, findings: Findings) -> None:
    for text in prompt.templates:
        case.variables |= nunjucks.parsed_variables(text, case.variables)
        nunjucks.render(text, case.variables)
        for name in PLAIN_VARIABLE.findall(text):
            if isinstance(case.variables.get(name), list | dict):
                note = "a list or a mapping goes into the prompt as JSON"
                findings.approximated(f"variable {name}", case.place, note)
    if not prompt.instructions and CHAT.match(nunjucks.render(prompt.input, case.variables)):
        case.lose(
            findings, "chat", case.place, 'a variable holds messages; move them to "messages"'
        )
