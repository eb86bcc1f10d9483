"""Rules that decide a verdict, held through the public API alone."""

import itertools

import pytest

import llmeval_tui as llmeval
from tests.support.judges import scores
from tests.support.runs import Echo, cases, hosted


def suite(listed, configurations=("a",), **fields):
    return {"id": "t", "configurations": [*map(hosted, configurations)], "cases": listed, **fields}


@pytest.mark.parametrize(
    ("score", "negate", "status", "exit_code"),
    [
        (1, False, "passed", 0),
        (0, False, "failed", 1),
        (1, True, "failed", 1),
        (0, True, "passed", 0),
    ],
)
def test_negate_reverses_a_judge(score, negate, status, exit_code):
    listed = cases(1, {"kind": "judge", "rubric": "It is rude.", "negate": negate})
    providers = {"a": Echo(), "j": Echo(lambda _: scores(score))}
    run = llmeval.evaluate(suite(listed, judges=[hosted("j")]), providers=providers)
    assert [trial.status for trial in run.trials()] == [status]
    assert run.report.decision.exit_code == exit_code


@pytest.mark.parametrize(("critical", "exit_code"), [(True, 1), (False, 0)])
def test_a_critical_case_must_pass_every_repeat(critical, exit_code):
    listed = cases(4)
    listed[0]["critical"] = critical
    asked = itertools.count()

    def slips_once(prompt):
        return "no" if prompt.case_id == "c0" and next(asked) == 1 else prompt.input

    run = llmeval.evaluate(
        suite(listed, gate={"min_pass_rate": 0.5}),
        llmeval.RunOptions(repeats=3),
        targets={"a": slips_once},
    )
    assert [trial.status for trial in run.trials()].count("failed") == 1
    assert run.report.decision.exit_code == exit_code


def test_an_answer_is_not_reused_after_other_earlier_turns():
    provider = Echo()

    def calls_after(said):
        turns = [{"role": "user", "content": said}, {"role": "assistant", "content": "Noted."}]
        listed = [{**cases(1)[0], "messages": turns}]
        data = {**suite(listed), "configurations": [hosted("a", version="1")]}
        llmeval.evaluate(data, llmeval.RunOptions(reuse=True), providers={"a": provider})
        return len(provider.asked)

    assert [calls_after(said) for said in ("I am in Oslo.", "I am in Oslo.", "I am in Rome.")] == [
        1,
        1,
        2,
    ]


def against_a_flawless_baseline(answer, **defaults):
    listed = [{"id": f"c{n}", "vars": {"q": f"q{n}", "six": n % 6, "n": n}} for n in range(60)]
    before = {"input": "{{ q }}", "checks": [{"kind": "contains", "text": "ok"}]}
    baseline = llmeval.evaluate(suite(listed, defaults=before), targets={"a": lambda _: "ok"})
    return llmeval.evaluate(
        suite(listed, defaults=before | defaults),
        llmeval.RunOptions(baseline=baseline.id),
        targets={"a": lambda prompt: "ok" if answer(int(prompt.case_id[1:])) else "no"},
    ).report.decision


def test_a_prompt_that_loses_its_variable_does_not_make_one_case_of_them_all():
    assert against_a_flawless_baseline(lambda _: False, input="Answer.").status == "fails"


@pytest.mark.parametrize(
    ("group", "passes", "status"),
    [
        ("all", lambda n: False, "undecided"),
        ("{{ six }}", lambda n: n < 30, "undecided"),
        ("{{ six }}", lambda n: False, "fails"),
        ("{{ six }}", lambda n: n % 6, "holds"),
        ("all", lambda n: n, "holds"),
    ],
)
def test_few_groups_do_not_let_a_collapse_through(group, passes, status):
    assert against_a_flawless_baseline(passes, group=group).status == status
