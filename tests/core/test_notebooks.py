"""What tests and notebooks call: rows, the summary, assertions and single answers."""

import csv
from datetime import date
from decimal import Decimal

import pytest

import llmeval_tui as llmeval
from tests.support.judges import scores

RECORDED = [{"id": "<b>m</b>", "spec": {"provider": "recorded"}}]
CHECKS = [
    {"kind": "contains", "text": "{{ city }}"},
    {"id": "near", "kind": "similar", "text": "{{ city }}", "method": "token_f1"},
]


def evaluated(**more):
    cases = [
        {"id": "peru", "input": "Peru?", "output": "Lima", "vars": {"city": "Lima", "n": [1]}},
        {"id": "cuba", "input": "Cuba?", "output": "No", "vars": {"city": "Havana", "status": "x"}},
    ]
    suite = {"id": "s", "configurations": RECORDED, "defaults": {"checks": CHECKS}, "cases": cases}
    return llmeval.evaluate(suite | more)


def test_rows_make_a_data_frame():
    import pandas

    frame = pandas.DataFrame(evaluated().rows()).set_index("case_id")
    wanted = ["repeat", "status", "input", "output", "city", "check:contains", "score:near"]
    assert list(frame.loc["peru", wanted]) == [0, "passed", "Peru?", "Lima", "Lima", "passed", 1]
    assert list(frame.loc["cuba", wanted]) == [0, "failed", "Cuba?", "No", "Havana", "failed", 0]
    assert (frame.loc["peru", "n"], frame.loc["cuba", "var:status"]) == ("[1]", "x")
    assert frame["cost_usd"].isna().all()


def test_csv_has_a_column_for_each_check_after_the_others(tmp_path):
    evaluated().export(tmp_path / "r.csv")
    rows = list(csv.DictReader((tmp_path / "r.csv").read_text("utf-8-sig").splitlines()[:2]))
    assert list(rows[0])[-3:] == ["check:contains", "check:near", "score:near"]
    assert rows[0]["check:contains"] == "passed"


def test_a_run_shows_its_summary_with_names_as_text():
    run = evaluated()
    assert "The gate fails" in repr(run)
    assert "<td>&lt;b&gt;m&lt;/b&gt;</td><td>50" in run._repr_html_()


def test_assert_holds_says_the_verdict():
    evaluated(gate={"min_pass_rate": 0.5}).assert_holds()
    run = evaluated()
    with pytest.raises(AssertionError) as caught:
        run.assert_holds()
    assert run.report.decision.sentence in str(caught.value)


async def test_check_output_calls_functions_and_judges(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text("def short(output, case):\n    return len(output) < 5\n")
    checks = [
        {"kind": "python", "entry": "own.py:short"},
        {"kind": "latency", "max_ms": 1000},
        {"kind": "judge", "rubric": "Polite"},
    ]
    judges = [{"id": "j", "spec": {"provider": "scripted", "replies": [{"text": scores(0)}]}}]

    def statuses(text, **more):
        return [each.verdict.status for each in llmeval.check_output(text, checks, **more)]

    assert statuses("Too long") == ["failed", "not_evaluated", "not_evaluated"]
    assert statuses("No", input="Hi", judges=judges) == ["passed", "not_evaluated", "failed"]
    with pytest.raises(llmeval.InputError):
        llmeval.open_run("latest")


def parquet_suite(folder, template, **columns):
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.table(columns), folder / "d.parquet", row_group_size=100)
    defaults = {"input": template, "checks": [{"kind": "contains", "text": "a"}]}
    spec = {"provider": "scripted", "replies": [{"text": "a"}]}
    datasets = [{"path": str(folder / "d.parquet")}]
    configurations = [{"id": "m", "spec": spec}]
    return {"id": "s", "configurations": configurations, "defaults": defaults, "datasets": datasets}


def test_parquet_values_read_as_they_would_in_json(tmp_path):
    import pyarrow

    count = 300
    suite = parquet_suite(
        tmp_path,
        "{{ n }}|{{ day }}|{{ price }}|{{ share }}|{{ gap }}|{{ more.a[0] }}",
        n=range(count),
        Day=[date(2024, 2, 1)] * count,
        price=[Decimal("1.10")] * count,
        share=pyarrow.array([0.1] * count, "float32"),
        gap=[float("nan")] * count,
        more=[{"a": ["b"]}] * count,
        picture=[{"bytes": b"\xff"}] * count,
    )
    inputs = [case.input for case in llmeval.load_suite(suite).cases]
    assert inputs == [f"{n}|2024-02-01|1.10|0.1||b" for n in range(count)]


def test_parquet_that_cannot_be_read_says_why(tmp_path):
    suite = parquet_suite(tmp_path, "{{ scan }}", scan=[b"\xff"])
    assert "holds bytes" in llmeval.validate_suite(suite)[0].message
    (tmp_path / "d.parquet").write_text("scan\na")
    assert "cannot read" in llmeval.validate_suite(suite)[0].message
