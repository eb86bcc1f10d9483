"""Exit statuses. A verdict's own, 0, 1 or 3, is its `Decision.exit_code`."""

BAD_INPUT = 2
NO_VERDICT = 3
INTERRUPTED = 130
