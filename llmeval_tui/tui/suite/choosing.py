"""The two views of the tab without a suite: the welcome on a first launch, and the picker."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal, TypeAlias

from textual import on
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message
from textual.widgets import OptionList, Static
from textual.widgets.option_list import Option

from llmeval_tui.core.api.samples import default_suite_path, samples_directory
from llmeval_tui.core.files.disk import read_text
from llmeval_tui.core.files.document import Document
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.suite.load import find_suites
from llmeval_tui.tui.paths import is_sample, is_table, short_path
from llmeval_tui.tui.preferences import recent_suites
from llmeval_tui.tui.text import MUTED, one_line, shown

Step: TypeAlias = Literal["tour", "table", "setup", "new", "path", "browse"]

_STEPS: dict[Step, tuple[str, str]] = {
    "tour": ("Take the tour", "8 seconds, simulated, needs no key"),
    "table": ("Start from a table", "your cases, in a CSV file or a workbook"),
    "setup": ("Set up your own model", "OpenAI, Anthropic, Ollama and others"),
    "new": ("Write a new suite", "from a starter that runs at once"),
    "browse": ("Open a sample", "agents, judges, spreadsheets and more"),
    "path": ("Open a path…", "a suite or a table anywhere else"),
}
_WORDMARK = """\
▀█  ▀█                            ▀█
 █   █  █▀▀█▀▀▄ ▄▀▀▀▄ █   █  ▀▀▀▄  █
 █   █  █  █  █ █▀▀▀▀ ▀▄ ▄▀ ▄▀▀▀█  █
 ▀▀  ▀▀ ▀  ▀  ▀  ▀▀▀    ▀    ▀▀▀▀  ▀▀"""
_PROMISE = "Which model, prompt or agent should you ship,\nand how sure can you be?"
_NAME_WIDTH = 24
_MOST_TABLES = 30
_MOST_FOLDERS = 50
_LARGEST_DESCRIBED = 20_000
"""In bytes. Reading larger suites for their descriptions would hold up the list."""


@dataclass(frozen=True, slots=True)
class Shelf:
    """The suites at hand. Each is listed once."""

    here: Sequence[Path]
    tables: Sequence[Path]
    recent: Sequence[Path]
    samples: Sequence[Path]

    @classmethod
    def around(cls, folder: Path) -> "Shelf":
        here = [path for path in find_suites(folder) if is_sample(folder) or not is_sample(path)]
        seen = {path.resolve() for path in here}
        recent = [path for path in recent_suites() if path not in seen and not is_sample(path)]
        samples = [path for path in find_suites(samples_directory()) if path.resolve() not in seen]
        samples.sort(key=lambda path: path != default_suite_path())
        return cls(here, [] if is_sample(folder) else _tables_in(folder), recent, samples)


def _tables_in(folder: Path) -> list[Path]:
    """In it and in its own folders, nearest first. A name with `~$` is a workbook's lock."""
    found: list[Path] = []
    with suppress(OSError):
        inner = sorted(islice(folder.glob("[!.]*/"), _MOST_FOLDERS))
        for each in folder, *inner:
            found += sorted(p for p in each.glob("[!.~]*") if is_table(p) and p.is_file())
    return found[:_MOST_TABLES]


@dataclass(frozen=True, slots=True)
class Entry:
    group: str
    choice: Path | Step
    name: str
    about: str


class Menu(Vertical):
    @dataclass
    class Chosen(Message):
        choice: Path | Step

    def __init__(self) -> None:
        super().__init__()
        self.options = OptionList()
        self._choices: dict[int, Path | Step] = {}

    def offer(self, choice: Path | Step, name: str, about: str, width: int = _NAME_WIDTH) -> None:
        self._choices[self.options.option_count] = choice
        label = one_line(name, width).truncate(width + 2, pad=True)
        self.options.add_option(" " + label + one_line(about, style=MUTED))

    def on_mount(self) -> None:
        self.options.highlighted = min(self._choices)

    @on(OptionList.OptionSelected)
    def _selected(self, event: OptionList.OptionSelected) -> None:
        self.post_message(self.Chosen(self._choices[event.option_index]))


class Welcome(Menu):
    def __init__(self) -> None:
        super().__init__()
        steps: list[Step] = ["tour", "table", "setup", "new", "browse"]
        for step in steps:
            self.offer(step, *_STEPS[step])

    def compose(self) -> ComposeResult:
        with Vertical():
            yield Static(_WORDMARK, id="wordmark")
            yield Static(_PROMISE, id="promise")
            yield self.options
            yield Static("Press Enter to watch two versions of an agent compete.", id="nudge")


class Picker(Menu):
    def __init__(self, entries: Sequence[Entry]) -> None:
        super().__init__()
        width = min(40, max(_NAME_WIDTH, *(len(entry.name) for entry in entries)))
        group = ""
        for entry in entries:
            if entry.group != group:
                gap = Content("\n" if group else "")
                title = gap + shown(entry.group, "bold $text-primary")
                self.options.add_option(Option(title, disabled=True))
                group = entry.group
            self.offer(entry.choice, entry.name, entry.about, width)

    def compose(self) -> ComposeResult:
        self.options.add_class("pane")
        self.options.border_title = "Open a suite"
        yield self.options


def entries(shelf: Shelf, folder: Path) -> Iterator[Entry]:
    """What the picker lists. It reads the files."""
    groups = {"In this folder": shelf.here, "Tables": shelf.tables, "Recent": shelf.recent}
    for group, paths in groups.items():
        for path in paths:
            name = short_path(path, folder)
            about = "write a suite for its rows" if is_table(path) else _about(path)
            yield Entry(group, path, name if len(name) <= 40 else f"…{name[-39:]}", about)
    samples = [
        Entry("Samples", path, short_path(path, samples_directory()), _about(path))
        for path in shelf.samples
    ]
    steps: list[Step] = ["table", "new", "setup", "tour", "path"]
    others = [Entry("Or", step, *_STEPS[step]) for step in steps]
    # The samples are many, and would push these out of sight of someone who has their own work.
    yield from [*others, *samples] if any(groups.values()) else [*samples, *others]


def _about(path: Path) -> str:
    with suppress(InputError, OSError):
        if path.stat().st_size <= _LARGEST_DESCRIBED:
            is_json = path.suffix.lower() == ".json"
            match Document(str(path), read_text(path), json_format=is_json).data:
                case {"description": str(description)}:
                    return description
    return ""
