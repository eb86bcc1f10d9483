"""Real agent frameworks and a real MCP server, in an environment that holds nothing of ours."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def their_python():
    if "LLMEVAL_TEST_AGENTS_PYTHON" not in os.environ:
        pytest.skip("needs a Python with requirements.txt: set LLMEVAL_TEST_AGENTS_PYTHON")
    return str(Path(os.environ["LLMEVAL_TEST_AGENTS_PYTHON"]).absolute())


@pytest.fixture(scope="session")
def shop():
    return Path(__file__).parent / "shop"


@pytest.fixture(scope="session")
def model_url(their_python):
    command = [sys.executable, Path(__file__).parent / "mock_model.py"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()
        server.kill()
