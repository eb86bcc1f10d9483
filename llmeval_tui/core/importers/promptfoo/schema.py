"""The parts of a configuration that are read. Other fields are kept, so that they can be listed."""

from typing import Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.strict import Json


class Part(BaseModel):
    model_config = ConfigDict(
        extra="allow",
        frozen=True,
        alias_generator=to_camel,
        coerce_numbers_to_str=True,
        defer_build=True,
    )

    @classmethod
    def read(cls, data: Json, place: str) -> Self:
        """A field with nothing after it counts as absent."""
        if not isinstance(data, dict):
            raise InputError(f'{place} must be a mapping of "name: value" lines.')
        try:
            return cls.model_validate({k: v for k, v in data.items() if v is not None})
        except ValidationError as error:
            first = error.errors()[0]
            field = ".".join(map(str, first["loc"]))
            raise InputError(f'{place}: "{field}" is not valid. {first["msg"]}.') from None

    @property
    def others(self) -> dict[str, Json]:
        return self.model_extra or {}


class Assertion(Part):
    type: str
    value: Json = None
    threshold: float | None = None
    weight: float = 1
    metric: str | None = None
    provider: Json = None
    members: list[Json] = Field(default=[], alias="assert")
    min_score: float | None = None
    """Not promptfoo's: the highest threshold of the test and the sets that it is in."""

    @property
    def name(self) -> str:
        return self.type.removeprefix("not-")

    @property
    def negated(self) -> bool:
        return self.type.startswith("not-")


class Options(Part):
    provider: Json = None
    prefix: str = ""
    suffix: str = ""
    transform: Json = None
    rubric_prompt: Json = None
    disable_default_asserts: bool = False
    disable_var_expansion: bool = False


class Test(Part):
    description: str = ""
    vars: Json = {}
    assertions: list[Json] = Field(default=[], alias="assert")
    options: dict[str, Json] = {}
    metadata: dict[str, Json] = {}
    threshold: float | None = None
    provider_output: Json = None


class Scenario(Part):
    config: Json
    tests: Json


class Prompt(Part):
    id: str = ""
    raw: str = ""
    label: str = ""
    config: dict[str, Json] = {}


class Provider(Part):
    id: str
    label: str = ""
    config: dict[str, Json] = {}
    env: dict[str, Json] = {}
    prompts: list[str] | None = None
    transform: Json = None


class EvaluateOptions(Part):
    repeat: int | None = None
    max_concurrency: int | None = None
    timeout_ms: int | None = None


class CommandLineOptions(Part):
    vars: Json = None
    """A file of tests."""
    grader: Json = None
    repeat: int | None = None
    max_concurrency: int | None = None


class Config(Part):
    description: str = ""
    prompts: Json = "{{prompt}}"
    providers: Json = None
    targets: Json = None
    tests: Json = None
    default_test: Json = {}
    scenarios: Json = None
    env: dict[str, Json] = {}
    evaluate_options: dict[str, Json] = {}
    command_line_options: CommandLineOptions = Field(default_factory=CommandLineOptions)
    extensions: Json = None
    assertion_templates: Json = None


def entries(value: Json, place: str) -> list[tuple[str, Json]]:
    """Each with its place, from a field that holds a list, one entry or none."""
    if isinstance(value, list):
        return [(f"{place}[{index}]", entry) for index, entry in enumerate(value)]
    return [] if value is None else [(place, value)]
