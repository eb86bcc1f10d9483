"""A suite with the files that it links to put in place: `include`, and `{file: …}` for a text."""

import os
import re
from pathlib import Path

from llmeval_tui.core.files.disk import read_text
from llmeval_tui.core.files.document import Document, read_document
from llmeval_tui.core.files.source import Keys, Line, Source
from llmeval_tui.core.model.errors import Diagnostic, InputError, SuiteError
from llmeval_tui.core.model.limits import MAX_INCLUDES, MAX_TEXT_BYTES, MIB
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.wording import listed, quoted
from llmeval_tui.core.suite.schema import SuiteFile
from llmeval_tui.core.suite.shapes import Shape, fields_in, resolve

TEXT_FIELDS = ("instructions", "input", "rubric")
"""Those that may be written as `{file: PATH}`."""
DATA_SUFFIXES = (".yaml", ".yml", ".json")
_SUITE = Shape(model=SuiteFile)
_SHARED_LISTS = ("configurations", "judges", "embedders", "users", "tools")
_ADDED_DEFAULTS = ("checks", "context", "tags")
"""These add up, as they do for a case, so that no shared check is dropped unnoticed."""
_PATH_FIELDS = ("path", "schema", "entry", "python", "workspace", "files", "attachments", "state")
_OWN_NAME = re.compile(r"\{\{\s*case_id\b")


class _TextFile(Document):
    def __init__(self, path: Path, text: str) -> None:
        super().__init__(str(path), "", json_format=False)
        self.source, self.data = Source(str(path), text), text

    def diagnostic(self, keys: Keys, message: str, fix: str, *, at_key: bool) -> Diagnostic:
        line = next((key for key in keys if isinstance(key, Line)), 1)
        return self.source.diagnostic(self.source.start_of(line), message, fix)


class Linked:
    """The data of a whole suite, and the way back from each value to the file that holds it."""

    def __init__(
        self,
        document: Document,
        directory: Path,
        shape: Shape = _SUITE,
        includers: "_Includers | None" = None,
    ) -> None:
        self.document = document
        self.directory = directory
        self.data = resolve(document.data, shape)
        self.problems = list(document.problems)
        self.files: list[Path] = []
        """Those linked to, whether or not they could be read."""
        self.is_whole = True
        """False if a file is missing from the data, so that more checking would mislead."""
        self._texts: dict[Keys, Document] = {}
        self._origins: dict[Keys, tuple[Linked, Keys]] = {}
        """Of the values that were included."""
        self._moved: dict[Keys, Keys] = {}
        """Where this file's own items are written, once included ones stand before them."""
        self._read_texts(shape)
        if shape is _SUITE and isinstance(self.data, dict):
            self.data.pop("$schema", None)  # It tells an editor where the JSON Schema is.
            self._include(includers or _Includers(Path(document.source.file)))

    def place(self, keys: Keys) -> tuple[Document, Keys]:
        """The file in which the value at `keys` is written, and its keys there."""
        for length in range(min(len(keys), 3), 0, -1):
            if moved := self._moved.get(keys[:length]):
                return self._text_place((*moved, *keys[length:]))
            if origin := self._origins.get(keys[:length]):
                return origin[0].place((*origin[1], *keys[length:]))
        return self._text_place(keys)

    def _text_place(self, keys: Keys) -> tuple[Document, Keys]:
        for length in range(len(keys), 0, -1):
            if text := self._texts.get(keys[:length]):
                return text, keys[length:]
        return self.document, tuple(key for key in keys if not isinstance(key, Line))

    def _refuse(self, keys: Keys, message: str, fix: str = "", *, at_key: bool = False) -> None:
        self.is_whole = False
        self.problems.append(self.document.diagnostic(keys, message, fix, at_key=at_key))

    def _failed(self, keys: Keys, error: InputError) -> None:
        self.is_whole = False
        if isinstance(error, SuiteError):
            self.problems += error.diagnostics
        else:
            self._refuse(keys, str(error))

    def _read_texts(self, whole: Shape) -> None:
        if self.document.source.text and "file" not in self.document.source.text:
            return  # Spares a large suite the walk.
        read: dict[tuple[Path, bool], Document] = {}
        for keys, owner, name, shape in fields_in(self.data, whole):
            link = owner[name]
            if name not in TEXT_FIELDS or not isinstance(link, dict) or "file" not in link:
                continue
            if len(link) > 1 or not isinstance(link["file"], str):
                self._refuse(keys, f"{quoted(name)} names no file", "Write {file: PATH} alone.")
                continue
            path = self.directory / link["file"]
            is_list = bool(shape.items) and path.suffix.lower() in DATA_SUFFIXES
            try:
                if (path, is_list) not in read:
                    self.files.append(path)
                    read[path, is_list] = read_document(path) if is_list else _read_prose(path)
                    self.problems += read[path, is_list].problems
                content = resolve(read[path, is_list].data, shape)
                if not (content.strip() if isinstance(content, str) else content):
                    raise InputError(f"{path} is empty. Write the {name} in it, and save it.")
            except InputError as error:
                self._failed((*keys, "file"), error)
            else:
                owner[name] = content
                self._texts[keys] = read[path, is_list]

    def _include(self, includers: "_Includers") -> None:
        names = self.data.pop("include", [])
        names = [names] if isinstance(names, str) else names
        if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
            self._refuse(("include",), '"include" is no list of files', "Write [common.yaml].")
            return
        # The last prevails, and each one's items go before those that are there.
        for index, name in reversed(list(enumerate(names))):
            path = self.directory / name
            try:
                if includers.enter(path):
                    self.files.append(path)
                    try:
                        self._take(Linked(read_document(path), path.parent, _SUITE, includers))
                    finally:
                        includers.leave()
            except InputError as error:
                self._failed(("include", index), error)

    def _take(self, other: "Linked") -> None:
        if not isinstance(other.data, dict):
            raise InputError(f"{other.document.source.file} has no configurations or defaults.")
        other._move_paths(Path(os.path.relpath(other.directory, self.directory)))
        for name, value in other.data.items():
            if name in _SHARED_LISTS:
                self._merge(other, self.data, (name,), value, adds=True)
            elif name == "defaults" and isinstance(value, dict):
                own = self.data.setdefault(name, {})
                for field, item in value.items() if isinstance(own, dict) else ():
                    adds = field in (*_ADDED_DEFAULTS, "vars")
                    self._merge(other, own, (name, field), item, adds=adds)
            else:
                shared = [each for each in _SHARED_LISTS if each in SuiteFile.model_fields]
                fix = f'An included file shares {listed(shared)} and a mapping of "defaults".'
                other._refuse((name,), f"{quoted(name)} cannot be included", fix, at_key=True)
        self.files += other.files
        self.problems += other.problems
        self.is_whole &= other.is_whole

    def _merge(self, other: "Linked", own: Json, keys: Keys, theirs: Json, *, adds: bool) -> None:
        name = keys[-1]
        mine = own.get(name)
        if name not in own:
            own[name] = theirs
            self._origins[keys] = other, keys
        elif adds and isinstance(mine, list) and isinstance(theirs, list):
            taken = set(map(_name_of, mine)) - {None}
            kept = [n for n, item in enumerate(theirs) if _name_of(item) not in taken]
            own[name] = [theirs[n] for n in kept] + mine
            self._shift(keys, len(mine), len(kept))
            self._origins |= {(*keys, at): (other, (*keys, n)) for at, n in enumerate(kept)}
        elif adds and isinstance(mine, dict) and isinstance(theirs, dict):
            own[name] = theirs | mine
            added = theirs.keys() - mine.keys()
            self._origins |= {(*keys, key): (other, (*keys, key)) for key in added}
        elif adds and isinstance(mine, list | dict):
            kind = "a list" if isinstance(mine, list) else "a mapping"
            other._refuse(keys, f"{quoted(name)} must be {kind}")

    def _shift(self, keys: Keys, count: int, by: int) -> None:
        """The first `count` items of the list at `keys` are now `by` places further on."""
        whole = self._origins.get(keys)
        for index in reversed(range(count)):
            old, new = (*keys, index), (*keys, index + by)
            origin = self._origins.pop(old, None) or (whole and (whole[0], (*whole[1], index)))
            if old in self._moved or not origin:
                self._moved[new] = self._moved.pop(old, old)
            else:
                self._origins[new] = origin

    def _move_paths(self, folder: Path) -> None:
        """Paths are written from this file's folder, and are read from the including file's."""
        for _, owner, name, _ in fields_in(self.data, _SUITE) if folder.parts else ():
            if name in _PATH_FIELDS:
                owner[name] = _moved_path(owner[name], name, folder)


class _Includers:
    """The files that one suite has included, and those that are being read."""

    def __init__(self, suite: Path) -> None:
        self._open = [suite]
        self._seen: set[str] = set()

    def enter(self, path: Path) -> bool:
        """False for a file that another has included already. Raises InputError."""
        real = os.path.realpath(path)
        if real in map(os.path.realpath, self._open):
            circle = " includes ".join(each.name for each in (*self._open, path))
            raise InputError(f"the files include each other in a circle: {circle}.")
        if real in self._seen:
            return False
        if len(self._seen) == MAX_INCLUDES:
            raise InputError(f"the suite includes more files than the limit of {MAX_INCLUDES}.")
        self._seen.add(real)
        self._open.append(path)
        return True

    def leave(self) -> None:
        self._open.pop()


def _read_prose(path: Path) -> _TextFile:
    """The same text however an editor ends its lines and its file."""
    if path.is_file() and path.stat().st_size > MAX_TEXT_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_TEXT_BYTES // MIB} MiB.")
    text = read_text(path).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return _TextFile(path, text.rstrip("\n"))


def _name_of(item: Json) -> str | None:
    name = (item.get("id") or item.get("name")) if isinstance(item, dict) else None
    return name if isinstance(name, str) else None


def _moved_path(value: Json, field: str, folder: Path) -> Json:
    if isinstance(value, list):
        return [_moved_path(item, field, folder) for item in value]
    if field == "state":
        is_link = isinstance(value, dict) and value.keys() == {"file"}
        return {"file": _moved_path(value["file"], "path", folder)} if is_link else value
    if not isinstance(value, str) or value.startswith(("~", "$")):
        return value
    if value.startswith("{{") and not _OWN_NAME.match(value):
        return value  # A case gives this path, from the suite's folder.
    is_module = field == "entry" and ".py:" not in value
    is_program = field == "python" and len(Path(value).parts) == 1
    return value if is_module or is_program else (folder / value).as_posix()
