"""What a run would call and cost, worked out without a key or a call."""

from dataclasses import dataclass

from llmeval_tui.core.model.score import graders
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.usage import Usage, total_of
from llmeval_tui.core.providers.attachments import ALLOWANCE, attachment_tokens
from llmeval_tui.core.providers.prices import estimate_tokens, pricer_for
from llmeval_tui.core.run.spending.meter import tokens_of
from llmeval_tui.core.suite.prompts import build_prompt
from llmeval_tui.core.suite.schema import Configuration
from llmeval_tui.core.suite.suite import Case, Suite

ASSUMED_OUTPUT_TOKENS = 256
"""For an answer or a verdict that has no `max_output_tokens`."""
_JUDGE_INSTRUCTION_TOKENS = 300
_USER_INSTRUCTION_TOKENS = 150
_USER_TOKENS = 40
_SAMPLED_CASES = 2000


@dataclass(frozen=True, slots=True, kw_only=True)
class ConfigurationEstimate:
    id: str
    calls: int
    """One for each trial, or each turn of a conversation. An agent may make several of it."""
    judge_calls: int
    """Embedders' too. At most: a judge is skipped once a code check has failed."""
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    judge_usd: float | None
    user_calls: int = 0
    """At most: a simulated user may stop before its `max_turns`."""
    user_usd: float | None = 0


@dataclass(frozen=True, slots=True)
class Estimate:
    configurations: tuple[ConfigurationEstimate, ...]
    notes: tuple[str, ...]
    graders: str = "Judge"
    """What to call the calls that checks make."""

    @property
    def calls(self) -> int:
        return sum(each.calls for each in self.configurations)

    @property
    def judge_calls(self) -> int:
        return sum(each.judge_calls for each in self.configurations)

    @property
    def user_calls(self) -> int:
        return sum(each.user_calls for each in self.configurations)

    @property
    def cost_usd(self) -> float | None:
        """Judges and simulated users included. None if any price is unknown."""
        parts = ((c.cost_usd, c.judge_usd, c.user_usd) for c in self.configurations)
        return total_of(usd for part in parts for usd in part)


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
    if suite.settings.every_tool:
        notes.append("Only the first call of each tool loop is counted, so the cost is a floor.")
    if has_attachments(suite):
        notes.append(ALLOWANCE)
    if any(case.user for case in suite.cases):
        notes.append(
            "Each simulated user is taken to go on to its max_turns, "
            f"with messages of {_USER_TOKENS} tokens."
        )
    return Estimate(
        tuple(_estimate(suite, c, free) for c in suite.configurations),
        tuple(notes),
        graders(judges=bool(suite.settings.judges), embedders=bool(suite.settings.embedders)),
    )


def has_attachments(suite: Suite) -> bool:
    return any(part.attachments for case in suite.cases for part in case.parts)


def _estimate(suite: Suite, configuration: Configuration, free: bool) -> ConfigurationEstimate:
    spec, repeats = configuration.spec, suite.settings.run.repeats
    calls = len(suite.cases) * repeats
    sample = suite.cases[:: len(suite.cases) // _SAMPLED_CASES + 1]
    prompts = (build_prompt(suite.settings, configuration, case) for case in sample)
    sent = sum(map(tokens_of, prompts)) / max(1, len(sample))
    answered = spec.max_output_tokens or ASSUMED_OUTPUT_TOKENS
    usage = Usage(round(sent * calls), answered * calls)
    user_calls, user_costs = 0, []
    users = {user.id: user.spec for user in suite.settings.users}
    for case in (case for case in suite.cases if case.turns or case.user):
        later, played = _later_turns(case, round(sent), answered)
        calls += len(later) * repeats
        usage += _total(later, repeats)
        if case.user:
            user_calls += len(played) * repeats
            user_costs.append(_cost(users[case.user.model], _total(played, repeats), free))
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
        user_calls=user_calls,
        user_usd=total_of([0, *user_costs]),
    )


def _later_turns(case: Case, sent: int, answered: int) -> tuple[list[Usage], list[Usage]]:
    """The candidate's calls after its first, and the simulated user's. Each reads all before it."""
    later, played, said = [], [], 0
    for turn in case.turns:
        said += answered + estimate_tokens(turn.content) + attachment_tokens(turn.attachments)
        later.append(Usage(sent + said, answered))
    if user := case.user:
        briefing = _USER_INSTRUCTION_TOKENS + estimate_tokens(user.goal + case.input)
        for _ in range(user.max_turns):
            played.append(Usage(briefing + said + answered, _USER_TOKENS))
            said += answered + _USER_TOKENS
            later.append(Usage(sent + said, answered))
    return later, played


def _total(calls: list[Usage], repeats: int) -> Usage:
    once = sum(calls, Usage())
    return Usage(once.input_tokens * repeats, once.output_tokens * repeats)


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
