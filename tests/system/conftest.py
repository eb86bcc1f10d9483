"""These tests run the command as real processes, against the mock provider on loopback."""

import json
import subprocess
import sys
import time

import pytest

from llmeval_tui.core.api.runs import list_runs
from tests.support.runs import cases, served

_TIMED = {"inference", "latency_change", "limitations", "notes", "selection_note", "standing"}
_VARYING = {"run_id", "created_at", "attempts", *_TIMED}


class Workbench:
    def __init__(self, folder):
        self.folder = folder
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
        assert "Traceback" not in err
        assert "unexpectedly" not in err
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)

    def llmeval(self, *arguments, **options):
        return self.finish(self.start(*arguments, **options))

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
            time.sleep(0.01)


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
def bench(tmp_path):
    workbench = Workbench(tmp_path)
    yield workbench
    for process in workbench.processes:
        if process.returncode is None:
            process.kill()
            process.communicate()
