"""A suite file as it is written. `suite.py` has the loaded form."""

from typing import Annotated, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from llmeval_tui.core.checks.kinds import AnyCheck
from llmeval_tui.core.model.limits import MAX_CONFIGURATIONS, MAX_LIMIT_MS, MAX_STEPS, MAX_TURNS
from llmeval_tui.core.model.run import Gate, Objective
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.strict import Json, Name, Strict
from llmeval_tui.core.model.tool import Tool, known_names
from llmeval_tui.core.model.usage import Usage

Paths: TypeAlias = Annotated[
    list[str],
    BeforeValidator(
        lambda value: [value] if isinstance(value, str) else value,
        json_schema_input_type=list[str] | str,
    ),
]


class RunSettings(Strict):
    """How the suite runs. A flag of the same name prevails."""

    repeats: int = Field(default=1, ge=1, le=1000, description="Trials per case.")
    concurrency: int | None = Field(
        default=None, ge=1, le=4096, description="Calls at once per endpoint: 8, or 1 if local."
    )
    retries: int = Field(default=8, ge=0, description="For a request that was refused or lost.")
    timeout: float = Field(default=120, gt=0, description="Seconds for one call.")
    max_steps: int = Field(default=25, ge=1, le=MAX_STEPS, description="The tool loop's cap.")


class PromptVariant(Strict):
    """Templates that replace or wrap each case's text for one configuration."""

    instructions: str | None = Field(default=None, description="May use `{{ instructions }}`.")
    input: str | None = Field(default=None, description="May use `{{ input }}`.")


class Configuration(Strict):
    """One candidate: a model, a prompt or an agent version."""

    id: Name = Field(description="Its name in reports.")
    spec: Spec = Field(description="Who answers, and how.")
    prompt: PromptVariant | None = Field(default=None, description="A prompt variant.")
    tools: list[Tool] | None = Field(default=None, description="In place of the suite's.")
    max_first_run_ms: float = Field(
        default=0, ge=0, le=MAX_LIMIT_MS, description="A slower answer fails. 0: no limit."
    )
    max_reuse_ms: float = Field(
        default=0,
        ge=0,
        le=MAX_LIMIT_MS,
        description="A slower read back from the store is not eligible. 0: no limit.",
    )


class JudgeSpec(Strict):
    """A model that `judge` checks can name."""

    id: Name = Field(description="The name that checks use.")
    spec: Spec = Field(description="Who judges, and how.")


class EmbedderSpec(Strict):
    """A model that turns texts into vectors, for `similar` checks."""

    id: Name = Field(description="The name that checks use.")
    spec: Spec = Field(description="The model, and where it is served.")


class UserSpec(Strict):
    """A model that plays the user in conversations."""

    id: Name = Field(description="The name that a case's `user` gives as its `model`.")
    spec: Spec = Field(description="Who plays the user, and how.")


class ContextItem(Strict):
    """Reference text, sent whole or not at all."""

    id: Name = Field(description="Items are rendered in id order.")
    text: str = Field(description="The text.")
    required: bool = Field(default=False, description="It is an error if it does not fit.")
    priority: int = Field(default=0, description="Higher is packed first.")
    stable: bool = Field(default=False, description="Goes after the instructions, to be cached.")


class FixtureUsage(Strict):
    """Simulated token counts."""

    input_tokens: int = Field(default=0, ge=0, description="The sum of the next three.")
    uncached_input_tokens: int | None = Field(default=None, ge=0, description="Default: the rest.")
    cache_read_tokens: int = Field(default=0, ge=0, description="Read from the cache.")
    cache_write_tokens: int = Field(default=0, ge=0, description="Written to the cache.")
    output_tokens: int = Field(default=0, ge=0, description="Includes reasoning.")
    reasoning_tokens: int = Field(default=0, ge=0, description="Part of the output.")

    def usage(self) -> Usage:
        return Usage(**self.model_dump(exclude={"uncached_input_tokens"}))

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        uncached = self.usage().uncached_input_tokens
        if uncached < 0 or self.uncached_input_tokens not in (None, uncached):
            raise ValueError("input_tokens must be the sum of the uncached and both cache counts")
        if self.reasoning_tokens > self.output_tokens:
            raise ValueError("output_tokens must include reasoning_tokens")
        return self


class FixtureResponse(Strict):
    """A simulated reply."""

    text: str = Field(default="", description="The answer.")
    complete: bool | None = Field(
        default=None, description="False if it was cut off. Default: as `stop_reason` says."
    )
    id: str = Field(default="", description="A label for your own use.")
    model: str = Field(default="", description="The model that it stands for.")
    stop_reason: str = Field(default="", description="Such as `stop` or `length`.")
    usage: FixtureUsage | None = Field(default=None, description="Unknown if absent.")

    @property
    def cut_off(self) -> bool:
        if self.complete is None:
            return self.stop_reason in ("length", "max_tokens", "max_output_tokens")
        return not self.complete


class Fixture(Strict):
    """What one configuration answers under `--fixtures`."""

    response: FixtureResponse = Field(description="The reply.")
    first_run_ms: float | None = Field(default=None, ge=0, description="Its simulated time.")
    reuse_ms: float = Field(default=0, ge=0, description="The simulated time of its reuse.")


class EarlierTurn(Strict):
    """A turn before the input."""

    role: Literal["user", "assistant"] = Field(description="Who spoke.")
    content: str = Field(description="What was said.")
    attachments: Paths = Field(default=[], description="Images and PDFs that the user sent.")

    @model_validator(mode="after")
    def _only_a_user_attaches(self) -> Self:
        if self.attachments and self.role != "user":
            raise ValueError("only a user's turn can have attachments")
        return self


class TurnEntry(Strict):
    """What the user says next, once the candidate has replied."""

    input: Name = Field(description="The user's message.")
    attachments: Paths = Field(default=[], description="Images and PDFs that go with it.")
    checks: list[dict[str, Json]] = Field(default=[], description="They grade the reply to it.")


class UserEntry(Strict):
    """A simulated user, who goes on after the case's input and turns."""

    goal: str = Field(default="", description="What they want and know. Only they see it.")
    model: str = Field(default="", description="An id in `users`. Default: the only one.")
    max_turns: int = Field(default=10, ge=1, le=MAX_TURNS, description="The most that they reply.")


class CaseToolResult(Strict):
    """What a tool returns in this case alone."""

    tool: Name = Field(description="The tool.")
    args: dict[str, Json] = Field(default={}, description="The arguments to match, as a subset.")
    returns: Json = Field(default=None, description="The result.")
    error: str | None = Field(default=None, description="Fail with this message instead.")


class CaseEntry(Strict):
    """One thing to ask, and what must hold of the answer. Its text is data, never a template."""

    id: Name = Field(description="Its name in reports.")
    input: str | None = Field(default=None, description="The user's message.")
    instructions: str | None = Field(default=None, description="The system text.")
    attachments: Paths = Field(default=[], description="Images and PDFs that go with the input.")
    checks: list[AnyCheck] = Field(default=[], description="Run after the default checks.")
    vars: dict[str, Json] = Field(default={}, description="Values for the templates.")
    messages: list[EarlierTurn] = Field(default=[], description="Turns before the input.")
    turns: list[TurnEntry] = Field(
        default=[], max_length=MAX_TURNS, description="What the user says after the input."
    )
    user: UserEntry | None = Field(default=None, description="A simulated user.")
    state: dict[str, Json] | None = Field(
        default=None, description="Data for tools, agents and checks, or `{file: db.json}`."
    )
    context: list[ContextItem] = Field(default=[], description="Reference text.")
    tags: list[Name] = Field(default=[], description="For filters and breakdowns.")
    critical: bool | None = Field(default=None, description="Must pass whatever the gate's rate.")
    group: str | None = Field(
        default=None, description="Cases that share it count as one in every interval."
    )
    complexity: Literal["simple", "complex"] | None = Field(
        default=None, description="For breakdowns. Default: `simple`."
    )
    output: str | None = Field(default=None, description="The answer that `recorded` gives.")
    tool_results: list[CaseToolResult] = Field(
        default=[], description="Canned tool results that prevail over the suite's."
    )
    workspace: Name | None = Field(
        default=None, description="A folder that is copied afresh for each trial to work in."
    )
    source: str | None = Field(default=None, description="Where it came from, such as a trace.")
    fixture_by_configuration: dict[str, Fixture] = Field(
        default={}, description="Simulated answers for `--fixtures`."
    )


class Defaults(Strict):
    """Fills in every case. Its text is a template over the case's variables."""

    instructions: str | None = Field(default=None, description="May wrap `{{ instructions }}`.")
    input: str | None = Field(default=None, description="May wrap `{{ input }}`.")
    attachments: Paths = Field(default=[], description="Sent before each case's own.")
    checks: list[dict[str, Json]] = Field(default=[], description="Run before the case's own.")
    vars: dict[str, Json] = Field(default={}, description="Values that a case may override.")
    messages: list[EarlierTurn] = Field(default=[], description="For cases that have none.")
    user: UserEntry | None = Field(default=None, description="A case's own fields prevail.")
    state: dict[str, Json] | None = Field(
        default=None, description="For cases that have none. It is no template."
    )
    context: list[ContextItem] = Field(default=[], description="Added to each case's own.")
    tags: list[Name] = Field(default=[], description="Added to each case's own.")
    workspace: Name | None = Field(default=None, description="For cases that have none.")
    critical: bool = Field(default=False, description="For cases that do not say.")
    group: str | None = Field(default=None, description="Such as `{{ document }}`.")
    complexity: Literal["simple", "complex"] = Field(
        default="simple", description="For cases that do not say."
    )


class Dataset(Strict):
    """A table whose rows are cases."""

    path: Name = Field(description="CSV, TSV, XLSX, Parquet, JSON Lines, JSON or YAML, or a glob.")
    columns: dict[str, str] = Field(
        default={}, description="Names for columns, as `variable: Header`."
    )
    encoding: str | None = Field(default=None, description="Default: UTF-8.")
    delimiter: str | None = Field(default=None, description="Default: read from the header.")
    sheet: str | None = Field(default=None, description="The XLSX sheet, if several hold data.")
    header_row: int | None = Field(default=None, ge=1, description="Default: found in the file.")


class SuiteSettings(Strict):
    """Everything in a suite but its cases."""

    schema_version: Literal[1] = Field(default=1, alias="schema", description="The format: 1.")
    id: Name = Field(description="Its name in reports and history.")
    revision: str = Field(default="", description="Your label for this version of the suite.")
    description: str = Field(default="", description="What it is for.")
    objective: Objective = Field(
        default="latency",
        description="How to select the best. Besides these names, it may be `score:CHECK_ID`.",
    )
    run: RunSettings = Field(default_factory=RunSettings, description="How it runs.")
    gate: Gate | None = Field(
        default=None,
        description="Default: every case must pass, unless selecting by pass rate or score.",
    )
    configurations: list[Configuration] = Field(
        min_length=1, max_length=MAX_CONFIGURATIONS, description="The candidates."
    )
    judges: list[JudgeSpec] = Field(default=[], description="Models that grade.")
    embedders: list[EmbedderSpec] = Field(default=[], description="Models that embed texts.")
    users: list[UserSpec] = Field(default=[], description="Models that play the user.")
    tools: list[Tool] = Field(default=[], description="With these, models run the tool loop.")

    @property
    def graders(self) -> list[JudgeSpec | EmbedderSpec]:
        """The models that checks call."""
        return [*self.judges, *self.embedders]

    @property
    def callers(self) -> list[Configuration | JudgeSpec | EmbedderSpec | UserSpec]:
        """Everything that has a spec."""
        return [*self.configurations, *self.graders, *self.users]

    def tools_of(self, configuration: Configuration) -> list[Tool]:
        """An agent brings its own tools."""
        if not configuration.spec.kind.runs_tools:
            return []
        return self.tools if configuration.tools is None else configuration.tools

    @property
    def every_tool(self) -> list[Tool]:
        return [*self.tools, *(tool for each in self.configurations for tool in each.tools or ())]

    @property
    def tool_names(self) -> list[str]:
        """Of all configurations. Empty if a server may have more."""
        return known_names(self.every_tool)


class SuiteFile(SuiteSettings):
    """An llmeval suite."""

    include: list[str] | str = Field(default=[], description="Files of shared settings.")
    defaults: Defaults = Field(default_factory=Defaults, description="Fills in every case.")
    datasets: list[Dataset] = Field(default=[], description="Tables of cases.")
    cases: list[CaseEntry] = Field(default=[], description="Cases written here.")
