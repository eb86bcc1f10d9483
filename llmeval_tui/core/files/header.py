"""Finding a table's header under any title, and matching its names however they are spelt."""

import unicodedata
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

SAMPLED_RECORDS = 30


class Record(NamedTuple):
    """The cells of one row of a table, and the line on which it starts."""

    line: int
    cells: list[str]


@lru_cache(maxsize=4096)
def plain_name(header: str) -> str:
    """A header as a variable's name: `Best Answer` is `best_answer`."""
    folded = unicodedata.normalize("NFKC", header).strip().lower()
    # Vowel signs and tone marks belong to their words, though `\w` leaves them out.
    kept = (
        c if c.isalnum() or c == "_" or unicodedata.category(c)[0] == "M" else " " for c in folded
    )
    return "_".join("".join(kept).split()) or folded


def variable_name(header: str) -> str:
    """How a template can spell a column. No name starts with a digit, so `7b` is `_7b`."""
    name = header if header.isidentifier() else plain_name(header)
    return f"_{name}" if name[:1].isdigit() else name


def by_plain_name(headers: Iterable[str]) -> dict[str, str]:
    """Of headers that share a plain name, as `C` and `C++` do, one that is all letters has it."""
    sharing: dict[str, list[str]] = {}
    for header in headers:
        sharing.setdefault(plain_name(header), []).append(header)
    found = {}
    for name, alike in sharing.items():
        owners = alike if len(alike) == 1 else [each for each in alike if spelling(each) == name]
        if len(owners) == 1:
            found[name] = owners[0]
    return found


def spelling(header: str) -> str:
    """Headers that differ in no more than letter case and spacing are the same header."""
    return "_".join(unicodedata.normalize("NFKC", header).lower().split())


def matches(record: Record, expected: Collection[str]) -> int:
    """How many of the `expected` plain names the record has."""
    return len(
        {plain_name(cell) for cell in record.cells if len(cell) < 200}.intersection(expected)
    )


def filled(record: Record) -> int:
    return sum(1 for cell in record.cells if cell.strip())


def agreement(sample: Sequence[Record], index: int) -> float:
    """The share of the records below `index` that have as many cells as it has."""
    below = sample[index + 1 :]
    alike = sum(len(record.cells) == len(sample[index].cells) for record in below)
    return alike / len(below) if below else 0


def find_header(sample: Sequence[Record], expected: Collection[str]) -> int:
    """Its index among the first records that are not blank. Only narrower rows can be a title."""
    candidates, widest = [0], filled(sample[0])
    for index, record in enumerate(sample[1:], start=1):
        wider = filled(record) > widest
        if matches(record, expected):
            if wider or widest == 1:
                candidates.append(index)
        elif wider and agreement(sample, index) > 0.5:
            candidates.append(index)
        widest = max(widest, filled(record))
    return max(candidates, key=lambda n: (matches(sample[n], expected), filled(sample[n]) > 1))
