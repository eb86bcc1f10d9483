"""What the user's own code is told of a case, and the reading of what it reports back."""

import json
import re
from dataclasses import replace
from datetime import datetime
from typing import Annotated, Self

from pydantic import AliasChoices, BaseModel, Field, ValidationError, model_validator

from llmeval_tui.core.files.json_reader import RepeatedName, unambiguous
from llmeval_tui.core.model.attachment import as_paths
from llmeval_tui.core.model.limits import MAX_NESTING, MAX_STEPS, MAX_TOKENS, too_deep
from llmeval_tui.core.model.outcome import Category, Failure, Outcome, Passage
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.step import Step
from llmeval_tui.core.model.strict import Json, Name, Strict, text_or_json
from llmeval_tui.core.model.text import excerpt
from llmeval_tui.core.model.usage import Prices, Usage
from llmeval_tui.core.providers.base import CallError
from llmeval_tui.core.targets.failures import failure_of, within_limit

REPORT_KEYS = ("output", "steps", "usage", "cost_usd", "retrieved", "state", "error")
TOO_MANY_STEPS = Failure(
    Category.STEP_LIMIT, f"The agent took more than {MAX_STEPS:,} steps, the limit for one trial."
)
_REPORT_START = re.compile(r"""\s*\{\s*["']output["']\s*:""")
_REAL_YEARS = range(1971, 2200)
"""Programs write the year 1 or 1970 for a time that was never set."""
_LONGEST_STEP_MS = 10**10
_HIGHEST_COST_USD = 10**9

_CACHE_COUNTS = {
    "cache_read_tokens": re.compile(r"(\w+_)?(cache_read|cache_hit|cached)(_tokens)?"),
    "cache_write_tokens": re.compile(r"(\w+_)?cache_(write|creation)(_tokens)?"),
}

_Count = Annotated[int, Field(ge=0, le=MAX_TOKENS)]


def case_of(prompt: Prompt) -> dict[str, Json]:
    results = [
        {"tool": each.tool, "args": each.args, "returns": each.result, "error": each.error}
        for each in prompt.tool_results
    ]
    trial = {"configuration": prompt.configuration_id, "repeat": prompt.repeat}
    return {
        "id": prompt.case_id,
        "input": prompt.input,
        "instructions": prompt.instructions,
        "messages": [message.written() for message in prompt.messages],
        **as_paths(prompt.attachments),
        "vars": dict(prompt.variables),
        "max_steps": prompt.max_steps,
        **({} if prompt.repeat is None else trial),
        **({"trial_id": prompt.trial_id} if prompt.trial_id else {}),
        **({} if prompt.state is None else {"state": prompt.state}),
        **({"workspace": prompt.folder} if prompt.folder else {}),
        **({"tool_results": results} if results else {}),
    }


def read_output(output: bytes | bytearray, who: str) -> tuple[str, Json]:
    """What an agent wrote, as text and `parsed`. A damaged report must not pass for an answer."""
    if not output:
        raise CallError(f'{who} wrote nothing. For an empty answer, write {{"output": ""}}.')
    try:
        text = output.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise CallError(f"{who} wrote bytes that are not text. Write UTF-8.") from None
    value = parsed(text)
    last_line = text.rstrip().rpartition("\n")[2]
    if value is text and (_REPORT_START.match(text) or is_report(parsed(last_line))):
        raise CallError(
            f"{who} wrote a report that is not valid JSON. Write one object and nothing else: "
            "logs belong on standard error."
        )
    if is_report(value):
        try:
            json.loads(text, object_pairs_hook=unambiguous)
        except RepeatedName as error:
            raise CallError(f"{who} wrote a report in which {error}. Write it once.") from None
    return text, value


def parsed(text: str) -> Json:
    """The JSON value in `text`, or else `text` itself."""
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text


def is_report(value: Json) -> bool:
    """Whether this is `{output, steps, usage}`, and not itself the answer."""
    return isinstance(value, dict) and "output" in value


def read_report(report: dict[str, Json], prices: Prices | None) -> Outcome:
    """The outcome, with all that could be read before a fault if there is one."""
    outcome = Outcome(unknown_keys=tuple(key for key in report if key not in REPORT_KEYS))
    try:
        if (steps := report.get("steps")) is not None:
            outcome = replace(outcome, steps=_read_steps(steps))
            if len(steps) > MAX_STEPS:
                return ended_by(TOO_MANY_STEPS, outcome)
        if (retrieved := report.get("retrieved")) is not None:
            outcome = replace(outcome, retrieved=_read_passages(retrieved))
        if isinstance(state := report.get("state"), dict):
            outcome = replace(outcome, state=state)
        if report.get("usage") is not None:
            outcome = replace(outcome, usage=read_usage(report["usage"]))
        cost_usd = _read_cost(report.get("cost_usd"))
        if prices and outcome.usage:
            cost_usd = prices.cost_usd(outcome.usage)
        outcome = replace(outcome, cost_usd=cost_usd)
        if failed := report.get("error"):
            raise CallError(f"The agent reported an error: {excerpt(text_or_json(failed), 500)}")
        if report["output"] is None:
            raise CallError("The agent gave no answer. Return text, or {output, steps, usage}.")
        return replace(outcome, text=within_limit(text_or_json(report["output"])))
    except CallError as error:
        return ended_by(failure_of(error), outcome)


def ended_by(failure: Failure, outcome: Outcome) -> Outcome:
    """The outcome of an agent that failed, whose steps may be only the first of more."""
    return replace(outcome, failure=failure, steps_incomplete=outcome.steps is not None)


class _ReportedStep(Strict):
    """Strict, because a tool's name under another key would pass every rule about that tool."""

    tool: Name | None = None
    args: Json = None
    result: Json = None
    error: Json = None
    started_at: Annotated[datetime | None, Field(strict=False)] = None
    elapsed_ms: float | None = Field(default=None, ge=0, le=_LONGEST_STEP_MS)
    turn: _Count | None = None
    agent: Name | None = None
    not_run: bool = False


def read_step(fields: Json, number: int) -> Step:
    try:
        step = _ReportedStep.model_validate(fields)
    except ValidationError as error:
        raise CallError(
            f"The agent's step {number} cannot be read ({_first_problem(error)}). "
            f"A step is an object with any of {', '.join(_ReportedStep.model_fields)}."
        ) from None
    args = parsed(step.args) if isinstance(step.args, str) else step.args
    if too_deep(args) or too_deep(step.result):
        raise CallError(f"The agent's step {number} is nested past the limit of {MAX_NESTING}.")
    start = step.started_at
    return Step(
        tool=step.tool,
        args=args,
        result=step.result,
        error=text_or_json(step.error) if step.error else None,
        started_at=start.timestamp() if start and start.year in _REAL_YEARS else None,
        elapsed_ms=step.elapsed_ms,
        turn=step.turn,
        agent=step.agent,
        not_run=step.not_run,
    )


def _read_steps(steps: Json) -> tuple[Step, ...]:
    if not isinstance(steps, list):
        raise CallError("The agent's steps cannot be read. Give them as a list of objects.")
    return tuple(read_step(step, number) for number, step in enumerate(steps[:MAX_STEPS], 1))


def _read_cost(cost: Json) -> float | None:
    if cost is None:
        return None
    if type(cost) not in (int, float) or not 0 <= cost <= _HIGHEST_COST_USD:
        raise CallError("The agent's cost_usd cannot be read. Give a number of 0 or more.")
    return float(cost)


def _read_passages(found: Json) -> tuple[Passage, ...]:
    """An id alone will do. Other fields, such as a retriever's own score, are passed over."""
    passages = []
    for item in found if isinstance(found, list) else [None]:
        name, text = (item.get("id"), item.get("text")) if isinstance(item, dict) else (item, None)
        if type(name) not in (str, int) or not isinstance(text, str | None):
            raise CallError(
                'The agent\'s "retrieved" cannot be read. Give a list of {id, text}, best first.'
            )
        passages.append(Passage(str(name), text))
    return tuple(passages)


class _ReportedUsage(BaseModel, defer_build=True):
    """Our names, or a usage object just as a vendor's SDK or a framework gives it."""

    input_tokens: _Count = Field(validation_alias=AliasChoices("input_tokens", "prompt_tokens"))
    output_tokens: _Count = Field(
        validation_alias=AliasChoices("output_tokens", "completion_tokens")
    )
    cache_read_tokens: _Count | None = None
    cache_write_tokens: _Count | None = None
    # Anthropic leaves these two out of `input_tokens`. LiteLLM has them in `prompt_tokens`.
    prompt_tokens: _Count | None = None
    cache_read_input_tokens: _Count | None = None
    cache_creation_input_tokens: _Count | None = None

    @model_validator(mode="before")
    @classmethod
    def _with_cache_counts(cls, usage: Json) -> Json:
        """Each library has its own names for these, at the top or among its details."""
        if not isinstance(usage, dict):
            return usage
        groups = [usage, *(value for value in usage.values() if isinstance(value, dict))]
        counts = [item for group in groups for item in group.items() if type(item[1]) is int]
        found = {
            ours: max((n for name, n in counts if theirs.fullmatch(str(name))), default=None)
            for ours, theirs in _CACHE_COUNTS.items()
        }
        return found | {name: value for name, value in usage.items() if value is not None}

    @model_validator(mode="after")
    def _adds_up(self) -> Self:
        if self.usage().uncached_input_tokens < 0:
            raise ValueError("input_tokens must include the cached tokens")
        return self

    def usage(self) -> Usage:
        read, written = self.cache_read_input_tokens or 0, self.cache_creation_input_tokens or 0
        return Usage(
            self.prompt_tokens or self.input_tokens + read + written,
            self.output_tokens,
            self.cache_read_tokens or read,
            self.cache_write_tokens or written,
        )


def is_usage(value: Json) -> bool:
    """Whether a `usage` that was not written for us counts tokens in a way that we can read."""
    try:
        _ReportedUsage.model_validate(value)
    except ValidationError:
        return False
    return True


def read_usage(usage: Json) -> Usage:
    try:
        return _ReportedUsage.model_validate(usage).usage()
    except ValidationError as error:
        raise CallError(
            f"The agent's usage cannot be read ({_first_problem(error)}). "
            "Give input_tokens and output_tokens, or leave usage out."
        ) from None


def _first_problem(error: ValidationError) -> str:
    problem = error.errors()[0]
    message = "not an object" if problem["type"] == "model_type" else problem["msg"]
    return ": ".join([*map(str, problem["loc"]), message])
