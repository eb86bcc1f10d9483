import io
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from llmeval_tui.core.analysis.comparison import ConfigurationResults, compare
from llmeval_tui.core.api.runs import report_of
from llmeval_tui.core.model.errors import InputError, StoreError
from llmeval_tui.core.reports import export
from tests.support.reports import ERROR, FAIL, HALF_AN_EMOJI, HOSTILE, PASS, exported, run_of
from tests.support.runs import cases, run, scripted, suite_of


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("report.JSON", "json"),
        ("a.b.jsonl", "jsonl"),
        ("Report.Csv", "csv"),
        ("junit.xml", "junit"),
        ("comment.md", "markdown"),
        ("page.htm", "html"),
        ("spans.otlp", "otlp"),
        ("spans.OTLP.json", "otlp"),
        ("spans.otlp.jsonl", "otlp"),
        ("otlp.json", "json"),
    ],
)
def test_the_extension_names_the_format(name, format):
    assert export.format_of(Path(name)) == format


@pytest.mark.parametrize("name", ["report", "report.pdf", "json"])
def test_an_unknown_extension_lists_the_known(name):
    with pytest.raises(InputError, match=r"End it in \.json"):
        export.format_of(Path(name))


async def test_an_unknown_format_lists_the_known():
    with pytest.raises(InputError, match="Choose from json, jsonl"):
        exported("pdf", await run_of({"a": [PASS]}))


async def test_a_failed_export_leaves_the_old_file(tmp_path, monkeypatch):
    stored = await run_of({"a": [PASS]})
    path = tmp_path / "out" / "report.json"
    path.parent.mkdir()
    path.write_text("old")

    def damaged():
        raise StoreError("damaged")

    monkeypatch.setattr(stored, "trials_with_cases", damaged)
    with pytest.raises(StoreError):
        export.save_report(path, stored, report_of(stored))
    assert [file.read_text() for file in path.parent.iterdir()] == ["old"]


async def test_no_format_passes_on_control_characters_or_half_an_emoji():
    stored = await run_of({"a": [replace(FAIL, text=HOSTILE + HALF_AN_EMOJI)]})
    for format in export.FORMATS:
        content = exported(format, stored, with_outputs=True).encode()
        assert b"alert(1)" in content, format
        assert not {0x00, 0x1B, 0x0D} & set(content), format


async def test_formats_for_reading_show_failures_only_and_the_others_nothing():
    stored = await run_of({"a": [replace(PASS, text="SECRET-yes, kept back"), FAIL, ERROR]})
    for format in ("json", "jsonl", "otlp"):
        assert "SECRET" not in exported(format, stored), format
    for format in ("csv", "junit", "markdown", "html"):
        text = exported(format, stored)
        for shown in ("SECRET-no", "SECRET-input c1", "SECRET-server message"):
            assert shown in text, format
        assert "kept back" not in text, format
    for format in ("json", "jsonl", "otlp", "csv", "junit"):
        assert "kept back" in exported(format, stored, with_outputs=True), format


async def test_simulated_figures_are_marked_and_measured_ones_are_not():
    made_up = await run(suite_of([scripted("a", "question")], cases(1)))
    measured = await run_of({"a": [PASS]})
    marks = {
        "json": '"simulated":true',
        "jsonl": '"simulated":true',
        "csv": "passed,true,true,true",
        "junit": "test.a (simulated)",
        "markdown": "a (simulated)",
        "html": ">simulated<",
    }
    for format, mark in marks.items():
        assert mark in exported(format, made_up), format
        assert mark not in exported(format, measured), format


async def test_a_comparison_is_written_in_every_format_but_spans(tmp_path):
    stored = await run_of({"a": [PASS, PASS], "b": [PASS, FAIL]})
    comparison = compare(*ConfigurationResults.each(stored.table()))
    for ending in ("json", "jsonl", "csv", "xml", "md", "html"):
        path = tmp_path / f"comparison.{ending}"
        export.save_comparison(path, comparison, stored, stored)
        text = path.read_text(encoding="utf-8")
        assert "regressed" in text.lower()
        assert ("SECRET-no" in text) == (ending not in ("json", "jsonl"))
    with pytest.raises(InputError, match="no spans"):
        export.write_comparison("otlp", comparison, stored, stored, io.StringIO())


async def test_a_shard_without_cases_is_written_in_every_format():
    shards = [await run_of({"a": [PASS]}, shard=(n, 2)) for n in (1, 2)]
    [empty] = [shard for shard in shards if not shard.case_rows()]
    texts = {format: exported(format, empty) for format in export.FORMATS}
    assert texts["jsonl"] == ""
    assert "No verdict on shard" in texts["markdown"]


def test_writers_load_only_when_used():
    code = "import sys, llmeval_tui.core.reports.export; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "reports.export" in loaded
    assert "reports.as_" not in loaded
