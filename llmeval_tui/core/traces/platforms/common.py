"""What the adapters share."""

from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.traces.values import as_text

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NS_SINCE_1973 = 10**17


def nanoseconds(time: Json) -> int:
    """Of an ISO time, in UTC unless it says, or of seconds or a smaller unit. 0 for none."""
    if not time:
        return 0
    if isinstance(time, str):
        moment = datetime.fromisoformat(time)
        moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        return (moment - _EPOCH) // timedelta(microseconds=1) * 1000
    if not 1 <= time < 2**63:
        raise ValueError("a time is out of range")
    while time < _NS_SINCE_1973:
        time *= 1000
    return int(time)


def span_id(value: Json) -> str:
    if not value or not isinstance(value, str):
        raise ValueError("an id is not text")
    return value.lower().encode(errors="replace").decode()


def parent_id(value: Json) -> str | None:
    return span_id(value) if value else None


def as_attributes(values: Mapping[str, Json]) -> dict[str, Json]:
    """As OTLP holds them: nothing for None, and objects and lists as JSON text."""
    return {
        key: as_text(value) if isinstance(value, dict | list) else value
        for key, value in values.items()
        if value is not None
    }
