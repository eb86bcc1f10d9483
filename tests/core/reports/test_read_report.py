import json
from dataclasses import replace
from itertools import chain

import pytest

from llmeval_tui.core.api.running import prepare_rescore
from llmeval_tui.core.api.runs import report_of
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.prompt import Prompt
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.core.providers.keys import Keys
from llmeval_tui.core.reports.from_json import open_report, read_report, store_report
from llmeval_tui.core.run.job import Job
from llmeval_tui.core.run.regrade import imported_run
from llmeval_tui.core.store.records import Answer
from llmeval_tui.core.store.store import Store
from tests.support.reports import (
    CUT_OFF,
    ERROR,
    FAIL,
    FATAL,
    HALF_AN_EMOJI,
    HOSTILE,
    PASS,
    exported,
    run_of,
    suite_for,
)
from tests.support.runs import Echo, cases, hosted, run, scripted, suite_of

MIXED = {
    "a": [PASS, PASS, replace(FAIL, text=HOSTILE + HALF_AN_EMOJI), CUT_OFF],
    "b": [ERROR, PASS, PASS, FAIL],
}


@pytest.fixture
def saved(tmp_path):
    def save(text, name="report.json"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return save


async def mixed():
    return await run_of(MIXED, repeats=2, suite={"gate": {"min_pass_rate": 0.5}})


async def stopped():
    return await run_of({"a": [PASS, FATAL, *[PASS] * 40]}, concurrency=1)


async def stopped_early():
    stored = await run_of({"a": [PASS] * 80, "b": [FAIL] * 80}, stop_early=True, concurrency=1)
    assert stored.info.early_stop
    return stored


async def with_baseline():
    before = await run_of({"a": [PASS, PASS, FAIL, PASS]})
    stored = await run_of({"a": [PASS, FAIL, PASS]}, baseline=before.id, max_regressions=0)
    assert report_of(stored).decision.exit_code == 1
    return stored


async def reused():
    suite = suite_of([hosted("a", version="1")], cases(2))
    await run(suite, providers={"a": Echo()})
    stored = await run(suite, providers={"a": Echo()}, reuse=True)
    assert not any(row.fresh for row in stored.rows())
    return stored


async def judged():
    judge = scripted("j", '{"reasoning": "SECRET-reasoning", "score": 0.5}')
    checks = {"kind": "judge", "rubric": "Is it kind?"}
    stored = await run(suite_of([scripted("a", "hello")], cases(1, checks), judges=[judge]))
    assert all(row.judged for row in stored.rows())
    return stored


async def traces():
    suite = suite_for({"a": {"pattern": PASS}})
    job = Job(suite=replace(suite, cases=()), options=RunOptions(), keys=Keys(suite.directory))
    answers = [
        Answer(
            key=TrialKey(case_id, "a"),
            fingerprint="",
            outcome=replace(outcome, recorded_pass=outcome is PASS),
            generated_at=0,
            prompt=Prompt(input="SECRET-input"),
        )
        for case_id, outcome in (("x", PASS), ("y", FAIL), ("x", FAIL))
    ]
    stored = await imported_run(Store.default(), job, suite.cases[0].checks, answers).go()
    assert [row.case_id for row in stored.rows()] == ["x", "y", "x"]
    return stored


async def shard():
    return await run_of(MIXED, shard=(2, 2))


@pytest.mark.parametrize("with_outputs", [False, True])
@pytest.mark.parametrize(
    "make", [mixed, stopped, stopped_early, with_baseline, reused, judged, traces, shard]
)
async def test_a_report_read_back_gives_the_same_report(make, with_outputs, saved):
    stored = await make()
    text = exported("json", stored, with_outputs=with_outputs)
    again = read_report(saved(text), Store(None))
    assert exported("json", again, with_outputs=with_outputs) == text
    assert again.table().rows == stored.table().rows
    assert report_of(again).decision == report_of(stored).decision
    assert report_of(again).comparisons == report_of(stored).comparisons
    assert with_outputs or "SECRET" not in text


async def test_a_report_with_outputs_gives_back_whole_trials_and_their_prompts(saved):
    stored = await mixed()
    again = read_report(saved(exported("json", stored, with_outputs=True)), Store(None))
    assert list(again.trials()) == list(stored.trials())
    assert again.prompt(TrialKey("c2", "b", 1)).input == "SECRET-input c2"


async def test_withheld_answers_are_unknown_and_never_shown_as_empty(saved):
    again = read_report(saved(exported("json", await mixed())), Store(None))
    assert all(t.outcome.text_unknown and t.outcome.steps is None for t in again.trials())
    results = json.loads(exported("json", again, with_outputs=True))["results"]
    assert not any("output" in result for result in results)
    assert "Answer" not in exported("markdown", again)


async def test_a_report_is_a_baseline(saved):
    path = saved(exported("json", await run_of({"a": [PASS, PASS]})))
    stored = await run_of({"a": [PASS, FAIL]}, baseline=str(path), suite={"critical": ["c1"]})
    assert report_of(stored).comparisons[0].critical_regressions == ("c1",)


@pytest.mark.parametrize(("with_outputs", "status"), [(True, "passed"), (False, "error")])
async def test_a_report_is_rescored_as_far_as_it_holds_answers(saved, with_outputs, status):
    configurations = [scripted("a", "hello")]
    stored = await run(suite_of(configurations, cases(3)), limit=2)
    report = saved(exported("json", stored, with_outputs=with_outputs))
    edited = {"id": "test", "configurations": configurations}
    edited["cases"] = cases(3, {"kind": "contains", "text": "hello"})
    rescored = await prepare_rescore(str(report), saved(json.dumps(edited), "suite.json")).go()
    assert [row.status for row in rescored.rows()] == [status, status]


async def test_the_contents_of_shards_are_stored_in_suite_order(saved):
    texts = [exported("json", await run_of(MIXED, repeats=2, shard=(n, 2))) for n in (2, 1)]
    parts = [open_report(saved(text, f"{n}.json")) for n, text in enumerate(texts)]
    joined = replace(
        parts[0],
        cases=sorted(chain(*(part.cases for part in parts)), key=lambda case: case.place),
        results=chain(*(part.results for part in parts)),
    )
    rows = store_report(joined, Store(None)).rows()
    assert [row.key for row in rows] == [row.key for row in (await mixed()).rows()]


async def test_layout_and_new_fields_make_no_difference(saved):
    text = exported("json", await mixed())
    data = json.loads(text)
    for form in (
        "\ufeff" + text.replace("\n", "\r\n"),
        json.dumps(data),
        json.dumps(data | {"later": [1]}, indent=4, sort_keys=True),
    ):
        assert exported("json", read_report(saved(form), Store(None))) == text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not a JSON report"),
        ("id: suite", "not a JSON report"),
        ("[]", "not a JSON report"),
        ('{"schema": 1, "id": "suite", "cases": []}', "not a JSON report"),
        ('{"schema": 2}', "has schema 2.*Upgrade"),
        ('{"fingerprint": "x"}\n{"fingerprint": "y"}', "is JSON Lines"),
        ("{}".encode("utf-16"), "not UTF-8"),
        ('{"a": 1,\n\n<<<<<<< HEAD', "damaged: .* at line 3"),
        ("{} {}", "more after the end"),
        pytest.param('{"a":' + "[" * 100_000, "nested too deeply", id="deep"),
    ],
)
def test_what_is_no_report_is_refused(saved, content, message):
    with pytest.raises(InputError, match=message):
        read_report(saved(content), Store(None))


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*none\.json"):
        read_report(tmp_path / "none.json", Store(None))


async def test_damage_is_located_and_leaves_no_run(saved):
    text = exported("json", await mixed())
    damage = {
        "holds 15 of its 16 results": lambda data: data["results"].pop(),
        "has two results": lambda data: data["results"].append(data["results"][0]),
        '"c9" for "a" is not among': lambda data: data["results"][0].update(case_id="c9"),
        "repeat 2 of": lambda data: data["results"][0].update(repeat=2),
        r"results\[3\].first: field required": lambda data: data["results"][3].pop("first"),
        "contradict": lambda data: data["results"][4].update(status="passed", passed=True),
        "first.cost_usd": lambda data: data["results"][0]["first"].update(cost_usd=float("nan")),
        "attempts": lambda data: data["results"][0].update(attempts=10**30),
        "a case is listed twice": lambda data: data["cases"].append(data["cases"][0]),
        r"cases\[0\].id": lambda data: data["cases"][0].update(id=HALF_AN_EMOJI),
        "gate.min_pass_rate": lambda data: data["gate"].update(min_pass_rate=2),
        "invalid": lambda data: data.update(results=None),
    }
    store = Store(None)
    for message, spoil in damage.items():
        data = json.loads(text)
        spoil(data)
        with pytest.raises(InputError, match=f"is damaged: .*{message}"):
            read_report(saved(json.dumps(data)), store)
    for end in range(1, len(text) - 2, 997):
        with pytest.raises(InputError, match="cut off"):
            read_report(saved(text[:end]), store)
    assert store.runs() == []
