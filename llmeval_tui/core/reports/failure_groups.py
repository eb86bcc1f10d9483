"""What goes wrong most: a run's failures, gathered by configuration, check and cause."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from llmeval_tui.core.files.json_text import known
from llmeval_tui.core.model.failure import with_ranges, without_figures
from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.trial import TrialKey, TrialStatus
from llmeval_tui.core.model.verdict import Cause
from llmeval_tui.core.store.lookups import FailedTrial, failed_trials
from llmeval_tui.core.store.stored_run import StoredRun

_MOST_SINGLES = 8
"""With more pairs than this that each fit one case, the answers are free text and not labels."""


@dataclass(frozen=True, slots=True)
class FailureGroup:
    configuration_id: str
    check_id: str | None
    status: TrialStatus
    error_category: str | None
    cause: Cause
    trials: Sequence[TrialKey]
    case_ids: Sequence[str]

    @property
    def source(self) -> str:
        """The check, or the category of a call that went wrong."""
        return self.check_id or (self.error_category or "time limit").replace("_", " ")

    def record(self, with_outputs: bool) -> dict[str, Json]:
        return known(
            configuration_id=self.configuration_id,
            check_id=self.check_id,
            status=self.status,
            error_category=self.error_category,
            reason=self.cause.reason,
            expected=self.cause.expected if with_outputs else None,
            observed=self.cause.observed if with_outputs else None,
            trials=len(self.trials),
            case_ids=list(self.case_ids),
        )


class _Kind(NamedTuple):
    configuration_id: str
    check_id: str | None
    status: TrialStatus
    error_category: str | None
    wording: tuple[str, ...]


@dataclass(slots=True)
class _Members:
    cause: Cause
    reasons: set[str] = field(default_factory=set)
    trials: dict[TrialKey, int] = field(default_factory=dict)
    """Each with its place in the report."""


def failure_groups(run: StoredRun) -> list[FailureGroup]:
    """Largest first. A trial with several causes is in the group of each."""
    called_off = Category.CANCELED if run.info.stop_without_race else ""
    return _grouped(each for each in failed_trials(run) if each.error_category != called_off)


def _grouped(trials: Iterable[FailedTrial]) -> list[FailureGroup]:
    wording = lru_cache(maxsize=4096)(without_figures)
    kinds: defaultdict[_Kind, dict[str, _Members]] = defaultdict(dict)
    for place, (key, status, category, causes) in enumerate(trials):
        for check_id, cause in causes:
            own = None if check_id and status == "failed" else category
            pairs = kinds[_Kind(key.configuration_id, check_id, status, own, wording(cause.reason))]
            if (members := pairs.get(cause.digest)) is None:
                members = pairs[cause.digest] = _Members(cause)
            members.reasons.add(cause.reason)
            members.trials[key] = place
    groups = [_group(kind, each) for kind, pairs in kinds.items() for each in _joined(pairs)]
    return sorted(groups, key=lambda group: (-len(group.case_ids), -len(group.trials)))


def _joined(pairs: dict[str, _Members]) -> Iterable[_Members]:
    """Many pairs of one case each would only repeat the list of failures."""
    singles = [
        name for name, each in pairs.items() if name and len({key[0] for key in each.trials}) == 1
    ]
    if len(singles) > _MOST_SINGLES:
        rest = pairs.setdefault("", _Members(Cause("")))
        for members in map(pairs.pop, singles):
            rest.reasons |= members.reasons
            rest.trials |= members.trials
    return pairs.values()


def _group(kind: _Kind, members: _Members) -> FailureGroup:
    first, trials = members.cause, sorted(members.trials, key=members.trials.__getitem__)
    cause = Cause(with_ranges(sorted(members.reasons)), first.expected, first.observed)
    case_ids = list(dict.fromkeys(key.case_id for key in trials))
    return FailureGroup(*kind[:4], cause, trials, case_ids)
