"""Calling judges for a run, and keeping the replies that gave a verdict."""

from dataclasses import dataclass, field

from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.outcome import Failure, Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.core.run.callers import Caller
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.store.stored_run import StoredRun


@dataclass(frozen=True)
class JudgeReplies:
    """Where a reply may be found before a judge is paid for it."""

    store: Store
    run: StoredRun
    options: RunOptions

    def find(self, fingerprint: str, judge: Caller) -> Outcome | None:
        if not judge.reusable:
            return None
        reply = self.run.judge_reply(fingerprint)
        if reply is None and self.options.reuses:
            reply = self.store.earlier_judge_reply(fingerprint, judge.spec.reuse_for_seconds)
        return reply and judge.meter.priced(reply)


@dataclass
class JudgeCalls:
    """The calls that one judge makes to reach one verdict on one trial."""

    judge: Caller
    key: TrialKey
    stored: JudgeReplies
    replies: list[tuple[str, Outcome]] = field(default_factory=list)
    """Each with its fingerprint."""

    async def ask(self, prompt: Prompt) -> Outcome:
        fingerprint = self.judge.fingerprint(prompt, *self.key)
        reply = self.stored.find(fingerprint, self.judge)
        if reply is None:
            offline = self.stored.options.offline and not self.judge.simulated
            reply = self.judge.not_recorded() if offline else await self.judge.ask_as_judge(prompt)
        self.replies.append((fingerprint, reply))
        return reply

    @property
    def fatal(self) -> Failure | None:
        failures = (reply.failure for _, reply in self.replies)
        return next((failure for failure in failures if failure and failure.fatal), None)
