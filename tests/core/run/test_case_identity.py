"""Which cases pair across runs, and which count as one within a run."""

import json
from dataclasses import replace

import pytest

from llmeval_tui.core.analysis.report import summarise
from llmeval_tui.core.api.runs import find_run, report_of
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.reports.as_json import write_report
from tests.support.runs import Echo, cases, hosted, run, scripted, suite_of

OK = [{"kind": "contains", "text": "ok"}]
RECORDED = [{"id": "app", "spec": {"provider": "recorded"}}]
AGENT = {"id": "app", "spec": {"provider": "command", "command": ["echo", "ok"]}}
SURE = {"min_pass_rate": 0.9, "confident": True}


def rows(count=20, **variables):
    return [{"id": f"c{n}", "vars": {"q": f"q{n}", "hint": "h", **variables}} for n in range(count)]


async def compared(before, after, configuration=None):
    """Each side is its defaults and its cases."""
    baseline = None
    for defaults, listed in before, after:
        suite = suite_of(
            [configuration or scripted("app", "ok")], listed, defaults={"checks": OK, **defaults}
        )
        baseline = await run(suite, baseline=baseline and baseline.id)
    return report_of(baseline)


async def test_a_prompt_edit_that_breaks_every_case_fails_against_the_baseline(tmp_path):
    async def with_prompt(text, **options):
        suite = suite_of([hosted("app")], rows(), defaults={"input": text, "checks": OK})
        return await run(suite, providers={"app": Echo()}, **options)

    first = await with_prompt("ok {{ q }}")
    with (tmp_path / "baseline.json").open("w") as file:
        write_report(first, report_of(first), file, with_outputs=False)
    report = report_of(await with_prompt("no {{ q }}", baseline=str(tmp_path / "baseline.json")))
    [comparison] = report.comparisons
    assert (report.decision.exit_code, len(comparison.regressed)) == (1, 20)
    assert "The prompt under defaults differs for 20 paired cases." in comparison.caveats


ASK = {"input": "Say: {{ q }}"}
OWN = [{"id": f"c{n}", "input": f"q{n}"} for n in range(20)]


@pytest.mark.parametrize(
    ("before", "after", "paired"),
    [
        ((ASK, rows()), ({**ASK, "instructions": "Be brief."}, rows()), True),
        ((ASK, rows()), ({"input": "{{ q }} ({{ hint }})"}, rows()), True),
        ((ASK, rows(note="a")), ({"input": "Tell: {{ q }}"}, rows(note="b")), True),
        (({}, OWN), ({"input": "Q: {{ input }}", "instructions": "Be brief."}, OWN), True),
        ((ASK, rows()), (ASK, rows(q="another")), False),
        ((ASK, rows()), ({"input": "Tell: {{ q }}"}, rows(q="another")), False),
        ((ASK, rows()), ({"input": "{{ q }} {{ hint }}"}, rows(hint="new")), False),
        ((ASK, rows()), ({**ASK, "checks": [{"kind": "contains", "text": "o"}]}, rows()), False),
        (
            ({"input": "{{ input }}?"}, rows(input="a")),
            ({"input": "{{ input }}?"}, rows(input="b")),
            False,
        ),
        (({"instructions": "A"}, OWN), ({}, [c | {"instructions": "B"} for c in OWN]), False),
    ],
)
async def test_a_case_is_its_own_data_and_its_checks(before, after, paired):
    report = await compared(before, after)
    assert len(report.comparisons[0].changed) == (0 if paired else 20)
    assert report.decision.exit_code == (0 if paired else 3)


async def test_an_agent_stays_paired_when_the_prompt_reads_another_variable():
    report = await compared((ASK, rows(2)), ({"input": "{{ q }} {{ hint }}"}, rows(2)), AGENT)
    assert report.comparisons[0].changed == ()


@pytest.mark.parametrize(("edited", "status"), [(2, 0), (3, 3)])
async def test_more_than_a_tenth_changed_cannot_hold(edited, status):
    report = await compared((ASK, rows()), (ASK, rows(edited, q="new") + rows()[edited:]))
    assert report.decision.exit_code == status
    assert ("3 of the 20 cases that both sides have" in report.decision.sentence) == bool(status)


async def test_an_older_baseline_pairs_by_the_whole_prompt_and_says_so():
    async def table(prompt):
        defaults = {"input": prompt, "checks": OK}
        return (await run(suite_of([scripted("app", "ok")], rows(), defaults=defaults))).table()

    old = await table("{{ q }}")
    old = replace(old, cases=[case._replace(identities=(), content="") for case in old.cases])
    assert summarise(await table("{{ q }}"), old).decision.exit_code == 0
    decision = summarise(await table("{{ q }}?"), old).decision
    assert decision.exit_code == 3
    assert "an older run cannot tell" in decision.sentence


async def test_latest_is_this_suites_latest_and_another_suite_is_named_first():
    mine, other = (suite_of([scripted("a", "question")], cases(3), id=name) for name in "mo")
    foreign = await run(other)
    with pytest.raises(InputError, match='"m" has no stored run'):
        await run(mine, baseline="latest")
    own = await run(mine)
    await run(other)
    assert report_of(await run(mine, baseline="latest")).baseline.id == own.id
    report = report_of(await run(mine, baseline=foreign.id))
    for text in report.decision.grounds, report.comparisons[0].headline:
        assert text.startswith("These runs are of different suites, o and m.")


@pytest.mark.parametrize(
    ("header", "line", "defaults", "counted_as"),
    [
        ("input,output", "Why?,ok", {}, 1),
        ("id,input,output", "c{n},Why?,ok", {}, 1),
        ("input,output", "Why {n}?,ok", {}, None),
        ("output", "ok {n}", {}, None),
        ("question,output", "Why {n}?,ok", {}, None),
        ("input,output,Group", "Why {n}?,ok,{half}", {}, None),
        ("input,output,doc", "Why {n}?,ok,{half}", {"group": "{{ doc }}"}, 2),
    ],
)
async def test_copies_and_groups_count_as_one(tmp_path, header, line, defaults, counted_as):
    lines = [header, *(line.format(n=n, half=n % 2) for n in range(40))]
    (tmp_path / "rows.csv").write_text("\n".join(lines))
    fields = {"datasets": [{"path": "rows.csv"}], "defaults": {"checks": OK, **defaults}}
    stored = await run(suite_of(RECORDED, [], tmp_path, gate=SURE, **fields))
    with (tmp_path / "report.json").open("w") as file:
        write_report(stored, report_of(stored), file, with_outputs=False)
    assert len(json.loads((tmp_path / "report.json").read_text())["cases"]) == 40
    for report in report_of(stored), report_of(find_run(str(tmp_path / "report.json"))):
        assert report.decision.exit_code == (1 if counted_as else 0)
        said = [text for text in report.limitations if "so intervals count" in text]
        assert [text.endswith(f" as {counted_as}.") for text in said] == [True] * bool(counted_as)


async def test_the_live_interval_counts_a_group_as_one_too():
    events, listed = [], [case | {"group": "one"} for case in cases(40)]
    stored = await run(suite_of([scripted("a", "question")], listed), on_event=events.append)
    [live], [final] = events[-2].configurations, report_of(stored).candidates
    assert live.pass_interval == final.pass_interval == (pytest.approx(0.21, abs=0.01), 1)


async def test_regrouping_a_case_leaves_it_paired():
    report = await compared((ASK, rows()), (ASK, [row | {"group": "g"} for row in rows()]))
    assert report.comparisons[0].changed == ()


async def test_the_objective_can_be_given_for_one_run():
    suite = suite_of([scripted("bad", "no"), scripted("good", "question")], cases(30))
    assert report_of(await run(suite, objective="pass_rate")).candidates[1].rank_interval == (1, 1)
    with pytest.raises(InputError, match="pass_rate"):
        await run(suite, objective="passrate")
    with pytest.raises(InputError, match="needs `prices`"):
        await run(suite_of([hosted("a")], cases(1)), objective="priced_cost")
