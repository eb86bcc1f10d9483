"""The sizes past which input is refused."""

MIB = 1024 * 1024

MAX_SUITE_BYTES = 64 * MIB
MAX_TEXT_BYTES = 4 * MIB
"""A cell, a row or an answer."""
MAX_REPLY_BYTES = 16 * MAX_TEXT_BYTES
"""All that a server or an agent sends: an answer with its escapes, framing and steps."""
MAX_TOKENS = 10**12
"""A count past this is no measurement, and its sums would overflow the store."""
MAX_NESTING = 64
MAX_CASES = 1_000_000
MAX_CONFIGURATIONS = 100
MAX_INCLUDES = 50
MAX_CHECKS = 64
MAX_STEPS = 1_000
MAX_TURNS = 200
"""Of a case's own, and again of its simulated user's."""
MAX_LIMIT_MS = 3_600_000


def too_deep(value: object, room: int = MAX_NESTING) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return not room or any(too_deep(item, room - 1) for item in items if type(item) is not str)
