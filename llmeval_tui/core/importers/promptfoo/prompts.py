"""Prompts, written in place or kept in files, as templates."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from llmeval_tui.core.files.rows import read_rows
from llmeval_tui.core.importers.promptfoo import files, nunjucks, schema
from llmeval_tui.core.importers.promptfoo.findings import Findings, UnsupportedError
from llmeval_tui.core.importers.promptfoo.keys import HOLDS_A_KEY
from llmeval_tui.core.model.errors import SuiteError
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.providers.keys import VENDOR_KEY

CHAT = re.compile(r'\s*(- role:|\[\s*\{\s*"(role|content)")')

_PATH = re.compile(
    r"(file|portkey|langfuse|helicone)://.+|exec:.+"
    r"|[^\n{]+\.(txt|md|j2|jsonl?|ya?ml|csv|py|[cm]?[jt]s|sh|rb)(:\w+)?"
)
_SEPARATOR = re.compile(r"^[ \t]*---[ \t]*$", re.MULTILINE)


@dataclass(frozen=True, slots=True, kw_only=True)
class Prompt:
    place: str
    label: str
    input: str
    instructions: str = ""
    messages: list[dict[str, str]] = field(default_factory=list)
    """The turns between those two."""
    images: list[str] = field(default_factory=list)
    """The address of each that goes with `input`."""
    file: Path | None = None
    """The file that it came from."""
    settings: dict[str, Json]
    """They prevail over the provider's."""

    @property
    def templates(self) -> list[str]:
        return [self.instructions, *(turn["content"] for turn in self.messages), self.input]


def read_prompts(value: Json, folder: Path, findings: Findings) -> Iterator[Prompt]:
    """Those that can be converted."""
    if isinstance(value, dict):
        value = [{"raw": raw, "label": label} for raw, label in value.items()]
    for place, entry in schema.entries(value, "prompts"):
        written = schema.Prompt.read({"raw": entry} if isinstance(entry, str) else entry, place)
        try:
            texts = list(_texts(written.raw or written.id, folder))
        except UnsupportedError as error:
            findings.unsupported("prompt", place, str(error))
            continue
        for number, (name, text, file) in enumerate(texts, start=1):
            at = place if len(texts) == 1 else f"{place} #{number}"
            try:
                yield replace(_prompt(text, at, written.label or name, written.config), file=file)
            except UnsupportedError as error:
                findings.unsupported("prompt", at, str(error))


def _texts(raw: str, folder: Path) -> Iterator[tuple[str, str, Path | None]]:
    """Each with its name and its file, if it has them."""
    if not _PATH.fullmatch(raw):
        yield "", raw, None
        return
    for path in files.paths_of(raw, folder):
        if path.suffix == ".txt":
            parts = _SEPARATOR.split(files.text_of(path).replace("\r\n", "\n"))
            yield from ((path.stem, part.strip(), path) for part in parts if part.strip())
        elif path.suffix == ".csv":
            for row in read_rows(path, expected=["prompt", "label"]):
                if "prompt" not in row.values:
                    raise UnsupportedError('its table has no column named "prompt"')
                yield row.values.get("label", ""), row.values["prompt"].strip(), None
        elif path.suffix in (".md", ".j2", *files.DATA_SUFFIXES):
            yield path.stem, _file_prompt(path), path
        else:
            raise UnsupportedError(f"prompts are not read from {path.suffix} files")


def _file_prompt(path: Path) -> str:
    text = files.text_of(path)
    if path.suffix in files.DATA_SUFFIXES:
        # Comments may come before the first message.
        text = re.sub(r"\A(\s*(#.*|---)\n)+", "", text)
        if not CHAT.match(text):
            raise UnsupportedError("its file is not a list of messages")
    return text


def _prompt(text: str, place: str, label: str, settings: dict[str, Json]) -> Prompt:
    if not text.strip():
        raise UnsupportedError("it is empty")
    if VENDOR_KEY.search(text):
        raise UnsupportedError(HOLDS_A_KEY)
    if not CHAT.match(text):
        return Prompt(place=place, label=label, input=nunjucks.to_jinja(text), settings=settings)
    turns, images = _turns(text)
    system = turns.pop(0)["content"] if turns[0]["role"] in ("system", "developer") else ""
    roles = [turn["role"] for turn in turns]
    if roles[-1:] != ["user"] or not set(roles) <= {"user", "assistant"}:
        raise UnsupportedError(
            "a chat has at most one system message, first, and ends with a user's"
        )
    return Prompt(
        place=place,
        label=label,
        instructions=system,
        messages=turns[:-1],
        input=turns[-1]["content"],
        images=images,
        settings=settings,
    )


def _turns(text: str) -> tuple[list[dict[str, str]], list[str]]:
    """And the images of the last."""
    try:
        messages = files.parse_data(text, "prompt", is_json=text.lstrip().startswith("["))
    except SuiteError:
        raise UnsupportedError("its messages cannot be read until a template is filled") from None
    turns = []
    images: list[str] = []
    for message in messages:
        if images:
            raise UnsupportedError("it has an image before its last message")
        match message:
            case {"role": str(role), "content": str() | list() as content, **rest} if not rest:
                if files.is_reference(content):
                    raise UnsupportedError("one of its messages is kept in another file")
                words, images = (content, []) if isinstance(content, str) else _parts(content)
                turns.append({"role": role, "content": nunjucks.to_jinja(words)})
            case _:
                raise UnsupportedError("one of its messages is more than a role and a text")
    return turns, images


def _parts(content: list[Json]) -> tuple[str, list[str]]:
    """The text and the images of a message, as OpenAI or Anthropic write them."""
    texts, images = [], []
    for part in content:
        match part:
            case {"type": "text" | "input_text", "text": str(text)}:
                texts.append(text)
            case {"image_url": {"url": str(url)} | str(url)} | {"source": {"url": str(url)}}:
                images.append(url)
            case {"type": "image", "source": {"media_type": str(media), "data": str(data)}}:
                images.append(f"data:{media};base64,{data}")
            case _:
                raise UnsupportedError("a part of one of its messages is neither text nor an image")
    return "\n\n".join(texts), list(map(nunjucks.to_jinja, images))
