"""The one path of every call for grading or for a simulated user, in a run or outside one."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path

from llmeval_tui.core.checks.calling import Evidence, ServiceError
from llmeval_tui.core.files.folders import copy_into
from llmeval_tui.core.model.exchange import messages_of
from llmeval_tui.core.model.outcome import Failure, Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.run.callers import Caller, Callers
from llmeval_tui.core.run.job import Job
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.store.stored_run import StoredRun
from llmeval_tui.core.targets.check_command import program_path, run_check_command
from llmeval_tui.core.targets.failures import failure_of
from llmeval_tui.core.targets.reports import case_of
from llmeval_tui.core.targets.user_code import LentState, Session
from llmeval_tui.core.targets.workspaces import on_disk, temporary_folder


@dataclass
class GradingModels:
    """Finds a model's reply in the store, or else pays for it."""

    job: Job
    callers: Callers
    store: Store
    save: Callable[[list[tuple[str, Outcome]]], None]
    """Is given replies to keep, each with its fingerprint."""
    run: StoredRun | None = None
    calls: int = 0
    reused: int = 0
    fatal: dict[str, Failure] = field(default_factory=dict)
    """By id, why a model is asked no more."""

    def stored(self, fingerprint: str, model: Caller) -> Outcome | None:
        if not model.reusable:
            return None
        reply = self.run.judge_reply(fingerprint) if self.run else None
        if reply is None and (self.run is None or self.job.options.reuses):
            reply = self.store.earlier_judge_reply(fingerprint, model.spec.reuse_for_seconds)
        self.reused += reply is not None
        return reply and model.meter.priced(reply)

    async def call(self, name: str, prompt: Prompt) -> Outcome:
        model, scrub = self.callers.judges[name], self.job.keys.scrub
        if self.job.options.offline and not model.simulated:
            return model.not_recorded()
        if name in self.fatal:
            return Outcome(failure=self.fatal[name], attempts=0)
        reply = await model.ask_as_judge(prompt)
        self.calls += reply.answered
        if failure := reply.failure:
            failure = replace(failure, message=scrub(failure.message))
            if failure.fatal:
                self.fatal.setdefault(name, failure)
        return replace(reply, text=scrub(reply.text), failure=failure)

    async def ask_user(self, name: str, prompt: Prompt) -> Outcome:
        """A simulated user's next message, which is kept and found again as a judge's reply is."""
        user, scrub = self.callers.users[name], self.job.keys.scrub
        messages = tuple(replace(each, content=scrub(each.content)) for each in prompt.messages)
        prompt = replace(prompt, messages=messages, input=scrub(prompt.input))
        # With the trial's key, which the prompt holds, since each repeat is a sample of its own.
        fingerprint = user.fingerprint(replace(prompt, scope=None, trial_id=None), prompt.case_id)
        if not (reply := self.stored(fingerprint, user)):
            if self.job.options.offline and not user.simulated:
                return user.not_recorded()
            # The trial holds its candidate's slot, and waiting for a second could deadlock. What
            # a reusable user would keep in the scope lacks the turns that came from the store.
            reply = await user.target.run(replace(prompt, scope=None) if user.reusable else prompt)
        if user.reusable and reply.complete and reply.text.strip():
            self.save([(fingerprint, reply)])
        return reply


@dataclass
class ModelCalls:
    """The calls that lead to one verdict."""

    models: GradingModels
    scope: tuple[str | int, ...]
    """Requests that read alike share a stored reply only if this is the same too."""
    costs: list[float | None] = field(default_factory=list, init=False)
    fatal: Failure | None = field(default=None, init=False)
    _replies: list[tuple[str, Outcome]] = field(default_factory=list, init=False)

    async def ask(self, model_id: str, prompt: Prompt) -> Outcome:
        models, model = self.models, self.models.callers.judges[model_id]
        prompt = replace(prompt, input=models.job.keys.scrub(prompt.input))
        fingerprint = model.fingerprint(prompt, *self.scope)
        stored = models.stored(fingerprint, model)
        reply = stored or await models.call(model_id, prompt)
        # A run keeps its own copy of an earlier reply, for a resume or a rescore to find.
        if model.reusable and (models.run or not stored):
            self._replies.append((fingerprint, reply))
        self.costs += [reply.cost_usd] if reply.answered else []
        if (failure := reply.failure) and failure.fatal:
            judges = (judge.id for judge in models.job.suite.settings.judges)
            role = "Judge" if model_id in judges else "Embedder"
            self.fatal = replace(failure, message=f'{role} "{model_id}": {failure.message}')
        return reply

    def keep(self) -> None:
        """Store the replies. Only those that led to a verdict are worth finding again."""
        if self._replies:
            self.models.save(self._replies)


@dataclass
class CheckServices(ModelCalls):
    """The `Services` of one check on one trial."""

    evidence: Evidence
    session: Session

    async def call(
        self, entry: str, text: str, keywords: Mapping[str, Json], python: str | None = None
    ) -> Json:
        case, state = self._case(), None
        if self.evidence.prompt.state is not None and "state" not in keywords:
            state = LentState(self.evidence.outcome.state)
        try:
            called = await self.session.using(python).call(
                entry, text, keywords=keywords, case=case, state=state
            )
        except Exception as error:
            raise ServiceError(f"{entry} gave no verdict", failure_of(error).message) from None
        if called.raised:
            raise ServiceError(f"{entry} raised an exception", f"{entry} raised {called.raised}")
        return called.value

    async def run(
        self,
        command: Sequence[str],
        text: str,
        files: str | None,
        timeout_s: float | None,
        *,
        from_suite: bool = False,
    ) -> tuple[int, str]:
        job, own = self.models.job, self.evidence.prompt.folder
        directory, folder = job.suite.directory, Path(own) if own else None
        given = {"answer": text, "case": self._case()}
        timeout_s = timeout_s or job.suite.settings.run.timeout
        try:
            async with AsyncExitStack() as stack:
                if files:
                    folder = into = folder or await stack.enter_async_context(temporary_folder())
                    await on_disk(lambda: copy_into(directory / files, into))
                program = program_path(command[0], directory, folder, from_suite=from_suite)
                return await run_check_command(
                    [program, *command[1:]],
                    given,
                    directory,
                    folder,
                    job.keys.environment(),
                    timeout_s,
                )
        except Exception as error:
            raise ServiceError("the command gave no verdict", failure_of(error).message) from None

    def _case(self) -> Json:
        """With the state as the trial left it. The one it began with would pass for that."""
        prompt, outcome = self.evidence.prompt, self.evidence.outcome
        case = case_of(prompt) | {"steps": _steps_of(outcome)}
        if prompt.state is not None:
            case["state"] = outcome.state
        if outcome.conversation:
            case["conversation"] = [
                {"role": role, "content": text} for role, text in messages_of(outcome.conversation)
            ]
        return case


def _steps_of(outcome: Outcome) -> Json:
    """None unless all are known, so that the function cannot pass on half a trajectory."""
    if outcome.steps is None or outcome.steps_incomplete:
        return None
    names = (
        "tool",
        "args",
        "result",
        "error",
        "started_at",
        "elapsed_ms",
        "turn",
        "agent",
        "not_run",
        "result_unknown",
    )
    return [{name: getattr(step, name) for name in names} for step in outcome.steps]
