"""These tests run the command against the mock provider on loopback.

A command that is killed, limited or run beside another is a process of its own, from `start`.
"""

import json
import subprocess
import sys
import time
from contextlib import chdir

import pytest

from llmeval_tui.core.api.runs import list_runs
from tests.support.commands import exit_status
from tests.support.runs import cases, served

_TIMED = {"inference", "latency_change", "limitations", "notes", "selection_note", "standing"}
_VARYING = {"run_id", "created_at", "attempts", *_TIMED}


class Workbench:
    def __init__(self, folder, capsys):
        self.folder = folder
        self._capsys = capsys
        self.processes = []

    def write(self, server, count, *, spec=None, checks=(), **fields):
        """A suite in which the cases whose number has a 7 fail, and the gate holds at 50%."""
        listed = cases(count, {"kind": "not_contains", "text": "7"}, *checks)
        configurations = [served("a", server, **(spec or {}))]
        suite = {"id": "test", "gate": {"min_pass_rate": 0.5}, "configurations": configurations}
        (self.folder / "suite.json").write_text(json.dumps({**suite, "cases": listed, **fields}))

    def start(self, *arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [sys.executable, "-m", "llmeval_tui", *arguments]
        self.processes.append(subprocess.Popen(command, cwd=self.folder, **pipes, **options))
        return self.processes[-1]

    def finish(self, process):
        out, err = process.communicate(timeout=180)
        return _without_a_crash(process.args, process.returncode, out, err)

    def llmeval(self, *arguments):
        """Runs a command in this process."""
        self._capsys.readouterr()
        with chdir(self.folder):
            status = exit_status(arguments)
        return _without_a_crash(arguments, status, *self._capsys.readouterr())

    def report(self, *arguments):
        """The JSON report of a command, without what differs from one run to the next."""
        done = self.llmeval(*arguments, "--format=json")
        assert done.returncode == 0, done.stderr
        return _steady(json.loads(done.stdout))

    def wait_for_trials(self, count):
        """Until the latest run has stored this many."""
        deadline = time.monotonic() + 120
        while not any(listing.done >= count for listing in list_runs(1)):
            assert time.monotonic() < deadline, f"{count} trials were never stored"
            time.sleep(0.025)


def _without_a_crash(arguments, status, out, err):
    assert "Traceback" not in err
    assert "unexpectedly" not in err
    return subprocess.CompletedProcess(arguments, status, out, err)


def _steady(value):
    if isinstance(value, list):
        return [_steady(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        name: _steady(item)
        for name, item in value.items()
        if name not in _VARYING and not name.endswith("_ms")
    }


@pytest.fixture
def bench(tmp_path, capsys):
    workbench = Workbench(tmp_path, capsys)
    yield workbench
    for process in workbench.processes:
        if process.returncode is None:
            process.kill()
            process.communicate()
