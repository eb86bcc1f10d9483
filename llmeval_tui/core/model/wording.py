"""The small phrases that problems are made of."""

import difflib
from collections.abc import Iterable, Iterator
from itertools import islice

from llmeval_tui.core.model.text import excerpt, plain

_MAX_COMPARED = 20_000
_SHORTEST_WITH_A_SLIP = 5


def quoted(text: object) -> str:
    return f'"{plain(excerpt(str(text), 60))}"'


def listed(names: Iterable[object], limit: int = 12) -> str:
    shown = [plain(excerpt(str(name), 40)) for name in islice(names, limit + 1)]
    return ", ".join(shown[:limit]) + (", …" if len(shown) > limit else "")


def closest(word: str, choices: Iterable[str], likeness: float = 0.7) -> str | None:
    folded = {choice.casefold(): choice for choice in islice(choices, _MAX_COMPARED)}
    matches = difflib.get_close_matches(word[:200].casefold(), folded, n=1, cutoff=likeness)
    return folded[matches[0]] if matches else None


def mistyped(name: str, choices: Iterable[str]) -> str | None:
    """The choice that differs only in case or punctuation, or by one letter added, lost or swapped.

    Names of one family, such as `get_user` and `set_user` or `step_1` and `step_10`, differ more.
    """
    typed = _letters(name)
    for choice in islice(choices, _MAX_COMPARED):
        meant = _letters(choice)
        if meant in _slips(typed) or (len(meant) > len(typed) and typed in _slips(meant)):
            return choice
    return None


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name[:200].casefold()))


def _slips(word: str) -> Iterator[str]:
    yield word
    for at in range(len(word) if len(word) >= _SHORTEST_WITH_A_SLIP else 0):
        if word[at].isalpha():
            yield word[:at] + word[at + 1 :]
            yield word[:at] + word[at : at + 2][::-1] + word[at + 2 :]


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """The question, or nothing if no choice is close."""
    match = closest(word, choices)
    return "" if match is None else f"Did you mean {quoted(match)}?"


def suggest(word: str, choices: Iterable[str], plural: str, limit: int = 12) -> str:
    """The closest choice, or else what there is to choose from."""
    choices = list(choices)
    if not choices:
        return f"There are no {plural}."
    return did_you_mean(word, choices) or f"The {plural} are: {listed(choices, limit)}."
