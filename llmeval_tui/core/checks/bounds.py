"""Inclusive bounds on a count, in words."""


def wording(low: int | None, high: int | None) -> str:
    if high is None:
        return f"at least {low:,}"
    if low == high:
        return f"exactly {high:,}"
    return f"{low:,} to {high:,}" if low else f"at most {high:,}"
