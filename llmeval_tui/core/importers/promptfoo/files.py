"""Reading a configuration and the files that it names."""

import glob
from decimal import Decimal
from pathlib import Path
from typing import TypeGuard

from llmeval_tui.core.checks.json_values import find
from llmeval_tui.core.files.disk import read_text
from llmeval_tui.core.files.document import Document
from llmeval_tui.core.importers.promptfoo.findings import UnsupportedError
from llmeval_tui.core.model.errors import InputError, SuiteError
from llmeval_tui.core.model.limits import MAX_NESTING
from llmeval_tui.core.model.strict import ExactNumber, Json
from llmeval_tui.core.model.wording import quoted
from llmeval_tui.core.suite.shapes import ANY, resolve

FILE = "file://"
DATA_SUFFIXES = (".yaml", ".yml", ".json")
CODE_SUFFIXES = (".js", ".cjs", ".mjs", ".ts", ".cts", ".mts", ".py", ".rb", ".go", ".sh")
IS_CODE = "it is code, which is not run"


def is_reference(value: Json) -> TypeGuard[str]:
    return isinstance(value, str) and value.startswith(FILE)


def is_code(name: str) -> bool:
    return name.startswith("exec:") or any(part.endswith(CODE_SUFFIXES) for part in name.split(":"))


def paths_of(reference: str, folder: Path) -> list[Path]:
    """The files that a path or a glob names. Raises UnsupportedError for code and for URLs."""
    name = reference.removeprefix(FILE)
    if "://" in name or name.startswith("package:"):
        raise UnsupportedError("it is not a local file, and nothing is fetched")
    if is_code(name):
        raise UnsupportedError(IS_CODE)
    if "*" not in name:
        return [folder / name]
    # Unlike `Path.glob`, this takes absolute patterns.
    matches = sorted(glob.glob(name, root_dir=folder, recursive=True))  # noqa: PTH207
    paths = [path for match in matches if (path := folder / match).is_file()]
    if not paths:
        raise InputError(f"no file in {folder} matches {quoted(name)}.")
    if any(path.suffix in CODE_SUFFIXES for path in paths):
        raise UnsupportedError(IS_CODE)
    return paths


def text_of(path: Path) -> str:
    return read_text(path).removeprefix("\ufeff")


def data_of(path: Path) -> Json:
    return parse_data(text_of(path), str(path), is_json=path.suffix.lower() == ".json")


def parse_data(text: str, name: str, *, is_json: bool = False) -> Json:
    document = Document(name, text, json_format=is_json)
    if document.problems:
        raise SuiteError(document.problems)
    return _with_plain_numbers(resolve(document.data, ANY))


def loaded(value: Json, folder: Path) -> Json:
    """What the file holds if `value` names one, and otherwise `value`."""
    if not is_reference(value):
        return value
    path, *more = paths_of(value, folder)
    if more:
        raise UnsupportedError("it names several files")
    return data_of(path) if path.suffix.lower() in DATA_SUFFIXES else text_of(path).strip()


def with_references(value: Json, root: Json, depth: int = 0) -> Json:
    """With each `$ref: "#/…"` replaced. One that `root` lacks is a JSON Schema's own."""
    if depth > MAX_NESTING:
        raise InputError('a "$ref" leads back to itself. Write one of them out.')
    if isinstance(value, list):
        return [with_references(item, root, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    own = {key: with_references(item, root, depth + 1) for key, item in value.items()}
    pointer = own.get("$ref")
    if not isinstance(pointer, str) or not pointer.startswith("#/"):
        return own
    try:
        target = with_references(find(root, pointer[1:]), root, depth + 1)
    except LookupError:
        return own
    del own["$ref"]
    return target | own if isinstance(target, dict) else target


def _with_plain_numbers(value: Json) -> Json:
    """As JavaScript has them, where `1.10` is 1.1, `2.0` is 2 and `1e-5` is 0.00001."""
    if isinstance(value, dict):
        return {key: _with_plain_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_plain_numbers(item) for item in value]
    if isinstance(value, float) and 1e-6 <= abs(value) < 1e-4:
        return ExactNumber(f"{Decimal(repr(float(value))):f}")
    if isinstance(value, float):
        return int(value) if value.is_integer() else float(value)
    return value
