from typing import Literal

from pydantic import Field

from llmeval_tui.core.checks.base import Check, Kind
from llmeval_tui.core.model.strict import Json


class JsonSchema(Check):
    kind: Kind[Literal["json_schema"]]
    unfence: bool = False
    source: dict[str, Json] | bool | str = Field(alias="schema")
