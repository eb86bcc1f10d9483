import json
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

BENCHMARK = Path(__file__).parents[2] / "benchmarks/kills.py"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_killed_run_loses_no_trial_and_leaves_no_server_or_folder():
    command = [sys.executable, BENCHMARK, "--cases=12", "--kills=1", "--fault-share=0"]
    found = json.loads(subprocess.check_output(command, timeout=180))
    assert found.pop("servers") > 12  # So some were running when it was killed.
    assert found == {"kills": 1, "passed": 12, "lost": 0, "processes_left": 0, "folders_left": 0}


_KILLED_AS_IT_STARTS_ONE = """
import asyncio, os, pathlib
from llmeval_tui.core.targets.processes import start_command

async def main():
    asyncio.get_running_loop().call_soon(os.kill, os.getpid(), 9)
    await start_command(["sleep", "20"], pathlib.Path.cwd(), os.environ)

asyncio.run(main())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_command_is_ended_even_if_the_engine_dies_while_starting_it(tmp_path):
    assert subprocess.call([sys.executable, "-c", _KILLED_AS_IT_STARTS_ONE], cwd=tmp_path) == -9
    deadline = time.monotonic() + 10
    while any(each.info["cwd"] == str(tmp_path) for each in psutil.process_iter(["cwd"])):
        assert time.monotonic() < deadline
