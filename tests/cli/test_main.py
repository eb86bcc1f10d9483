import os
import re
import signal
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
import typer

from llmeval_tui.cli.main import app
from llmeval_tui.cli.options import Format
from llmeval_tui.core.model.errors import StoreError
from llmeval_tui.core.reports.export import FORMATS
from tests.support.runs import cases, scripted, served

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")


def packages_imported(spawn, line):
    process = spawn(line, python_flags=["-X", "importtime"])
    _, log = process.communicate()
    assert process.returncode == 0
    return {entry.rpartition("|")[2].strip().partition(".")[0] for entry in log.splitlines()}


def test_help_imports_nothing_heavy(spawn):
    imported = packages_imported(spawn, "--help")
    assert "typer" in imported
    assert not imported & {"pydantic", "rich", "textual", "httpx", "yaml", "asyncio", "sqlite3"}


def test_a_json_run_draws_nothing(spawn):
    imported = packages_imported(spawn, "run --format json")
    assert "pydantic" in imported
    assert not imported & {"rich", "textual"}


def test_every_command_has_examples():
    for command in typer.main.get_group(app).commands.values():
        for leaf in getattr(command, "commands", {"": command}).values():
            assert leaf.hidden or re.search(r"Examples?:\n +llmeval ", leaf.help), leaf.name


def test_every_format_is_offered():
    assert list(Format) == ["table", *FORMATS]


def test_version(llmeval):
    assert llmeval("--version").out.startswith("llmeval 0.")


def test_without_a_terminal_it_prints_help(llmeval):
    result = llmeval()
    assert (result.status, result.out[:14]) == (0, "Usage: llmeval")


def test_a_pipeline_that_leaves_out_run_does_not_pass(llmeval, samples):
    result = llmeval("offline.yaml")
    assert result.status == 2
    assert "llmeval run offline.yaml" in result.err


@pytest.mark.parametrize(
    ("line", "path"), [("", None), ("evals", Path("evals")), ("local.yaml", Path("local.yaml"))]
)
def test_on_a_terminal_it_opens_the_app(llmeval, samples, monkeypatch, line, path):
    Path("evals").mkdir()
    opened = []
    fake = SimpleNamespace(LlmevalApp=lambda p: SimpleNamespace(run=lambda: opened.append(p)))
    monkeypatch.setitem(sys.modules, "llmeval_tui.tui.app", fake)
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(isatty=lambda: True))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert llmeval(line).status == 0
    assert opened == [path]


@pytest.mark.parametrize(("typed", "meant"), [("rnu", "'run'"), ("locl.yaml", "local.yaml")])
def test_a_slip_gets_a_suggestion(llmeval, samples, typed, meant):
    result = llmeval(typed)
    assert result.status == 2
    assert meant in result.err


def test_completion_offers_run_ids(llmeval, monkeypatch):
    run_id = llmeval("run --format json").json["run_id"]
    monkeypatch.setenv("_LLMEVAL_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", "llmeval export ")
    monkeypatch.setenv("COMP_CWORD", "2")
    assert llmeval().out.split() == ["latest", run_id]


def failing(error):
    def fail(*args, **kwargs):
        raise error

    return fail


def test_a_crash_is_no_verdict_and_no_traceback(llmeval, monkeypatch):
    monkeypatch.setattr("llmeval_tui.core.api.running.prepare_run", failing(KeyError("x")))
    result = llmeval("run")
    assert result.status == 3
    assert "KeyError" in result.err and "Traceback" not in result.err
    monkeypatch.setenv("LLMEVAL_DEBUG", "1")
    assert "Traceback" in llmeval("run").err


def test_a_store_that_cannot_be_opened_is_bad_input(llmeval, home):
    (home / "runs.db").write_text("not a database, but long enough to be read as one" * 20)
    result = llmeval("run")
    assert result.status == 2
    assert "runs.db" in result.err


def test_a_store_that_fails_during_a_run_is_no_verdict(llmeval, monkeypatch):
    full = failing(StoreError("The disk is full."))
    monkeypatch.setattr("llmeval_tui.core.run.executing.journal.Journal.save_trial", full)
    result = llmeval("run")
    assert result.status == 3
    assert "The disk is full." in result.err


@posix_only
def test_a_closed_pipe_changes_neither_files_nor_status(spawn, write_suite):
    write_suite([scripted("a", "question")], cases(3))
    reader, writer = os.pipe()
    os.close(reader)
    process = spawn("run suite.json -o report.json", stdout=writer)
    os.close(writer)
    assert process.communicate()[1] == "Wrote report.json\n"
    assert process.returncode == 0


def test_an_ascii_locale(spawn, write_suite, monkeypatch):
    write_suite([scripted("a", "naïve ☃")], cases(2))
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    table, _ = spawn("run suite.json").communicate()
    assert table.isascii() and "x The gate fails" in table and "0-66%" in table
    exported, _ = spawn("export --format csv --with-outputs", encoding="utf-8").communicate()
    assert "naïve ☃" in exported


@posix_only
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_keeps_what_finished(spawn, llmeval, write_suite, start_mock, number):
    server = start_mock(latency_ms=30)
    write_suite([served("a", server)], cases(200))
    process = spawn("run suite.json --concurrency 1 -o partial.json")
    while server.stats()["ok"] < 3:
        assert process.poll() is None
        time.sleep(0.02)
    process.send_signal(number)
    _, messages = process.communicate()
    [stopped] = llmeval("runs --format json").json
    assert process.returncode == 130
    assert f"llmeval resume {stopped['run_id']}" in messages
    assert 0 < stopped["trials_done"] < 200
    assert '"partial"' in Path("partial.json").read_text()

    assert llmeval("resume --concurrency 64").status == 0
    assert server.stats()["requests"] <= 201  # The call in flight may be made again.


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_closed_stream_leaves_the_verdict(llmeval, monkeypatch, stream):
    with monkeypatch.context() as patch:
        patch.setattr(sys, stream, None)
        status = llmeval("run --format csv").status
        getattr(sys, stream).close()
    assert status == 0


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_results_that_do_not_fit_on_the_disk_are_no_verdict(spawn):
    with Path("/dev/full").open("w") as full:
        process = spawn("run --format json", stdout=full)
        assert "cannot write to standard output: No space" in process.communicate()[1]
    assert process.returncode == 3


@pytest.mark.parametrize("command", ["run -o", "export", "validate"])
def test_a_name_too_long_for_a_file_is_bad_input(llmeval, command):
    assert llmeval(f"{command} {'x' * 300}.json").status == 2


@pytest.mark.skipif(sys.platform != "linux", reason="needs file names that are not UTF-8")
def test_a_suite_in_a_folder_whose_name_is_not_utf_8(llmeval):
    assert llmeval("init caf\udce9/suite.yaml").status == 0
    assert llmeval("run caf\udce9/suite.yaml").status == 0
    assert llmeval("rescore latest").status == 0
