"""What a run is: its settings, and the narrow table that analysis reads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING, Annotated, Literal, Self, TypeAlias, get_args

from pydantic import (
    Field,
    PlainSerializer,
    SerializerFunctionWrapHandler,
    WithJsonSchema,
    WrapSerializer,
    WrapValidator,
    model_serializer,
    model_validator,
)

from llmeval_tui.core.model.columns import column, where
from llmeval_tui.core.model.labels import TrialLabel
from llmeval_tui.core.model.race import Dropout, Race
from llmeval_tui.core.model.score import ScoreInfo
from llmeval_tui.core.model.strict import Json, Strict
from llmeval_tui.core.model.subset import Subset
from llmeval_tui.core.model.trial import CaseRow, TrialRow

_NamedObjective: TypeAlias = Literal["latency", "generated_tokens", "priced_cost", "pass_rate"]
OBJECTIVES: tuple[str, ...] = get_args(_NamedObjective)
"""Besides `score:CHECK_ID`."""


def objective_check(objective: object) -> str | None:
    """The id of the check, if the objective is `score:CHECK_ID`."""
    name, _, check_id = str(objective).partition(":")
    return check_id.strip() or None if name == "score" else None


if TYPE_CHECKING:
    Objective: TypeAlias = str
else:
    Objective = Annotated[
        _NamedObjective,
        WrapValidator(lambda value, named: value if objective_check(value) else named(value)),
        PlainSerializer(str),
        WithJsonSchema(
            {"anyOf": [{"enum": [*OBJECTIVES]}, {"type": "string", "pattern": "^score:."}]}
        ),
    ]
Mode: TypeAlias = Literal["live", "fixture"]
RunStatus: TypeAlias = Literal["running", "finished", "partial"]
DIGEST_MARK = "sha256:"


class Gate(Strict):
    """What a configuration must reach. Critical cases must pass whatever the rate."""

    min_pass_rate: float = Field(
        default=1, ge=0, le=1, description="From 0 to 1. Beside a bar on a score, the default is 0."
    )
    confident: bool = Field(
        default=False, description="Test the lower end of each 95% interval, not the figure itself."
    )
    require: Literal["any", "all"] = Field(
        default="any", description="Whether one configuration must meet the gate, or every one."
    )
    min_mean: dict[str, float] = Field(
        default={}, description="By check id, the lowest mean score, on the check's scale."
    )
    min_macro_f1: dict[str, Annotated[float, Field(ge=0, le=1)]] = Field(
        default={}, description="By the id of a `label` check, the lowest macro-F1."
    )

    @property
    def has_score_bars(self) -> bool:
        return bool(self.min_mean or self.min_macro_f1)

    @model_validator(mode="after")
    def _bars_only_what_it_names(self) -> Self:
        if self.has_score_bars and "min_pass_rate" not in self.model_fields_set:
            self.__dict__["min_pass_rate"] = 0
        return self

    @model_serializer(mode="wrap")
    def _keep_pass_rate(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Json]:
        """Left out as the default, a rate of 1 beside a bar on a score would be read back as 0."""
        fields = {name: value for name, value in serialize(self).items() if value != {}}
        return fields | {"min_pass_rate": self.min_pass_rate} if self.has_score_bars else fields


@dataclass(frozen=True, slots=True, kw_only=True)
class ConfigurationInfo:
    id: str
    provider: str
    model: str | None = None
    listed_prices: bool = False
    """Its costs come from the bundled price list, because the suite gives no prices."""
    simulated: bool = False
    """Its answers are fixtures or scripted."""
    settings: Mapping[str, str] | None = field(default=None, hash=False)
    """By name. A private one is given as a digest, after `DIGEST_MARK`. None if not recorded."""


@dataclass(frozen=True, slots=True, kw_only=True)
class JudgeInfo:
    """One judge with one rubric, as a run used it."""

    id: str
    model: str | None = None
    identity: str
    """A digest of the judge's model, settings and rubric. Calibrations are kept under it."""
    simulated: bool = False
    calibration: str | None = None
    """One sentence on its latest calibration, or None if it has had none."""


@dataclass(frozen=True, slots=True, kw_only=True)
class EarlyStop:
    """Two configurations were told apart before the end. Figures are the second less the first."""

    cases: int
    difference: float
    interval: tuple[float, float]
    p_value: float
    calls_saved: int


@dataclass(frozen=True, slots=True, kw_only=True)
class RunInfo:
    id: str
    created_at: float
    """Seconds since the Unix epoch."""
    suite_id: str
    revision: str = ""
    suite_sha256: str = ""
    note: str = ""
    """What the user said of this attempt."""
    git_commit: str | None = None
    git_clean: bool | None = None
    mode: Mode = "live"
    objective: Objective = "latency"
    status: RunStatus = "running"
    source: Literal["suite", "rescore", "traces", "report"] = "suite"
    configurations: tuple[ConfigurationInfo, ...] = ()
    judges: tuple[JudgeInfo, ...] = ()
    scored_checks: tuple[ScoreInfo, ...] = ()
    """Of the whole suite, so that every shard has the same."""
    gate: Gate | None = None
    """As written in the suite. `gate_in_force` has the default."""
    copying_from: str | None = None
    """The run that is being rescored, until the last of its answers has been copied."""
    repeats: int | None = 1
    """Trials planned per case and configuration; None for traces, where it varies by case."""
    shard: tuple[int, int] | None = None
    """This shard's number, from 1, and how many there are."""
    subset: Subset | None = None
    stopped: Mapping[str, str] = field(default_factory=dict)
    """Why a configuration stopped before its last case, with the fix, by configuration id."""
    capped: tuple[str, ...] = ()
    """Those that the run's spend cap stopped, which only a higher one lets go on."""
    interrupted: bool = False
    timeout_s: float | None = None
    """How long a call could take. None if no call was made, or the run is too old to say."""
    retried: Mapping[str, Mapping[str, int]] = field(default_factory=dict)
    """The errors that a resume tried again, counted by configuration id and then category."""
    early_stop: EarlyStop | None = None
    race: Race | None = None
    judged_alone: bool = False
    """Each configuration faces its baseline as if it ran alone. In runs that were recorded without
    this, the comparisons share one risk, and they keep the figures that they had."""
    unread: int = 0
    """Records of the input that could not be read, so that the result is incomplete."""
    spent_usd: float | None = None
    """Paid in this run, judges included and reused answers not. None if any cost is unknown."""
    counted_usd: float = 0
    """What counts toward the spend cap: an estimate stands in for each unknown cost."""
    own_ids: tuple[str, ...] = ()
    """The configurations and judges that a Python program's own provider or target answers for."""
    notes: tuple[str, ...] = ()
    """Limitations that only the engine could know, such as having been the bottleneck."""
    labels: tuple[TrialLabel, ...] = ()
    """Those that bear on the pass rates. They are looked up whenever a report is made."""

    @property
    def dropouts(self) -> dict[str, Dropout]:
        return {each.configuration_id: each for each in self.race.dropouts} if self.race else {}

    @property
    def ended_early(self) -> bool:
        """It finished without some of its trials, which were not needed."""
        return bool(self.early_stop or (self.race and self.race.calls_saved))

    @property
    def stop_without_race(self) -> EarlyStop | None:
        """Recorded by a version that stopped both sides at once, whatever the gate needed."""
        return None if self.race else self.early_stop

    @property
    def seeks_quality(self) -> bool:
        """The objective is to answer best, so nothing is timed and reused answers count."""
        return self.objective == "pass_rate" or objective_check(self.objective) is not None

    @property
    def gate_in_force(self) -> Gate:
        return self.gate or Gate(min_pass_rate=0 if self.seeks_quality else 1)

    @property
    def simulated(self) -> bool:
        return self.mode == "fixture" or any(c.simulated for c in self.configurations)


_AS_LIST = WrapSerializer(lambda rows, serialize: serialize(list(rows)))
"""For rows that are held as `Columns`."""


@dataclass(frozen=True, slots=True)
class RunTable:
    """A run without its texts. A planned trial that has no row is pending."""

    info: RunInfo
    cases: Annotated[Sequence[CaseRow], _AS_LIST]
    """Every planned case, in suite order."""
    rows: Annotated[Sequence[TrialRow], _AS_LIST]
    """By configuration, then case, then repeat; traces are in the order of their files."""

    def critical_ids(self) -> frozenset[str]:
        return frozenset(column(where(self.cases, "critical", bool), "id"))

    def scored_checks(self) -> list[ScoreInfo]:
        """Those worth showing: a function that only ever passed or failed is left out,
        unless the gate or the objective names it."""
        declared = self.info.scored_checks
        if not any(check.tentative for check in declared):
            return list(declared)
        marks = chain.from_iterable(column(self.rows, "scored"))
        measured = {mark.id for mark in marks if mark.scoring.only_measures}
        shown = {*measured, *self.info.gate_in_force.min_mean, objective_check(self.info.objective)}
        return [check for check in declared if not check.tentative or check.id in shown]
