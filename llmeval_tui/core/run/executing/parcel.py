"""A few cases of a run, packed up to be done on another machine. No key travels with them."""

import asyncio
from dataclasses import dataclass

from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.outcome import Outcome
from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.core.model.trial import Trial
from llmeval_tui.core.providers.keys import Keys
from llmeval_tui.core.run.executing.engine import Engine
from llmeval_tui.core.run.executing.state import Books
from llmeval_tui.core.run.job import Job
from llmeval_tui.core.store.recorder import Batch
from llmeval_tui.core.store.records import Answer
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.suite.suite import Suite


@dataclass(frozen=True, kw_only=True)
class Parcel:
    info: RunInfo
    suite: Suite
    options: RunOptions
    known: Batch
    """What a resumed run already has of these cases, by position within the parcel."""


@dataclass(frozen=True, kw_only=True)
class Returned:
    """Read back from the other machine's store, and so free of its keys."""

    info: RunInfo
    answers: list[Answer]
    trials: list[Trial]
    judge_replies: list[tuple[str, Outcome]]


def work_through(parcel: Parcel) -> Returned:
    """Runs the engine on a loop of its own, with a store that lasts as long as the call."""
    store = Store(None)
    job = Job(suite=parcel.suite, options=parcel.options, keys=Keys(parcel.suite.directory))
    with store.create(parcel.info, suite=job.suite, scrub=job.keys.scrub) as recorder:
        recorder.commit(parcel.known)
        asyncio.run(Engine(Books(store, recorder, job, None)).run())
    run = recorder.run
    return Returned(
        info=run.info,
        answers=list(run.answers()),
        trials=list(run.trials()),
        judge_replies=run.judge_replies(),
    )
