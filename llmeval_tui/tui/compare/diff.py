"""Two answers with the words marked that only one of them has."""

import re
from difflib import SequenceMatcher
from itertools import compress, count
from operator import ne

from textual.content import Content, Span

from llmeval_tui.core.model.text import counted, plain
from llmeval_tui.tui.text import shown

_WORD = re.compile(r"\w+|\S")
_SHOWN = 6000
"""Characters of each answer. Matching takes quadratic time."""
_LEAD_IN = 200
_STYLES = "underline on $secondary 30%", "underline on $primary 30%"


def word_diff(a: str, b: str) -> tuple[Content, Content]:
    """Long answers are cut to a window that opens just before they part."""
    start = 0
    if max(len(a), len(b)) > _SHOWN and a != b:
        parting = next(compress(count(), map(ne, a, b)), min(len(a), len(b)))
        start = max(0, parting - _LEAD_IN)
    texts = [plain(text[start : start + _SHOWN]).expandtabs(4) for text in (a, b)]
    words = [list(_WORD.finditer(text)) for text in texts]
    matcher = SequenceMatcher(None, [w[0] for w in words[0]], [w[0] for w in words[1]])
    spans: tuple[list[Span], list[Span]] = [], []
    for tag, *ends in matcher.get_opcodes():
        for side, (first, last) in enumerate((ends[:2], ends[2:])):
            if tag != "equal" and first < last:
                span = Span(words[side][first].start(), words[side][last - 1].end(), _STYLES[side])
                spans[side].append(span)
    if not any(spans) and texts[0] != texts[1]:
        texts = [text.translate({ord(" "): "·", ord("\n"): "↵\n"}) for text in texts]
    left, right = (
        _with_cuts(Content(text, marked), start, len(whole) - start - _SHOWN)
        for text, marked, whole in zip(texts, spans, (a, b), strict=True)
    )
    return left, right


def _with_cuts(window: Content, before: int, after: int) -> Content:
    if before:
        window = shown(f"… {counted(before, 'character')} alike\n", "italic $text-muted") + window
    if after > 0:
        window += shown(f"\n… {counted(after, 'more character')}", "italic $text-muted")
    return window
