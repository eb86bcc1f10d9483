"""What a run would call and cost, worked out without a key or a call."""

from dataclasses import dataclass

from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.usage import Usage, total_of
from llmeval_tui.core.providers.prices import pricer_for
from llmeval_tui.core.run.spending.meter import tokens_of
from llmeval_tui.core.suite.prompts import build_prompt
from llmeval_tui.core.suite.schema import Configuration
from llmeval_tui.core.suite.suite import Case, Suite

ASSUMED_OUTPUT_TOKENS = 256
"""For an answer or a verdict that has no `max_output_tokens`."""
_JUDGE_INSTRUCTION_TOKENS = 300
_SAMPLED_CASES = 2000


@dataclass(frozen=True, slots=True, kw_only=True)
class ConfigurationEstimate:
    id: str
    calls: int
    """Trials planned. An agent may call its model several times in each."""
    judge_calls: int
    """Embedders' too. At most: a judge is skipped once a code check has failed."""
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    judge_usd: float | None


@dataclass(frozen=True, slots=True)
class Estimate:
    configurations: tuple[ConfigurationEstimate, ...]
    notes: tuple[str, ...]

    @property
    def calls(self) -> int:
        return sum(each.calls for each in self.configurations)

    @property
    def judge_calls(self) -> int:
        return sum(each.judge_calls for each in self.configurations)

    @property
    def cost_usd(self) -> float | None:
        """Judges included. None if any price is unknown."""
        return total_of(usd for c in self.configurations for usd in (c.cost_usd, c.judge_usd))


def estimate(suite: Suite, *, free: bool, reuses: bool) -> Estimate:
    """`free` is for a run that calls no one, from fixtures or offline."""
    notes = [
        "Tokens are estimated from the length of the text. Each answer is taken to fill its "
        f"max_output_tokens, or {ASSUMED_OUTPUT_TOKENS} tokens where there is none."
    ]
    if free:
        notes.append("This run calls no one, so it costs nothing.")
    elif reuses:
        notes.append("Answers found in the store will not be asked again, and cost nothing.")
    if suite.settings.tools:
        notes.append("Only the first call of each tool loop is counted, so the cost is a floor.")
    return Estimate(tuple(_estimate(suite, c, free) for c in suite.configurations), tuple(notes))


def _estimate(suite: Suite, configuration: Configuration, free: bool) -> ConfigurationEstimate:
    spec, repeats = configuration.spec, suite.settings.run.repeats
    calls = len(suite.cases) * repeats
    sample = suite.cases[:: len(suite.cases) // _SAMPLED_CASES + 1]
    prompts = (build_prompt(suite.settings, configuration, case) for case in sample)
    sent = sum(map(tokens_of, prompts)) / max(1, len(sample))
    answered = spec.max_output_tokens or ASSUMED_OUTPUT_TOKENS
    usage = Usage(round(sent * calls), answered * calls)
    judge_calls, judge_costs = 0, []
    for judge in suite.settings.judges:
        asked = sum(_times_asked(judge.id, case) for case in suite.cases) * repeats
        judge_calls += asked
        judge_costs.append(0 if free else judge_cost(judge.spec, asked, (sent + answered) * asked))
    for embedder in suite.settings.embedders:
        asked = sum(_times_asked(embedder.id, case) for case in suite.cases) * repeats
        judge_calls += asked
        # The answer, and a reference that is taken to be as long.
        judge_costs.append(_cost(embedder.spec, Usage(2 * answered * asked, 0), free or not asked))
    return ConfigurationEstimate(
        id=configuration.id,
        calls=calls,
        judge_calls=judge_calls,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cost_usd=_cost(spec, usage, free),
        judge_usd=total_of([0, *judge_costs]),
    )


def judge_cost(spec: Spec, calls: int, shown_tokens: float) -> float | None:
    """Of `calls` verdicts, on material of `shown_tokens` in all."""
    read = round(_JUDGE_INSTRUCTION_TOKENS * calls + shown_tokens)
    written = (spec.max_output_tokens or ASSUMED_OUTPUT_TOKENS) * calls
    return _cost(spec, Usage(read, written), free=not calls)


def _times_asked(judge_id: str, case: Case) -> int:
    return sum(judge_id in check.needs().models.values() for check in case.checks)


def _cost(spec: Spec, usage: Usage, free: bool) -> float | None:
    if free or spec.kind.calls_no_one:
        return 0
    # An agent's own prompts and calls cannot be foreseen.
    pricer = None if spec.kind.answers == "agent" else pricer_for(spec)
    return pricer.cost_usd(usage) if pricer else None
