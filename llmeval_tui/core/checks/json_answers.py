from typing import Literal

from llmeval_tui.core.checks.base import Check, Kind
from llmeval_tui.core.model.strict import Json


class JsonValid(Check):
    kind: Kind[Literal["json_valid"]]
    unfence: bool = False


class JsonEquals(Check):
    kind: Kind[Literal["json_equals"]]
    unfence: bool = False
    expected: Json = None
    expected_json: str | None = None
    pointer: str = ""
