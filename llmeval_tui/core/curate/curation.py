"""From a graded run to the cases that it suggests."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, takewhile
from typing import NamedTuple

from llmeval_tui.core.curate.destination import Destination, Identity
from llmeval_tui.core.curate.proposals import Proposal, Proposer
from llmeval_tui.core.curate.signals import Norms, Signal, signals_of
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.limits import MAX_TURNS
from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.model.prompt import Dialogue, Message, Prompt
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.core.store.stored_run import StoredRun
from llmeval_tui.core.suite.rules import moved

_NO_INPUT = Prompt(input="")
_NOT_GRADED = (Category.NOT_EVALUATED, Category.CHECK_FAILED, Category.JUDGE_FAILED)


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


@dataclass(frozen=True, slots=True, kw_only=True)
class Curation:
    proposals: Sequence[Proposal]
    """The most interesting first."""
    traces: int
    interesting: int
    without_input: int
    """Interesting traces that do not record what was asked, and so cannot be cases."""
    known: int
    """Sampled traces whose inputs the suite already has."""
    ungraded: int
    """Traces on which a rule reached no verdict, or that could not be read."""


def curate(run: StoredRun, destination: Destination, *, limit: int, mask: bool) -> Curation:
    """The sample does not depend on the suite's cases, so curating again proposes nothing more."""
    proposer = Proposer(destination, mask=mask)
    norms = Norms(run.trials())
    leads: list[Lead] = []
    graded = without_input = 0
    traces = run.info.unread + sum(1 for _ in run.answer_keys())
    for trial in run.trials():
        graded += trial.error_category not in _NOT_GRADED
        if signals := signals_of(trial, norms):
            if _prompt(run, trial.key).input.strip():
                leads.append(Lead(trial.key, signals, trial.steps or 0))
            else:
                without_input += 1
    case_ids: set[str] = set()
    asked: set[Identity] = set()

    def claim(lead: Lead) -> bool:
        if lead.key.case_id in case_ids:
            return False
        if (identity := proposer.identity_of(_prompt(run, lead.key))) in asked:
            return False
        case_ids.add(lead.key.case_id)
        asked.add(identity)
        return True

    sampled = sample(leads, limit, claim)
    new = [lead for lead in sampled if not proposer.is_known(_prompt(run, lead.key))]
    return Curation(
        proposals=[_proposal(run, lead.key, lead.signals, proposer) for lead in new],
        traces=traces,
        interesting=len(leads) + without_input,
        without_input=without_input,
        known=len(sampled) - len(new),
        ungraded=traces - graded,
    )


def promote(run: StoredRun, key: TrialKey, destination: Destination) -> Proposal:
    """One trial as a case, whether or not anything is wrong with it."""
    proposer, trial = Proposer(destination, mask=True), run.trial(key)
    signals = signals_of(trial, Norms(())) if trial else []
    prompt = _prompt(run, key)
    if prompt.all_attachments:
        raise InputError("This trial has attachments. Copy its case into the suite by hand.")
    if trial is None or not prompt.input.strip():
        raise InputError("This trial does not record what was asked, so it cannot be a case.")
    if proposer.is_known(prompt):
        raise InputError(f"{destination.path.name} already has a case with this input.")
    return _proposal(run, key, signals, proposer)


def _proposal(
    run: StoredRun, key: TrialKey, signals: Sequence[Signal], proposer: Proposer
) -> Proposal:
    trial, answer, case = run.trial(key), run.answer(key), run.case(key.case_id)
    assert trial and answer
    folder = proposer.destination.suite.directory
    rules = [moved(check, run.directory, folder) for check in (case.checks if case else ())]
    source = answer.source or f"run {run.id}, case {key.case_id}"
    return proposer.propose(trial, _prompt(run, key), source, rules, signals, answer.tools)


def _prompt(run: StoredRun, key: TrialKey) -> Prompt:
    """With all that the user went on to say, up to the first message that is withheld."""
    answer = run.answer(key)
    prompt = (answer and answer.prompt) or run.prompt(key) or _NO_INPUT
    if not (answer and answer.outcome.conversation):
        return prompt
    first, *later = (exchange.user or "" for exchange in answer.outcome.conversation)
    turns = (Message("user", text) for text in takewhile(str.strip, later[:MAX_TURNS]))
    opening = first if answer.prompt else prompt.input
    return replace(prompt, input=opening, dialogue=Dialogue(opening=opening, turns=tuple(turns)))
