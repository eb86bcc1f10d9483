from typing import Literal

from llmeval_tui.core.checks.base import Check, Kind


class Golden(Check):
    kind: Kind[Literal["golden"]]
    path: str
    expected: str | None = None
