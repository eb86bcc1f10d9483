"""The first half of a trial: getting its answer into the store, and measuring its reuse."""

import os
import time
from dataclasses import replace

from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.record import changed
from llmeval_tui.core.model.trial import Reuse, TrialKey
from llmeval_tui.core.providers.base import OnText
from llmeval_tui.core.run.callers import Caller
from llmeval_tui.core.run.job import Job
from llmeval_tui.core.run.planning.plan import Planned
from llmeval_tui.core.store.records import Answer
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.store.stored_run import StoredRun


class Answering:
    def __init__(self, store: Store, run: StoredRun, job: Job) -> None:
        self._store = store
        self._run = run
        self._options = job.options
        self._scrub = job.keys.scrub
        self._agents = {c.id for c in job.suite.configurations if c.spec.kind.answers == "agent"}
        self._generates = run.info.source == "suite"
        self._stored = {position for position, _ in run.answer_keys()} if self._generates else None
        if job.options.reuses:
            store.index_answers()

    def stored(self, planned: Planned) -> Answer | None:
        """The trial's own answer from before a resume or a rescore, unless it is worth retrying."""
        if self._stored is not None and planned.position not in self._stored:
            return None
        answer = self._run.answer(planned.key)
        if answer and answer.redacted:
            answer = replace(answer, outcome=replace(answer.outcome, text_unknown=True))
        return answer if answer and (answer.outcome.answered or not self._generates) else None

    async def obtain(
        self, key: TrialKey, prompt: Prompt, caller: Caller, on_text: OnText | None
    ) -> Answer:
        """From an earlier run if the options allow it, or else by asking."""
        fingerprint = caller.fingerprint(prompt, key.repeat)
        if earlier := self._earlier(key, fingerprint, caller):
            outcome = caller.meter.priced(earlier.outcome)
            return replace(earlier, key=key, outcome=outcome, fresh=False, reuse=None)
        if self._options.offline and not caller.simulated:
            outcome = caller.not_recorded()
        else:
            prompt = changed(
                prompt,
                configuration_id=key.configuration_id,
                repeat=key.repeat,
                trial_id=os.urandom(16).hex(),
            )
            outcome = await caller.ask(prompt, on_text)
        return Answer(
            key=key,
            fingerprint=fingerprint,
            outcome=outcome,
            generated_at=time.time(),
            reusable=caller.reusable and outcome.answered,
        )

    def measure_reuse(self, planned: Planned, answer: Answer) -> Reuse | None:
        """Ask the store for a committed answer again."""
        if answer.reuse or not answer.outcome.complete:
            return answer.reuse
        start = time.perf_counter()
        again = self._run.answer(planned.key)
        elapsed_ms = (time.perf_counter() - start) * 1000
        if self._options.fixtures and planned.case.fixtures:
            elapsed_ms = planned.case.fixtures[planned.key.configuration_id].reuse_ms
        exact = (
            again is not None
            and again.fingerprint == answer.fingerprint
            and again.outcome.text in (answer.outcome.text, self._scrub(answer.outcome.text))
        )
        return Reuse(elapsed_ms, exact)

    def _earlier(self, key: TrialKey, fingerprint: str, caller: Caller) -> Answer | None:
        if not (self._options.reuses and caller.reusable):
            return None
        max_age_s = caller.spec.reuse_for_seconds
        earlier = self._store.earlier_answer(self._run, key, fingerprint, max_age_s)
        # An agent is told its configuration, so two with one spec may yet be two candidates.
        rivals = self._agents - {key.configuration_id}
        return None if earlier and earlier.key.configuration_id in rivals else earlier
