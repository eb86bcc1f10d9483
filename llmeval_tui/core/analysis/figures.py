"""Figures as people read them. Rounding never turns "nearly" into "exactly"."""

import math
from collections.abc import Sequence

from llmeval_tui.core.model.text import excerpt, plain

UNKNOWN = "unknown"
NO_PASS_RATE = "only measured"
"""In place of a pass rate, where nothing was passed or failed."""

_NAME_WIDTH = 48
_NAMES_SHOWN = 3


def rate(share: float | None) -> str:
    """`83%`, or `99.6%` and `<0.1%` where a whole number would claim all or none."""
    return UNKNOWN if share is None else f"{_percent(share)}%"


def rate_beside(share: float, threshold: float) -> str:
    """A rate with as many decimals as keep it on its own side of `threshold`."""
    if not math.isclose(share, threshold, rel_tol=1e-12):
        for decimals in range(10):
            shown = round(share * 100, decimals)
            gap = shown - round(threshold * 100, 10)
            if gap * (share - threshold) > 0 and (0 < shown < 100 or share in (0, 1)):
                return f"{shown:.{decimals}f}%"
    return exact_rate(threshold)


def exact_rate(share: float) -> str:
    """A rate that somebody chose, such as a gate's, unrounded: `99.95%`."""
    return f"{share * 100:.10g}%"


def interval(limits: tuple[float, float]) -> str:
    """`72–94%`."""
    return f"{_percent(limits[0])}–{_percent(limits[1])}%"


def points(difference: float | None, *, signed: bool = True) -> str:
    """A difference of rates: `+12 points`, `-0.4 points`, or without its sign `1 point`."""
    if difference is None:
        return UNKNOWN
    number = _points(difference)
    size = number.lstrip("+-")
    return f"{number if signed else size} {'point' if size == '1' else 'points'}"


def points_interval(limits: tuple[float, float]) -> str:
    """`-3 to +15 points`."""
    return f"{_points(limits[0])} to {_points(limits[1])} points"


def change(share: float | None) -> str:
    """A relative change in cost or time: `+12%`, `-0.4%`."""
    return UNKNOWN if share is None else f"{_points(share)}%"


def p_value(p: float) -> str:
    """`0.049` or `<0.001`, rounded down so that it stays on its side of 0.05."""
    return "<0.001" if p < 0.001 else f"{math.floor(round(p * 1000, 9)) / 1000:.3f}"


def score(value: float | None) -> str:
    """`0.895`."""
    return UNKNOWN if value is None else f"{value:z.3f}"


def score_beside(value: float, threshold: float) -> str:
    """A score with as many decimals as keep it on its own side of `threshold`."""
    for decimals in range(3, 10):
        if (round(value, decimals) - threshold) * (value - threshold) > 0:
            return f"{value:z.{decimals}f}"
    return score(value)


def score_interval(limits: tuple[float, float]) -> str:
    """`0.884–0.906`."""
    return ("–" if limits[0] >= 0 else " to ").join(map(score, limits))


def score_change(difference: float | None) -> str:
    """`+0.012`, or `-0.0004` where three decimals would show no change."""
    if difference is None:
        return UNKNOWN
    size = round(abs(difference), 9)
    number = _significant(size, 1) if size < 0.001 else f"{size:.3f}"
    return ("" if not size else "+" if difference > 0 else "-") + number


def kappa(value: float | None) -> str:
    """`0.86`."""
    return "undefined" if value is None else f"{value:z.2f}"


def milliseconds(ms: float | None) -> str:
    """`0.42 ms`, `442 ms`, `1.25 s`, `73.0 s`."""
    if ms is None:
        return UNKNOWN
    if ms < 9.95:
        return f"{_significant(ms, 2)} ms"
    if ms < 999.5:
        return f"{ms:.0f} ms"
    return f"{ms / 1000:,.{2 if ms < 9995 else 1}f} s"


def tokens(count: float | None) -> str:
    """`1,184`."""
    return UNKNOWN if count is None else f"{count:,.0f}"


def dollars(usd: float | None) -> str:
    """`$12.40`, `$0.0031`. Only what is free shows as `$0.00`."""
    if usd is None:
        return UNKNOWN
    size = abs(usd)
    number = _significant(size, 2) if 0 < size < 0.1 else f"{size:,.2f}"
    return f"{'-' if usd < 0 else ''}${number}"


def name(identifier: str) -> str:
    """An id from outside, made safe and short enough for a sentence."""
    return excerpt(plain(identifier), _NAME_WIDTH)


def names(identifiers: Sequence[str]) -> str:
    """`a, b and c`, or `a, b, c and 4 more`."""
    parts = [name(identifier) for identifier in identifiers[:_NAMES_SHOWN]]
    if len(identifiers) > _NAMES_SHOWN:
        parts.append(f"{len(identifiers) - _NAMES_SHOWN:,} more")
    return " and ".join(filter(None, (", ".join(parts[:-1]), *parts[-1:])))


def _percent(share: float) -> str:
    for decimals in (0, 1):
        shown = round(share * 100, decimals)
        if 0 < shown < 100 or share in (0, 1):
            return f"{shown:.{decimals}f}"
    return "<0.1" if share < 0.5 else ">99.9"


def _points(difference: float) -> str:
    size = round(abs(difference) * 100, 9)
    if not size:
        return "0"
    number = _significant(size, 1) if size < 1 else f"{size:.0f}"
    return ("+" if difference > 0 else "-") + number


def _significant(value: float, digits: int) -> str:
    """A small number to so many significant digits, never in exponent form."""
    if not value:
        return "0"
    exponent = int(f"{value:.{digits - 1}e}".partition("e")[2])
    return f"{value:.{max(0, digits - 1 - exponent)}f}"
