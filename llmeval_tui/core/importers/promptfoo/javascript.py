"""The few JavaScript expressions whose meaning can be read from their shape."""

import json
import re

from llmeval_tui.core.importers.promptfoo.files import IS_CODE
from llmeval_tui.core.importers.promptfoo.findings import UnsupportedError
from llmeval_tui.core.model.strict import Json

_TEXT = r"""'[^'\\\n]*'|"[^"\\\n]*\""""
_STEP = rf"\.(?!length\b)[A-Za-z_]\w*|\[(?:\d+|{_TEXT})\]"
_SEARCH = re.compile(
    rf"(!?)output(\.toLowerCase\(\))?\.(includes|startsWith|endsWith)\(({_TEXT})\)"
)
_LENGTH = re.compile(r"output\.length\s*([<>]=?)\s*(\d{1,7})")
_FIELD = re.compile(
    rf"JSON\.parse\(output\)((?:{_STEP})+)\s*===\s*"
    rf"({_TEXT}|true|false|null|-?(?:0|[1-9]\d{{0,14}})(?:\.\d+)?)"
)
_REPLY_PATH = re.compile(rf"json((?:{_STEP})*)")
_SEARCHES = {"includes": "contains", "startsWith": "starts_with", "endsWith": "ends_with"}
_BOUNDS = {"<": ("max", -1), "<=": ("max", 0), ">": ("min", 1), ">=": ("min", 0)}


def to_checks(code: str) -> list[dict[str, Json]]:
    """From conditions joined by `&&`. Raises UnsupportedError."""
    if "\n" in code.rstrip():  # Several lines are a function's body, which needs a `return`.
        raise UnsupportedError(IS_CODE)
    return [_check(part.strip()) for part in code.strip().removesuffix(";").split("&&")]


def reply_pointer(code: str) -> str:
    """From a `transformResponse` such as `json.choices[0].text`. Raises UnsupportedError."""
    if code.strip() == "text":
        return ""
    if match := _REPLY_PATH.fullmatch(code.strip().replace("?.[", "[").replace("?.", ".")):
        return _pointer(match[1])
    raise UnsupportedError("its transformResponse is more than a path, and code is not run")


def _check(condition: str) -> dict[str, Json]:
    if match := _LENGTH.fullmatch(condition):
        bound, shift = _BOUNDS[match[1]]
        return {"kind": "character_count", bound: int(match[2]) + shift}
    if match := _FIELD.fullmatch(condition):
        expected = match[2][1:-1] if match[2][0] in "'\"" else json.loads(match[2])
        return {"kind": "json_equals", "pointer": _pointer(match[1]), "expected": expected}
    if match := _SEARCH.fullmatch(condition):
        negated, lowered, method, literal = match.groups()
        if not lowered or literal == literal.lower():
            return {
                "kind": _SEARCHES[method],
                "text": literal[1:-1],
                **({"ignore_case": True} if lowered else {}),
                **({} if method == "includes" else {"trim": False}),
                **({"negate": True} if negated else {}),
            }
    raise UnsupportedError(IS_CODE)


def _pointer(path: str) -> str:
    steps = (step[1:] if step[0] == "." else step[1:-1] for step in re.findall(_STEP, path))
    names = (step[1:-1] if step[0] in "'\"" else step for step in steps)
    return "".join("/" + name.replace("~", "~0").replace("/", "~1") for name in names)
