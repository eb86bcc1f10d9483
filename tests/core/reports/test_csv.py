import csv
import io
from dataclasses import replace

from tests.support.reports import ERROR, FAIL, PASS, exported, run_of


def rows(stored):
    return list(csv.DictReader(io.StringIO(exported("csv", stored))))


async def test_a_trial_is_a_row_and_the_unknown_an_empty_cell():
    found = rows(await run_of({"a": [PASS, FAIL, ERROR]}))
    assert [(row["status"], row["cost_usd"], row["failed_checks"]) for row in found] == [
        ("passed", "0.002", ""),
        ("failed", "0.002", "says-yes, no-delete"),
        ("error", "", ""),
    ]


async def test_text_never_runs_as_a_formula():
    [row] = rows(await run_of({"@a": {"-c": replace(FAIL, text='=1+1,"x"\ny')}}))
    assert (row["configuration_id"], row["case_id"]) == ("'@a", "'-c")
    assert row["output"] == '\'=1+1,"x"\ny'


async def test_a_long_answer_fits_a_spreadsheet_s_cell():
    [row] = rows(await run_of({"a": [replace(FAIL, text="x" * 50_000 + "end")]}))
    assert len(row["output"]) < 32_767
    assert "18,003 characters left out" in row["output"]
    assert row["output"].endswith("end")
