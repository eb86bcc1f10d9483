"""The sizes past which input is refused."""

MIB = 1024 * 1024

MAX_SUITE_BYTES = 64 * MIB
MAX_TEXT_BYTES = 4 * MIB
"""A cell, a row or an answer."""
MAX_NESTING = 64
MAX_CASES = 1_000_000
MAX_CONFIGURATIONS = 100
MAX_CHECKS = 64
MAX_STEPS = 1_000
MAX_LIMIT_MS = 3_600_000
