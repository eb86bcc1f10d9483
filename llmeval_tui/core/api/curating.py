"""Proposing cases from traces, and adding them to a suite."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from llmeval_tui.core.curate.curation import Curation as Curation
from llmeval_tui.core.curate.curation import curate, promote
from llmeval_tui.core.curate.destination import Destination as Destination
from llmeval_tui.core.curate.destination import Merged as Merged
from llmeval_tui.core.curate.expectations import ask_expectations, labelled
from llmeval_tui.core.curate.proposals import Proposal as Proposal
from llmeval_tui.core.files.document import Document
from llmeval_tui.core.judges.base import NoVerdict
from llmeval_tui.core.model.errors import InputError, SuiteError
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.core.run.judge_session import JudgeSession, JudgeWork, Question
from llmeval_tui.core.run.launch import PreparedRun
from llmeval_tui.core.run.planning.judge_choice import JudgeChoice, choose_judge
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.store.stored_run import StoredRun
from llmeval_tui.core.suite.shapes import CHECKS, resolve


async def propose_cases(
    launch: PreparedRun, destination: Destination, *, limit: int, mask: bool
) -> Curation:
    """Grade the traces of `prepare_check` and pick from them. Their run is not kept."""
    try:
        run = await launch.go()
        curation = curate(run, destination, limit=limit, mask=mask)
    finally:
        launch.store.delete(launch.run)
    if curation.proposals:
        destination.verify(*_additions(curation.proposals))
    return curation


def propose_case(run: StoredRun, key: TrialKey, suite: Path) -> Proposal:
    """One trial of a stored run as a case of the suite in a file."""
    return promote(run, key, Destination(suite))


class Labeller:
    """A judge of the suite that proposes expectations. Making one calls nobody."""

    def __init__(self, destination: Destination, judge_id: str) -> None:
        suite = destination.suite
        judge = choose_judge(suite, JudgeChoice(judge=judge_id)).entry
        self._tools = suite.settings.tool_names
        self._session = JudgeSession(Store.default(), suite, judge, RunOptions())
        self.failed = 0
        """Proposals for which the judge gave no usable expectations."""

    @property
    def work(self) -> JudgeWork:
        return self._session.work

    async def label(self, proposals: Sequence[Proposal]) -> list[Proposal]:
        questions = [Question((), partial(ask_expectations, p, self._tools)) for p in proposals]
        answers = await self._session.answer(questions, lambda a: not isinstance(a, NoVerdict))
        self.failed = sum(isinstance(answer, NoVerdict) for answer in answers)
        return [
            labelled(proposal, self.work.id, answer)
            for proposal, answer in zip(proposals, answers, strict=True)
        ]


def with_edited_checks(proposal: Proposal, text: str, suite: Path) -> Proposal:
    """`text` is a YAML list of checks. Raises InputError if the suite could not take them."""
    document = Document("checks", text, json_format=False)
    if document.problems:
        raise SuiteError(document.problems)
    checks = resolve(document.data, CHECKS) or []
    if not isinstance(checks, list):
        raise InputError("Write one check a line, such as: - {kind: max_steps, max: 10}")
    edited = proposal.with_checks(checks)
    Destination(suite).verify(*_additions([edited]))
    return edited


def merge_cases(proposals: Sequence[Proposal], suite: Path) -> Merged:
    """Into the file as it is now, which may have changed while they were reviewed."""
    return Destination(suite).merge(*_additions(proposals))


def _additions(proposals: Sequence[Proposal]) -> tuple[list[Json], list[Json]]:
    return [p.entry for p in proposals], [tool for p in proposals for tool in p.tools]
