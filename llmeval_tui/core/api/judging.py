"""A judge's choice between the answers of two configurations, asked in both orders."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from llmeval_tui.core.analysis import figures
from llmeval_tui.core.analysis.answer_pairs import OpenPair, SettledPair, answer_pairs
from llmeval_tui.core.analysis.pairing import Pairing
from llmeval_tui.core.analysis.pairwise import win_rate
from llmeval_tui.core.analysis.results import ConfigurationResults
from llmeval_tui.core.judges.identity import judge_identity, same_family
from llmeval_tui.core.judges.pairwise import prefer
from llmeval_tui.core.model.codec import Codec
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.text import counted
from llmeval_tui.core.providers.prices import estimate_tokens
from llmeval_tui.core.reports.judge_results import Pairwise, Preferences
from llmeval_tui.core.run.judge_session import JudgeSession, OnProgress, Question
from llmeval_tui.core.run.planning.estimate import judge_cost
from llmeval_tui.core.run.planning.judge_choice import JudgeChoice as JudgeChoice
from llmeval_tui.core.run.planning.judge_choice import choose_judge
from llmeval_tui.core.run.spending.meter import tokens_of
from llmeval_tui.core.store.judgements import Judgements, Sides
from llmeval_tui.core.store.store import Store
from llmeval_tui.core.store.stored_run import StoredRun
from llmeval_tui.core.suite.suite import Suite

_RESULTS: Codec[Pairwise] = Codec(Pairwise)


@dataclass(frozen=True)
class PairwisePlan:
    session: JudgeSession
    pairing: Pairing
    pairs: Sequence[OpenPair | SettledPair]
    rubric: str | None
    notes: tuple[str, ...]

    @property
    def calls(self) -> int:
        """If no reply is found in the store, and each can be read at the first try."""
        return 2 * len(self._open)

    @property
    def cost_usd(self) -> float | None:
        shown = sum(
            tokens_of(p.task) + estimate_tokens("".join((p.context, p.a, p.b, *p.changes)))
            for p in self._open
        )
        return judge_cost(self.session.judge.spec, self.calls, 2 * shown)

    @property
    def _open(self) -> list[OpenPair]:
        return [pair for pair in self.pairs if isinstance(pair, OpenPair)]

    async def go(self, on_progress: OnProgress | None = None) -> tuple[Pairwise, Preferences]:
        """The result is stored, unless the judge could not be asked everything."""
        questions = [
            Question(
                p.key, partial(prefer, p.task, p.a, p.b, self.rubric, p.context, changes=p.changes)
            )
            for p in self._open
        ]
        asked = iter(await self.session.answer(questions, lambda p: p.error is None, on_progress))
        preferences = {
            pair.key: pair.preference if isinstance(pair, SettledPair) else next(asked)
            for pair in self.pairs
        }
        rate = win_rate(list(preferences.values()), [case_id for case_id, _ in preferences])
        a, b, work = self.pairing.a, self.pairing.b, self.session.work
        result = Pairwise(
            sides=Sides(a.table.info.id, a.configuration_id, b.table.info.id, b.configuration_id),
            win_rate=rate,
            sentence=rate.sentence(*self.pairing.names),
            judge=work,
            rubric=self.rubric,
            simulated=work.simulated or a.simulated or b.simulated,
            notes=self.notes,
        )
        if rate.judged and not work.stopped:
            self.session.judgements.save_pairwise(result.sides, _RESULTS.dumps(result))
        return result, preferences


def prepare_pairwise(
    a: tuple[StoredRun, str | None],
    b: tuple[StoredRun, str | None],
    suite: Suite | None,
    choice: JudgeChoice,
    options: RunOptions,
) -> PairwisePlan:
    """Each side is a run and a configuration. The judge is from `suite`, or else from the runs."""
    pairing, runs = Pairing(_side(*a), _side(*b)), (a[0], b[0])
    if a[0].id == b[0].id and pairing.a.configuration_id == pairing.b.configuration_id:
        raise InputError("A and B are the same. Name two configurations, or two runs.")
    suite = suite or _suite_with_a_judge(*runs)
    chosen = choose_judge(suite, choice)
    session = JudgeSession(Store.default(), suite, chosen.entry, options)
    cases = list(pairing.shared)[: options.limit]
    if not cases:
        raise InputError("The two sides have no case in common with the same prompt and checks.")
    pairs = list(answer_pairs(pairing, *runs, cases))
    rubric = chosen.pairwise_rubric()
    notes = (*_judge_notes(session, rubric, pairing), *_pair_notes(pairing, pairs, cases))
    return PairwisePlan(session, pairing, pairs, rubric, tuple(dict.fromkeys(notes)))


def stored_pairwise(run_a: str, a: str, run_b: str, b: str) -> Pairwise | None:
    """The latest result for these run and configuration ids, in this order. It reads one row."""
    body = Judgements(Store.default()).pairwise(Sides(run_a, a, run_b, b))
    return _RESULTS.loads(body) if body else None


def _side(run: StoredRun, configuration_id: str | None) -> ConfigurationResults:
    table = run.table()
    ids = [configuration.id for configuration in table.info.configurations]
    if configuration_id is None and len(ids) > 1:
        raise InputError(
            f"Run {run.id} has several configurations: {figures.names(ids)}. "
            f"Name one, as in {run.id}:{ids[0]}."
        )
    return ConfigurationResults(table, configuration_id or ids[0])


def _suite_with_a_judge(a: StoredRun, b: StoredRun) -> Suite:
    for run in (b, a):
        if run.settings and run.settings.judges:
            return run.suite()
    raise InputError(
        "The suite had no judge when it was run. Add one under `judges`, and then rescore the "
        "run, or give the file to `llmeval judge pairwise --suite`."
    )


def _judge_notes(session: JudgeSession, rubric: str | None, pairing: Pairing) -> Iterator[str]:
    spec, name = session.judge.spec, figures.name(session.judge.id)
    for side in (pairing.a, pairing.b):
        candidate = spec.model_copy(update={"model": side.configuration.model})
        if side.simulated:
            yield f"The answers of {side.name} are simulated, not measured."
        elif family := same_family(spec, candidate):
            yield (
                f"Judge {name} is of the same model family as {side.name} ({family}), and judges "
                "tend to favour their own family's answers."
            )
    if session.work.simulated:
        yield f"The verdicts of judge {name} are simulated."
    elif sentence := session.store.calibration(judge_identity(spec, rubric)):
        yield f"Judge {name}: {sentence}"
    else:
        yield f"Judge {name} is not calibrated on pairs: test it with `llmeval judge calibrate`."


def _pair_notes(
    pairing: Pairing, pairs: Sequence[OpenPair | SettledPair], cases: Sequence[str]
) -> Iterator[str]:
    if apart := len(pairing.changed) + len(pairing.only_in_a) + len(pairing.only_in_b):
        yield f"Left out {counted(apart, 'case')} that changed, or that only one side has."
    if len(cases) < len(pairing.shared):
        yield f"Only the first {len(cases):,} of {len(pairing.shared):,} cases are judged."
    settled = Counter(pair.preference.error for pair in pairs if isinstance(pair, SettledPair))
    if decided := settled.pop(None, 0):
        yield (
            f"No call is needed for {counted(decided, 'pair')}: equal answers tie, and one that "
            "was cut off or refused loses."
        )
    for problem, count in settled.items():
        yield f"{counted(count, 'pair')} cannot be judged: {problem}."
