"""Wiring each configuration and judge to whoever answers for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any, Self

from llmeval_tui.core.model.outcome import Category, Failure, Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.tool import Tool
from llmeval_tui.core.model.trial import TrialRow
from llmeval_tui.core.providers.addresses import endpoint_of
from llmeval_tui.core.providers.base import CallError, OnText, Provider
from llmeval_tui.core.providers.embedding import Embedder
from llmeval_tui.core.providers.pacing import Paced
from llmeval_tui.core.providers.transport import Http
from llmeval_tui.core.run.endpoints import Endpoint, endpoints_for
from llmeval_tui.core.run.fingerprint import Fingerprinter
from llmeval_tui.core.run.job import Job
from llmeval_tui.core.run.overrides import OWN_PROVIDER, ProgramProvider, ProgramTarget
from llmeval_tui.core.run.simulated import FixtureProvider, Slowed, WithoutSteps
from llmeval_tui.core.run.spending.budget import Budget
from llmeval_tui.core.run.spending.meter import Meter, MeteredProvider, MeteredTarget
from llmeval_tui.core.suite.schema import Configuration
from llmeval_tui.core.targets.base import Resources, Target
from llmeval_tui.core.targets.conversation import Conversing
from llmeval_tui.core.targets.model_loop import ModelTarget
from llmeval_tui.core.targets.simulated_user import AskUser
from llmeval_tui.core.targets.user_code import UserCode
from llmeval_tui.core.targets.workspaces import InWorkspace


@dataclass(frozen=True, kw_only=True)
class Caller:
    """A configuration, a judge or a simulated user, ready to be asked."""

    spec: Spec
    target: Target
    endpoint: Endpoint
    meter: Meter
    fingerprint: Fingerprinter
    simulated: bool
    """It calls no one, so it is always asked afresh, even offline."""
    reusable: bool

    async def ask(self, prompt: Prompt, on_text: OnText | None = None) -> Outcome:
        async with self.endpoint.slots:
            return await self.target.run(prompt, on_text)

    async def ask_as_judge(self, prompt: Prompt) -> Outcome:
        if self.spec.kind.answers == "agent":  # It may read nothing but the input.
            prompt = replace(
                prompt, input=f"{prompt.instructions}\n\n{prompt.input}", instructions=""
            )
        return await self.ask(prompt)

    def not_recorded(self) -> Outcome:
        fix = (
            "Run once without --offline to record it."
            if self.reusable
            else "Your own code's answers are kept only if its spec gives a `version`."
        )
        message = f"No stored answer matches this request. {fix}"
        return Outcome(failure=Failure(Category.NOT_RECORDED, message), attempts=0)


class Callers:
    """Owns the connections and child processes of one run."""

    def __init__(self, job: Job, budget: Budget, ask_user: AskUser | None = None) -> None:
        """Without `ask_user` there are no conversations, as where only judges are asked."""
        self._job = job
        self._ask_user = ask_user
        self._budget = budget
        suite = job.suite
        specs = [caller.spec for caller in suite.settings.callers]
        self.endpoints = endpoints_for(specs, suite.settings.run)
        self._http = Http(sum(endpoint.concurrency for endpoint in self.endpoints.values()))
        self._needs_http = self._needs_tls = False
        self.code = UserCode(suite.directory, job.keys.environment(), suite.settings.run.timeout)
        self.users = {u.id: self._caller(u.id, u.spec, ()) for u in suite.settings.users}
        self.configurations = {c.id: self._for_configuration(c) for c in suite.configurations}
        self.judges = {j.id: self._caller(j.id, j.spec, ()) for j in suite.settings.graders}
        """Embedders too."""

    async def __aenter__(self) -> Self:
        if self._needs_http and not self._job.options.offline:
            self._http.open(secure=self._needs_tls)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.code.aclose()
        await self._http.aclose()

    @property
    def retrying(self) -> int:
        return sum(endpoint.pacer.retrying for endpoint in self.endpoints.values())

    def recall(self, row: TrialRow) -> None:
        self.configurations[row.configuration_id].meter.recall(row.cost_usd)
        for judge in self.judges.values():
            judge.meter.recall(row.judge_usd)

    def _for_configuration(self, configuration: Configuration) -> Caller:
        suite = self._job.suite
        tools = suite.settings.tools_of(configuration)
        fixtures = None
        if self._job.options.fixtures:
            fixtures = FixtureProvider(configuration.id, suite.cases)
        caller = self._caller(configuration.id, configuration.spec, tools, fixtures)
        if self._ask_user:
            caller = self._conversing(caller, configuration, self._ask_user)
        return replace(caller, target=InWorkspace(caller.target, suite.directory))

    def _conversing(self, caller: Caller, configuration: Configuration, ask: AskUser) -> Caller:
        watched = configuration.spec.entry is not None
        repeatable = all(user.reusable or user.simulated for user in self.users.values())
        return replace(
            caller,
            target=Conversing(caller.target, ask, watched=watched),
            reusable=caller.reusable and repeatable,
        )

    def _caller(
        self, name: str, spec: Spec, tools: Sequence[Tool], fixtures: Provider | None = None
    ) -> Caller:
        job = self._job
        overrides = name in job.overrides.ids
        simulated = bool(fixtures) or (spec.kind.calls_no_one and not overrides)
        users_code = (
            overrides or spec.kind.answers == "agent" or any(t.entry or t.mcp for t in tools)
        )
        endpoint = self.endpoints[endpoint_of(spec)]
        meter = Meter(spec, self._budget, simulated=simulated)
        target: Target
        if fixtures:
            target = ModelTarget(spec, MeteredProvider(fixtures, meter), (), self.code)
            if tools or spec.kind.answers != "model":
                target = WithoutSteps(target)
        else:
            target = self._target(name, spec, tools, endpoint, meter)
        return Caller(
            spec=spec,
            target=Slowed(target, job.pace_s) if simulated and job.pace_s else target,
            endpoint=endpoint,
            meter=meter,
            fingerprint=Fingerprinter(spec, tools, OWN_PROVIDER if overrides else job.mode, job),
            simulated=simulated,
            reusable=not simulated and (not users_code or spec.version is not None),
        )

    def _target(
        self, name: str, spec: Spec, tools: Sequence[Tool], endpoint: Endpoint, meter: Meter
    ) -> Target:
        job, kind = self._job, spec.kind
        timeout_s = job.suite.settings.run.timeout
        if name in job.overrides.targets:
            return MeteredTarget(ProgramTarget(job.overrides.targets[name], timeout_s), meter)
        resources = Resources(
            directory=job.suite.directory,
            timeout_s=timeout_s,
            keys=job.keys,
            http=self._http,
            pacer=endpoint.pacer,
            code=self.code,
        )
        if name in job.overrides.providers:
            own = ProgramProvider(job.overrides.providers[name])
            provider = Paced(own, endpoint.pacer, meter.charge_failure)
            return ModelTarget(spec, MeteredProvider(provider, meter), tools, self.code, resources)
        try:
            opened: Any = (
                Embedder(spec, job.keys, self._http)
                if any(spec is each.spec for each in job.suite.settings.embedders)
                else resolve_name(f"llmeval_tui.core.{kind.opens}")(spec, resources)
            )
        except CallError as error:
            return _Unavailable(error.failure)
        self._needs_http |= kind.over_http
        self._needs_tls |= kind.over_http and not endpoint_of(spec).startswith("http://")
        if kind.answers == "model":
            opened = Paced(opened, endpoint.pacer, meter.charge_failure)
        if kind.runs_tools:
            return ModelTarget(spec, MeteredProvider(opened, meter), tools, self.code, resources)
        return MeteredTarget(opened, meter)


class _Unavailable:
    """Fails only when asked, so that a run served from the store needs no key."""

    def __init__(self, failure: Failure) -> None:
        self._failure = failure

    async def run(self, prompt: Prompt, on_text: OnText | None = None) -> Outcome:
        return Outcome(failure=self._failure, attempts=0)
