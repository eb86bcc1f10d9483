"""The answers of two sides, matched like with like for a judge to choose between."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from llmeval_tui.core.analysis.pairing import Pairing
from llmeval_tui.core.judges.material import TOO_MANY_CHANGES, changes_text
from llmeval_tui.core.judges.pairwise import Choice, Preference
from llmeval_tui.core.model.exchange import transcript
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.core.store.stored_run import StoredRun
from llmeval_tui.core.suite.prompts import reference_context
from llmeval_tui.core.suite.suite import Case

_UNANSWERED = "a side has no answer, after an error or a stop"
_WITHHELD = "a prompt or an answer is withheld; export reports with --with-outputs"
_ASKED_APART = "the two sides were asked different things"


@dataclass(frozen=True, slots=True)
class OpenPair:
    """Two answers for the judge."""

    key: tuple[str, int]
    """The case's id and the repeat."""
    task: Prompt
    context: str
    a: str
    b: str
    changes: tuple[str, str] = ("", "")
    """What each did to its workspace."""


@dataclass(frozen=True, slots=True)
class SettledPair:
    """One that is decided without a call, or that no call could decide."""

    key: tuple[str, int]
    preference: Preference


def answer_pairs(
    pairing: Pairing, a: StoredRun, b: StoredRun, case_ids: Iterable[str]
) -> Iterator[OpenPair | SettledPair]:
    """Each repeat that both sides planned, of cases that `pairing` has as shared."""
    for case_id in case_ids:
        case, edited = a.case(case_id) or b.case(case_id), case_id in pairing.reworded
        for repeat in range(min(tally.planned for tally in pairing.shared[case_id])):
            key = case_id, repeat
            in_a = TrialKey(case_id, pairing.a.configuration_id, repeat)
            in_b = TrialKey(case_id, pairing.b.configuration_id, repeat)
            first, second = a.answer(in_a), b.answer(in_b)
            if not (first and second and first.outcome.answered and second.outcome.answered):
                yield SettledPair(key, Preference(error=_UNANSWERED))
            elif preference := _without_a_judge(first.outcome, second.outcome):
                yield SettledPair(key, preference)
            elif isinstance(task := _task(case, a.prompt(in_a), b.prompt(in_b), edited), str):
                yield SettledPair(key, Preference(error=task))
            else:
                context = reference_context(case) if case else ""
                changes = _changes(first.outcome) or "", _changes(second.outcome) or ""
                texts = _shown(first.outcome), _shown(second.outcome)
                yield OpenPair(key, task, context, *texts, changes)


def _without_a_judge(a: Outcome, b: Outcome) -> Preference | None:
    if not (a.complete or b.complete):
        return _both_ways("tie", "Neither answer is complete.")
    if failure := a.failure or b.failure:
        reason = f"The other answer is not complete ({failure.category})."
        return _both_ways("a" if a.complete else "b", reason)
    if a.text_unknown or b.text_unknown:
        return Preference(error=_WITHHELD)
    if None in (changes := (_changes(a), _changes(b))):
        return Preference(error=TOO_MANY_CHANGES)
    same = _shown(a) == _shown(b) and changes[0] == changes[1]
    return _both_ways("tie", "The answers are the same.") if same else None


def _changes(outcome: Outcome) -> str | None:
    return "" if outcome.changes is None else changes_text(outcome.changes)


def _shown(outcome: Outcome) -> str:
    """Two conversations part ways, so their last replies answer different things."""
    return transcript(outcome.conversation) if len(outcome.conversation) > 1 else outcome.text


def _both_ways(choice: Choice, reason: str) -> Preference:
    return Preference(choice, choice, reason, reason)


def _task(case: Case | None, a: Prompt | None, b: Prompt | None, edited: bool) -> Prompt | str:
    """What both were asked, or why that is unknown. Neither side's own wording is the standard."""
    if a is None or b is None:
        return _WITHHELD
    if edited and a.messages == b.messages:
        # Here even the case's text is one side's, as the prompt under `defaults` has shaped it.
        return replace(
            a, input=_both(a.input, b.input), instructions=_both(a.instructions, b.instructions)
        )
    request = a.input if a.input == b.input else (case and case.input) or None
    if request is None or a.messages != b.messages:
        return _ASKED_APART
    instructions = case.instructions if case else ""
    return replace(
        a,
        input=request,
        instructions=a.instructions if a.instructions == b.instructions else instructions,
    )


def _both(one: str, other: str) -> str:
    """In an order that does not tell whose is whose."""
    if one == other:
        return one
    first, second = sorted([one or "(nothing)", other or "(nothing)"])
    return f"In one wording:\n{first}\n\nIn another wording:\n{second}"
