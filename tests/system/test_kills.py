import json
import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARK = Path(__file__).parents[2] / "benchmarks/kills.py"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_killed_run_loses_no_trial_and_leaves_no_server_or_folder():
    command = [sys.executable, BENCHMARK, "--cases=12", "--kills=1", "--fault-share=0"]
    found = json.loads(subprocess.check_output(command, timeout=180))
    assert found.pop("servers") > 12  # So some were running when it was killed.
    assert found == {"kills": 1, "passed": 12, "lost": 0, "processes_left": 0, "folders_left": 0}
