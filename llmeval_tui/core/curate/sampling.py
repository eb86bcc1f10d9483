"""Choosing traces across kinds of failure, so that a common one cannot crowd out a rare one."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from llmeval_tui.core.curate.signals import Signal
from llmeval_tui.core.model.trial import TrialKey


class Lead(NamedTuple):
    """A trace with something of interest."""

    key: TrialKey
    signals: list[Signal]
    steps: int

    @property
    def interest(self) -> float:
        return sum(signal.weight for signal in self.signals)


def sample(leads: Iterable[Lead], limit: int, claim: Callable[[Lead], bool]) -> list[Lead]:
    """Kinds take turns, and within each so do its varieties. The most interesting come first.

    Of equally bad traces the shortest is taken, as the plainest example. `claim` is asked just
    before a lead is taken, and refuses one that would repeat an earlier one.
    """
    entries = [(signal, lead) for lead in leads for signal in lead.signals]
    entries.sort(key=lambda entry: (-entry[0].weight, entry[1].steps))
    kinds: defaultdict[str, defaultdict[str, list[Lead]]] = defaultdict(lambda: defaultdict(list))
    for signal, lead in entries:
        kinds[signal.kind][signal.variety].append(lead)
    taken = _in_turn(
        _in_turn(filter(claim, alike) for alike in sorted(varieties.values(), key=len)[::-1])
        for varieties in kinds.values()
    )
    return sorted(islice(taken, limit), key=lambda lead: -lead.interest)


def _in_turn(sources: Iterable[Iterator[Lead]]) -> Iterator[Lead]:
    waiting = deque(sources)
    while waiting:
        source = waiting.popleft()
        if (lead := next(source, None)) is not None:
            waiting.append(source)
            yield lead
