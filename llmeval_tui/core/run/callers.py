"""Wiring each configuration and judge to whoever answers for it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from llmeval_tui.core.model.outcome import Category, Failure, Outcome
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.spec import AGENT_PROVIDERS, MODEL_PROVIDERS, PREPARED_PROVIDERS, Spec
from llmeval_tui.core.model.tool import Tool
from llmeval_tui.core.model.trial import TrialRow
from llmeval_tui.core.providers.base import CallError, OnText, Provider
from llmeval_tui.core.providers.connect import connect
from llmeval_tui.core.providers.pacing import Paced
from llmeval_tui.core.providers.scripted import Scripted
from llmeval_tui.core.providers.settings import endpoint_of
from llmeval_tui.core.providers.transport import Http
from llmeval_tui.core.run.endpoints import Endpoint, endpoints_for
from llmeval_tui.core.run.fingerprint import Fingerprinter
from llmeval_tui.core.run.job import Job
from llmeval_tui.core.run.overrides import OWN_PROVIDER, ProgramProvider, ProgramTarget
from llmeval_tui.core.run.simulated import FixtureProvider, Slowed, WithoutSteps
from llmeval_tui.core.run.spending.budget import Budget
from llmeval_tui.core.run.spending.meter import Meter, MeteredProvider, MeteredTarget
from llmeval_tui.core.suite.schema import Configuration
from llmeval_tui.core.targets.base import Target
from llmeval_tui.core.targets.command_agent import CommandAgent
from llmeval_tui.core.targets.http_agent import HttpAgent
from llmeval_tui.core.targets.model_loop import ModelTarget
from llmeval_tui.core.targets.python_agent import PythonAgent
from llmeval_tui.core.targets.recorded import Recorded
from llmeval_tui.core.targets.user_code import UserCode


@dataclass(frozen=True, kw_only=True)
class Caller:
    """A configuration or a judge, ready to be asked."""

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
        if self.spec.provider in AGENT_PROVIDERS:  # It may read nothing but the input.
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

    def __init__(self, job: Job, budget: Budget) -> None:
        self._job = job
        self._budget = budget
        suite = job.suite
        specs = [caller.spec for caller in suite.settings.callers]
        self.endpoints = endpoints_for(specs, suite.settings.run)
        self._http = Http(sum(endpoint.concurrency for endpoint in self.endpoints.values()))
        self._needs_http = False
        self.code = UserCode(suite.directory, job.keys.environment(), suite.settings.run.timeout)
        self.configurations = {c.id: self._for_configuration(c) for c in suite.configurations}
        self.judges = {j.id: self._caller(j.id, j.spec, ()) for j in suite.settings.judges}

    async def __aenter__(self) -> Self:
        if self._needs_http and not self._job.options.offline:
            self._http.open()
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
        tools = suite.settings.tools_for(configuration.spec)
        fixtures = None
        if self._job.options.fixtures:
            fixtures = FixtureProvider(configuration.id, suite.cases)
        return self._caller(configuration.id, configuration.spec, tools, fixtures)

    def _caller(
        self, name: str, spec: Spec, tools: Sequence[Tool], fixtures: Provider | None = None
    ) -> Caller:
        job = self._job
        overrides = name in job.overrides.ids
        simulated = bool(fixtures) or (spec.provider in PREPARED_PROVIDERS and not overrides)
        users_code = (
            overrides or spec.provider in AGENT_PROVIDERS or any(tool.entry for tool in tools)
        )
        endpoint = self.endpoints[endpoint_of(spec)]
        meter = Meter(spec, self._budget, simulated=simulated)
        target: Target
        if fixtures:
            target = ModelTarget(spec, MeteredProvider(fixtures, meter), (), self.code)
            if tools or spec.provider not in MODEL_PROVIDERS:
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
        try:
            if agent := self._agent(name, spec, endpoint):
                return MeteredTarget(agent, meter)
            provider = MeteredProvider(self._provider(name, spec, endpoint), meter)
        except CallError as error:
            return _Unavailable(error.failure)
        return ModelTarget(spec, provider, tools, self.code)

    def _agent(self, name: str, spec: Spec, endpoint: Endpoint) -> Target | None:
        """None where the answer is a model's."""
        job = self._job
        timeout_s = job.suite.settings.run.timeout
        if name in job.overrides.targets:
            return ProgramTarget(job.overrides.targets[name], timeout_s)
        if name in job.overrides.providers:
            return None
        match spec.provider:
            case "recorded":
                return Recorded()
            case "python":
                return PythonAgent(spec, self.code)
            case "command":
                environment = job.keys.environment()
                return CommandAgent(spec, job.suite.directory, environment, timeout_s)
            case "http":
                self._needs_http = True
                return HttpAgent(spec, job.keys, self._http, endpoint.pacer)
        return None

    def _provider(self, name: str, spec: Spec, endpoint: Endpoint) -> Provider:
        if overrides := self._job.overrides.providers.get(name):
            return Paced(ProgramProvider(overrides), endpoint.pacer)
        if spec.provider == "scripted":
            return Scripted()
        provider = connect(spec, self._job.keys, self._http)
        self._needs_http = True
        return Paced(provider, endpoint.pacer)


class _Unavailable:
    """Fails only when asked, so that a run served from the store needs no key."""

    def __init__(self, failure: Failure) -> None:
        self._failure = failure

    async def run(self, prompt: Prompt, on_text: OnText | None = None) -> Outcome:
        return Outcome(failure=self._failure, attempts=0)
