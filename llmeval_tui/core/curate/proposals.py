"""A graded trace as a case that a suite could take."""

import json
import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace

from llmeval_tui.core.checks import json_values
from llmeval_tui.core.checks.kinds import AnyCheck
from llmeval_tui.core.curate.destination import Destination, Identity, identity
from llmeval_tui.core.curate.masking import Masked, Masker
from llmeval_tui.core.curate.signals import Signal
from llmeval_tui.core.curate.tools import lacking_tools
from llmeval_tui.core.files.writers import OneLine, OneLineList
from llmeval_tui.core.model.limits import MAX_NESTING, too_deep
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.spec import MODEL_PROVIDERS
from llmeval_tui.core.model.step import Step
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.model.trial import Trial
from llmeval_tui.core.suite.check_lists import unused_name

TAG = "from-traces"

_HALF_EMOJI = re.compile("[\ud800-\udfff]")
_ROOM_TO_NEST = MAX_NESTING - 4
"""A tool result stands four levels down in its suite."""
_WORDS_IN_ID = 4
_FILLER = re.compile(
    r"hi|hello|hey|there|please|thanks?|you[r]?|i|me|my|we|our|it|its|a|an|the|this|that|some|"
    r"to|of|for|from|with|in|on|at|as|so|and|or|but|if|am|is|are|was|be|been|do|have|has|had|"
    r"can|could|would|will|like|need|want|help|looking|hoping|just|upcoming|.{0,2}|.*[\d'’].*"
)


@dataclass(frozen=True, slots=True, kw_only=True)
class Proposal:
    case: dict[str, Json]
    """As it would be written in the suite."""
    trial: Trial
    """The trace as it was recorded, with nothing masked."""
    prompt: Prompt
    signals: Sequence[Signal]
    masker: Masker
    notes: tuple[str, ...] = ()
    """What to know before accepting it."""
    tools: tuple[Json, ...] = ()
    """Those that are added to the suite with it."""

    @property
    def id(self) -> str:
        return str(self.case["id"])

    @property
    def masked(self) -> Sequence[Masked]:
        return self.masker.masked

    def with_checks(self, checks: Sequence[Json]) -> "Proposal":
        written = [OneLine(check) if isinstance(check, dict) else check for check in checks]
        return replace(self, case={**self.case, "checks": written})

    @property
    def entry(self) -> dict[str, Json]:
        """The case without its empty fields."""
        return {name: value for name, value in self.case.items() if value}


class Proposer:
    def __init__(self, destination: Destination, *, mask: bool) -> None:
        self.destination = destination
        self._mask = mask
        self._ids = {case.id for case in destination.suite.cases}

    def identity_of(self, prompt: Prompt) -> Identity:
        return identity(self._written(prompt))

    def is_known(self, prompt: Prompt) -> bool:
        """Whether the suite has its input, as it was recorded or as it would be written."""
        recorded = self._asked(prompt) | {"input": prompt.input}
        return self.destination.has(recorded) or self.destination.has(self._written(prompt))

    def propose(
        self,
        trial: Trial,
        prompt: Prompt,
        source: str,
        rules: Sequence[AnyCheck],
        signals: Sequence[Signal],
        offered: Sequence[Json],
    ) -> Proposal:
        tools = lacking_tools(self.destination.suite, trial, offered, rules)
        added = [tool["name"] for tool in tools]
        steps = trial.outcome.steps or ()
        instructions = prompt.instructions if self._needs_instructions() else ""
        asked = self._asked(prompt) | {"instructions": instructions}
        # What was asked comes first, so that its stand-ins are numbered as in `_written`.
        calls = [[step.args, step.result, step.error] for step in steps]
        material = [asked, calls, trial.outcome.text, prompt.instructions, source, tools]
        masker = Masker(material if self._mask else None)
        asked = _writable(masker.apply(asked))
        self._ids.add(
            case_id := unused_name(_slug(" ".join(identity(asked | {"turns": []}))), self._ids)
        )
        replayed = [step for step in steps if self._replays(step, added)]
        results = _writable(masker.apply(_tool_results(replayed)))
        case = {
            "id": case_id,
            **asked,
            "tags": OneLineList(dict.fromkeys([TAG, *(signal.kind for signal in signals)])),
            "source": _writable(masker.apply(source)),
            "checks": [],
            "tool_results": list(map(OneLine, results)),
        }
        proposal = Proposal(
            case=case,
            trial=trial,
            prompt=prompt,
            signals=signals,
            masker=masker,
            notes=(*self._notes(trial, prompt, added), *_hidden_faults(trial, rules, masker)),
            tools=tuple(map(OneLine, _writable(masker.apply(tools)))),
        )
        reached = [rule for rule in rules if (rule.turn or 1) <= 1 + len(later_turns(prompt))]
        return proposal.with_checks(list(self._own_checks(reached, masker)))

    def _asked(self, prompt: Prompt) -> dict[str, Json]:
        return {
            "messages": [message.written() for message in prompt.messages],
            "input": self.destination.unwrapped(prompt.input),
            "turns": [{"input": text} for text in later_turns(prompt)],
        }

    def _written(self, prompt: Prompt) -> Json:
        asked = self._asked(prompt)
        return _writable(Masker(asked if self._mask else None).apply(asked))

    def _needs_instructions(self) -> bool:
        """A recorded system text would override the one under test, and agents bring their own."""
        return self.destination.defaults.instructions is None and any(
            each.spec.provider in MODEL_PROVIDERS and not (each.prompt and each.prompt.instructions)
            for each in self.destination.suite.configurations
        )

    def _own_checks(self, rules: Sequence[AnyCheck], masker: Masker) -> Iterator[Json]:
        """The rules, as they are masked, that the suite does not already apply to every case."""
        defaults = self.destination.default_checks
        ids = {check.id for check in defaults}
        for rule in rules:
            applied = any(rule.model_copy(update={"id": check.id}) == check for check in defaults)
            if not applied or masker.changes(_settings(rule)):
                ids.add(name := unused_name(rule.id, ids))
                yield masker.apply({"id": name, **_settings(rule)})

    def _replays(self, step: Step, added: Sequence[str]) -> bool:
        tools = [*added, *self.destination.suite.settings.tool_names]
        recorded = step.result is not None or step.error is not None
        offered = step.tool in tools if tools else bool(step.tool)
        fits = not too_deep([step.args, step.result], _ROOM_TO_NEST)
        return offered and recorded and isinstance(step.args, dict) and fits

    def _notes(self, trial: Trial, prompt: Prompt, added: Sequence[str]) -> Iterator[str]:
        steps = trial.outcome.steps or ()
        if added:
            yield f"The suite's tools gain {', '.join(added)}, which every case is then offered."
        if left := len(trial.outcome.conversation[1 + len(later_turns(prompt)) :]):
            yield (
                f"The case stops {counted(left, 'turn')} before the conversation did, so it may "
                "not reach the same fault."
            )
        if lacking := sorted({s.tool for s in steps if s.tool and not self._replays(s, added)}):
            yield (
                f"Calls of {', '.join(lacking)} are not replayed: the suite has no such tool, or "
                "their arguments or results were not recorded."
            )
        if not any(c.verdict.status == "failed" and c.kind != "outcome" for c in trial.checks):
            yield "It breaks no standing rule. To catch a fault in it, add a check to the case."


def later_turns(prompt: Prompt) -> list[str]:
    return [turn.content for turn in prompt.dialogue.turns] if prompt.dialogue else []


def _settings(rule: AnyCheck) -> dict[str, Json]:
    return rule.model_dump(exclude_defaults=True, exclude={"id"})


def _hidden_faults(trial: Trial, rules: Sequence[AnyCheck], masker: Masker) -> Iterator[str]:
    """A rule on part of a masked value, such as an address's domain, misses its stand-in."""
    outcome, mask = trial.outcome, masker.apply
    steps = outcome.steps and tuple(
        replace(step, args=mask(step.args), result=mask(step.result)) for step in outcome.steps
    )
    masked = replace(outcome, text=mask(outcome.text), steps=steps)
    broken = {check.id for check in trial.checks if check.verdict.status == "failed"}
    for rule in rules:
        kept = rule.id in broken and not masker.changes(_settings(rule))
        if kept and rule.evaluate(masked).passed:
            yield (
                f"Once masked, the trace no longer breaks {rule.id}, so the case may not catch "
                "its fault. Edit the check, or use --no-mask."
            )


def _tool_results(steps: Sequence[Step]) -> list[dict[str, Json]]:
    """In an order in which each recorded call gets its recorded result."""
    entries = [
        {"tool": step.tool, "args": step.args}
        | ({"returns": step.result} if step.error is None else {"error": step.error})
        for step in steps
    ]
    calls = [(entry["tool"], json_values.identity(entry["args"])) for entry in entries]
    results = defaultdict(set)
    for call, entry in zip(calls, entries, strict=True):
        results[call].add(json_values.identity(entry))
    firsts = dict(zip(calls[::-1], entries[::-1], strict=True))
    kept = [
        (frozenset(_paths(entry["args"], entry["tool"])), entry)
        for call, entry in zip(calls, entries, strict=True)
        if firsts[call] is entry or len(results[call]) > 1
    ]
    # The first entry that fits answers a call, so one with fewer arguments goes later.
    shapes = {shape for shape, _ in kept}
    wider = {shape: sum(shape < other for other in shapes) for shape in shapes}
    return [entry for _, entry in sorted(kept, key=lambda each: wider[each[0]])]


def _paths(value: Json, *path: Hashable) -> Iterator[Hashable]:
    yield path
    if isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _paths(item, *path, name)


def _writable(value: Json) -> Json:
    """Without half emoji, NaN and infinities, which traces have and a suite cannot hold."""
    text = _HALF_EMOJI.sub("\ufffd", json.dumps(value, ensure_ascii=False))
    return json.loads(text, parse_constant=str)


def _slug(text: str) -> str:
    """The first words that say something, as in `cancel-flight-boston`."""
    words = re.findall(r"[\w'’]+", re.sub(r"\S+@\S+|masked-key", "", text[:500].casefold()))
    telling = dict.fromkeys(word[:20] for word in words if not _FILLER.fullmatch(word))
    return "-".join(list(telling)[:_WORDS_IN_ID]) or "trace"
