"""A histogram on one line of text."""

import math
from collections.abc import Sequence

from textual.content import Content

_LEVELS = "▁▂▃▄▅▆▇█"


def histogram_line(counts: Sequence[int], each: int = 1) -> Content:
    """`··▁▁▃█▅▂·▁`, with `each` cells for a bar. However low, a bar that is not empty shows."""
    top = max(counts, default=0)
    return Content.assemble(
        *(
            (_LEVELS[math.ceil(count / top * len(_LEVELS)) - 1] * each, "$primary")
            if count
            else ("·" * each, "$foreground 25%")
            for count in counts
        )
    )
