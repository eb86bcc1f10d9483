"""The fields of a record that the user names: its messages, its case and its outcome."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.wording import quoted, suggest
from llmeval_tui.core.traces.trace import Unreadable

_OUTCOMES = {
    **dict.fromkeys(("true", "1", "1.0", "yes", "pass", "passed", "success"), True),
    **dict.fromkeys(("false", "0", "0.0", "no", "fail", "failed", "failure"), False),
}


@dataclass(frozen=True, slots=True)
class TranscriptFields:
    """Keys of a transcript's row, where `info.task` reaches into an object.

    For spans, `case` and `outcome` name attributes.
    """

    messages: str = "messages"
    case: str | None = None
    outcome: str | None = None

    def case_of(self, row: Mapping[str, Json]) -> str | None:
        if self.case is None:
            return None
        value = required(row, self.case, "--case")
        if isinstance(value, dict | list) or not str(value).strip():
            raise Unreadable(f"{quoted(self.case)} must be text or a number to name a case")
        whole = isinstance(value, float) and value.is_integer()
        return str(int(value) if whole else value).strip()

    def outcome_of(self, row: Mapping[str, Json]) -> bool | None:
        if self.outcome is None:
            return None
        value = required(row, self.outcome, "--outcome")
        passed = _OUTCOMES.get(str(value).strip().lower())
        if passed is None:
            raise Unreadable(
                f"{quoted(self.outcome)} is {quoted(value)}, which is neither a pass nor a fail",
                "Write true or false, 1 or 0, or pass or fail.",
            )
        return passed


def required(row: Mapping[str, Json], key: str, flag: str) -> Json:
    """The value under the key that `flag` names."""
    value = row.get(key)
    if value is None:
        value = row
        for name in key.split("."):
            value = value.get(name) if isinstance(value, Mapping) else None
    if value is None or (isinstance(value, float) and math.isnan(value)):
        others = (name for name in row if name != key)
        fix = f"{suggest(key, others, 'keys')} Name the right one with {flag}."
        raise Unreadable(f"there is no value for {quoted(key)}", fix)
    return value
