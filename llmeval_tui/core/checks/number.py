from typing import Literal

from llmeval_tui.core.checks.base import Check, Kind


class Number(Check):
    kind: Kind[Literal["number"]]
    expected: int | float | str
    tolerance: float = 0
