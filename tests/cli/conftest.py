"""Typing commands, in an empty working folder."""

import json
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from llmeval_tui.core.api.samples import samples_directory
from tests.support.commands import exit_status


@dataclass
class Result:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def words(self):
        """Standard output without its line wrapping."""
        return " ".join(self.out.split())


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    for name in ("FORCE_COLOR", "NO_COLOR", "TTY_COMPATIBLE", "LLMEVAL_DEBUG"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path


@pytest.fixture
def samples(folder):
    shutil.copytree(samples_directory(), folder, dirs_exist_ok=True)


@pytest.fixture
def write_suite(folder):
    def write(configurations, cases, name="suite.json", **fields):
        data = {"id": "test", "configurations": configurations, "cases": cases, **fields}
        Path(name).write_text(json.dumps(data))

    return write


@pytest.fixture
def llmeval(folder, capsys):
    """Runs a command line in this process."""

    def invoke(line=""):
        return Result(exit_status(line.split()), *capsys.readouterr())

    return invoke


@pytest.fixture
def spawn(folder):
    """Starts a command line as a process of its own."""
    processes = []

    def start(line, python_flags=(), **options):
        command = [sys.executable, *python_flags, "-m", "llmeval_tui", *line.split()]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        processes.append(subprocess.Popen(command, **pipes | options))
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()
