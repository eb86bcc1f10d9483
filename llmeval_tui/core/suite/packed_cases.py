"""The cases of a large suite, held in a tenth of the memory that they take as objects."""

import pickle
import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import fields
from itertools import chain, islice
from operator import attrgetter
from typing import overload

from llmeval_tui.core.suite.suite import Case

_LEFT_UNPACKED = 10_000
"""Unpacking takes time at every pass over the cases, which a smaller suite is spared."""
_PAGE = 100
"""Few enough that unpacking them holds up no reply that is being timed."""
_MOST_BYTES = 2_000 * _PAGE
"""Each page has its own copy of what the cases share, such as a state, which must stay small."""
_FIELDS = [each.name for each in fields(Case)]


class PackedCases(Sequence[Case]):
    """Quick to go through in order. Each pass, and each look-up, makes new objects."""

    def __init__(self, cases: Iterable[Case] = ()) -> None:
        self._pages: list[list[Case] | bytes] = []
        self._last: list[Case] = []
        self._packs = True
        for case in cases:
            self.append(case)

    def append(self, case: Case) -> None:
        self._last.append(case)
        if len(self._last) == _PAGE:
            packed = None
            if self._packs and len(self) > _LEFT_UNPACKED:
                packed = _packed(self._last)
                self._packs = packed is not None
            self._pages.append(packed or self._last)
            self._last = []

    def __len__(self) -> int:
        return len(self._pages) * _PAGE + len(self._last)

    def __iter__(self) -> Iterator[Case]:
        return chain(chain.from_iterable(map(_unpacked, self._pages)), self._last)

    @overload
    def __getitem__(self, index: int) -> Case: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Case]: ...
    def __getitem__(self, index: int | slice) -> Case | Sequence[Case]:
        if isinstance(index, slice):
            return PackedCases(islice(self, *index.indices(len(self))))
        page, place = divmod(range(len(self))[index], _PAGE)
        return (_unpacked(self._pages[page]) if page < len(self._pages) else self._last)[place]


def _packed(cases: list[Case]) -> bytes | None:
    """None where that would not pay, or cannot be done."""
    with suppress(pickle.PicklingError, TypeError, RecursionError):
        data = pickle.dumps([list(map(attrgetter(name), cases)) for name in _FIELDS])
        if len(data) <= _MOST_BYTES:
            return zlib.compress(data, 1)
    return None


def _unpacked(page: list[Case] | bytes) -> list[Case]:
    if isinstance(page, list):
        return page
    # A field at a time, which is quicker than passing each case's fields to `Case` by name.
    cases = [object.__new__(Case) for _ in range(_PAGE)]
    for name, column in zip(_FIELDS, pickle.loads(zlib.decompress(page)), strict=True):
        deque(map(getattr(Case, name).__set__, cases, column), maxlen=0)
    return cases
