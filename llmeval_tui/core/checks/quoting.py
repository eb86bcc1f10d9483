"""Text as it appears in a verdict's detail: short, and with nothing invisible."""

from unicodedata import combining, is_normalized

_WIDTH = 200


def quoted(text: str, around: int = 0) -> str:
    """In quotes, with line ends and odd spaces escaped. A long text is cut near one position."""
    start = max(0, min(around - _WIDTH // 2, len(text) - _WIDTH))
    end = start + _WIDTH
    shown = _with_marks_apart(repr(text[start:end]))
    return f"{'…' if start else ''}{shown}{'…' if end < len(text) else ''}"


def clipped(text: str) -> str:
    return _with_marks_apart(text if len(text) <= _WIDTH else f"{text[:_WIDTH]}…")


def _with_marks_apart(text: str) -> str:
    """An accent that is written after its letter is escaped, or it would look like one on it."""
    if is_normalized("NFC", text):
        return text
    return "".join(ascii(each)[1:-1] if combining(each) else each for each in text)


def shared_start(left: str | list[str], right: str | list[str]) -> int:
    """How many characters or lines come before the first difference."""
    differences = (
        at for at, pair in enumerate(zip(left, right, strict=False)) if pair[0] != pair[1]
    )
    return next(differences, min(len(left), len(right)))


def bounds(low: int | None, high: int | None) -> str:
    """Inclusive bounds on a count, in words."""
    if high is None:
        return f"at least {low:,}"
    if low == high:
        return f"exactly {high:,}"
    return f"{low:,} to {high:,}" if low else f"at most {high:,}"
