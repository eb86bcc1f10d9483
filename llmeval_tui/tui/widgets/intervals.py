"""An interval drawn on one line of text."""

from textual.content import Content


def interval_bar(
    low: float,
    point: float | None,
    high: float,
    width: int,
    *,
    axis: tuple[float, float] = (0, 1),
    mark_at: float | None = None,
    colour: str = "$primary",
) -> Content:
    """`───━━━●━━━──┼──`, `width` cells wide. A `point` of None is left out.

    `mark_at` is a threshold, such as zero or a gate. However near it lies, the drawing covers it
    only if the interval does.
    """
    if width < 1:
        return Content()

    def cell(value: float) -> int:
        at = cell_of(value, width, axis)
        if mark_at is not None and value != mark_at and at == cell_of(mark_at, width, axis):
            return max(0, min(width - 1, at + (1 if value > mark_at else -1)))
        return at

    cells = [("─", "$foreground 25%")] * width
    for index in range(cell(low), cell(high) + 1):
        cells[index] = ("━", colour)
    if mark_at is not None:
        cells[cell_of(mark_at, width, axis)] = (
            "┿" if low <= mark_at <= high else "┼",
            "$foreground",
        )
    if point is not None:
        cells[cell(point)] = ("●", colour)
    return Content.assemble(*cells).simplify()


def cell_of(value: float, width: int, axis: tuple[float, float] = (0, 1)) -> int:
    """Where `value` falls on a bar, to put a label under it."""
    share = (value - axis[0]) / (axis[1] - axis[0])
    return max(0, min(width - 1, round(share * (width - 1))))
