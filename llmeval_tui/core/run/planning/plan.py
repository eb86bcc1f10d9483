"""Which trials a run is made of, and in which order they are asked."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.core.store.stored_run import StoredRun
from llmeval_tui.core.suite.packed_cases import PackedCases
from llmeval_tui.core.suite.schema import Configuration, SuiteSettings
from llmeval_tui.core.suite.select import select_cases, select_configurations
from llmeval_tui.core.suite.suite import Case, Suite


class Planned(NamedTuple):
    position: int
    """Its place in the report."""
    key: TrialKey
    case: Case
    configuration: Configuration


class Plan(Protocol):
    sizes: dict[str, int]
    """How many trials each configuration has."""

    def trials(self, configuration_ids: Collection[str]) -> Iterator[Planned]: ...


class Grid:
    """Every case for every configuration, a case at a time, so that a stopped run is paired."""

    def __init__(self, suite: Suite, race_order: Sequence[int] = ()) -> None:
        self._suite = suite
        self._repeats = suite.settings.run.repeats
        self._size = len(suite.cases) * self._repeats
        self.sizes = {configuration.id: self._size for configuration in suite.configurations}
        cases = list(suite.cases) if race_order else []
        # A race asks the critical cases first, so that no early stop leaves one unknown.
        raced = sorted(race_order, key=lambda index: not cases[index].critical)
        self._raced = [(index, cases[index]) for index in raced]

    def trials(self, configuration_ids: Collection[str]) -> Iterator[Planned]:
        columns = [
            (column * self._size, configuration)
            for column, configuration in enumerate(self._suite.configurations)
            if configuration.id in configuration_ids
        ]
        for index, case in self._raced or enumerate(self._suite.cases):
            for repeat in range(self._repeats):
                for start, configuration in columns:
                    key = TrialKey(case.id, configuration.id, repeat)
                    yield Planned(start + index * self._repeats + repeat, key, case, configuration)


class Imported:
    """The answers already stored in a run, such as traces."""

    def __init__(self, run: StoredRun, suite: Suite) -> None:
        self._run = run
        self._configurations = {each.id: each for each in suite.configurations}
        counts = Counter(key.configuration_id for _, key in run.answer_keys())
        self.sizes = {name: counts[name] for name in self._configurations}

    def trials(self, configuration_ids: Collection[str]) -> Iterator[Planned]:
        for position, key in self._run.answer_keys():
            if case := self._run.case(key.case_id):
                yield Planned(position, key, case, self._configurations[key.configuration_id])


def narrow(suite: Suite, options: RunOptions) -> Suite:
    """The suite as the options leave it: filtered, and with their run settings."""
    configurations = select_configurations(suite, options.configurations)
    settings = suite.settings.model_copy(update={"configurations": configurations})
    cases = select_cases(suite, globs=options.cases, tags=options.tags, limit=options.limit)
    return replace(suite, settings=overridden(settings, options), cases=cases)


def overridden(settings: SuiteSettings, options: RunOptions) -> SuiteSettings:
    flags = {
        name: value
        for name in ("repeats", "concurrency", "retries", "timeout")
        if (value := getattr(options, name)) is not None
    }
    run = settings.run.model_copy(update=flags)
    objective = options.objective or settings.objective
    return settings.model_copy(update={"run": run, "objective": objective})


def take_shard(suite: Suite, shard: tuple[int, int] | None) -> tuple[Suite, list[int] | None]:
    """One shard's cases, and their places in `suite`. A case's shard depends on its id alone."""
    if shard is None:
        return suite, None
    number, count = shard
    places, cases = [], PackedCases()
    for place, case in enumerate(suite.cases):
        if shard_number(case.id, count) == number:
            places.append(place)
            cases.append(case)
    return replace(suite, cases=cases), places


def shard_number(case_id: str, count: int) -> int:
    digest = hashlib.sha256(case_id.encode()).digest()
    return int.from_bytes(digest[:8]) % count + 1
