"""A conversation drawn as a chat, alone or level with another, turn by turn."""

from collections.abc import Iterator, Sequence

from textual.content import Content

from llmeval_tui.core.model.trial import Trial
from llmeval_tui.core.reports.chat import ChatLine, chat
from llmeval_tui.core.reports.excerpts import clip
from llmeval_tui.tui.text import MUTED, colour_of, mark, one_line, shown
from llmeval_tui.tui.widgets.reader import wrapped

_FOLDED_SIZE, _UNFOLDED_SIZE = 1_500, 400_000
"""Characters of one folded message, and of all the lines of an unfolded conversation."""
_MARGIN = " " * 10
_SIGNS = {"call": ("● ", ""), "result": ("  → ", MUTED), "change": ("Δ ", "$text-warning")}


def chat_lines(trial: Trial, width: int, *, unfolded: bool = False) -> Iterator[Content]:
    for number, turn in enumerate(_turns(trial, width, unfolded)):
        yield from [Content(), *turn] if number else turn


def level_chats(trials: Sequence[Trial | None], width: int) -> list[Content]:
    """Each turn starts on the same line on every side."""
    sides = [_turns(t, width, False) if t else [] for t in trials]
    columns: list[list[Content]] = [[] for _ in sides]
    for index in range(max(map(len, sides))):
        top = max(map(len, columns)) + bool(index)
        for column, turns in zip(columns, sides, strict=True):
            if index < len(turns):
                column += [*[Content()] * (top - len(column)), *turns[index]]
    return [Content("\n").join(column) for column in columns]


def _turns(trial: Trial, width: int, unfolded: bool) -> list[list[Content]]:
    turns = chat(trial)
    size = max(_FOLDED_SIZE, _UNFOLDED_SIZE // sum(map(len, turns))) if unfolded else None
    return [
        [drawn for line in lines for drawn in _drawn(line, number, width, size)]
        for number, lines in enumerate(turns, 1)
    ]


def _drawn(line: ChatLine, turn: int, width: int, size: int | None) -> Iterator[Content]:
    """Without a `size`, calls and results take one line each."""
    text = clip(line.text, size or _FOLDED_SIZE)
    if line.kind == "user":
        lead = shown(f"{turn} user".ljust(len(_MARGIN)), "bold $text-secondary")
        yield from wrapped(text, width, "$text-secondary", lead)
    elif line.kind == "assistant":
        yield from wrapped(text, width, lead=shown("assistant ", "bold $text-primary"))
    elif line.kind == "note":
        yield from wrapped(text, width, f"italic {MUTED}")
    elif line.kind in ("violation", "check"):
        status = line.status or "failed"
        yield from wrapped(text, width, colour_of(status), shown(_MARGIN) + mark(status) + " ")
    else:
        sign, style = _SIGNS[line.kind]
        lead = shown(_MARGIN + sign, style or "$text-primary")
        if size or line.kind == "change":
            yield from wrapped(text, width, style, lead)
        else:
            yield (lead + one_line(text, width, style)).truncate(width, ellipsis=True)
