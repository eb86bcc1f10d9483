"""Ending a run of two configurations once the anytime-valid rule has told them apart."""

from collections import defaultdict, deque
from collections.abc import Iterable

from llmeval_tui.core.model.run import EarlyStop
from llmeval_tui.core.model.trial import TrialKey, TrialStatus
from llmeval_tui.core.stats.sequential import SequentialTest


class EarlyStopper:
    """Takes cases in the order planned, whatever the order in which they finish.

    An errored trial counts against whichever side is being shown to be ahead, so errors can delay
    a stop but never cause one.
    """

    def __init__(self, case_ids: Iterable[str], second_id: str, repeats: int) -> None:
        self._waiting = deque(case_ids)
        self._second_id = second_id
        self._repeats = repeats
        self._landed: defaultdict[str, list[tuple[bool, TrialStatus]]] = defaultdict(list)
        self._second_ahead, self._first_ahead = SequentialTest(), SequentialTest()
        self._fired: SequentialTest | None = None

    @property
    def fired(self) -> bool:
        return self._fired is not None

    def add(self, key: TrialKey, status: TrialStatus) -> None:
        self._landed[key.case_id].append((key.configuration_id == self._second_id, status))
        while not self._fired and self._waiting:
            if len(self._landed[self._waiting[0]]) < 2 * self._repeats:
                break
            self._take(self._landed.pop(self._waiting.popleft()))

    def result(self, calls_saved: int) -> EarlyStop | None:
        """None unless calls were saved: a run that went to its end is read like any other."""
        if self._fired is None or not calls_saved:
            return None
        return EarlyStop(
            cases=self._fired.cases,
            difference=self._fired.mean,
            interval=self._fired.interval(),
            p_value=self._fired.p_value,
            calls_saved=calls_saved,
        )

    def _take(self, trials: list[tuple[bool, TrialStatus]]) -> None:
        lead = trials.count((True, "passed")) - trials.count((False, "passed"))
        self._second_ahead.add((lead - trials.count((False, "error"))) / self._repeats)
        self._first_ahead.add((lead + trials.count((True, "error"))) / self._repeats)
        if self._second_ahead.fired and self._second_ahead.mean > 0:
            self._fired = self._second_ahead
        elif self._first_ahead.fired and self._first_ahead.mean < 0:
            self._fired = self._first_ahead
