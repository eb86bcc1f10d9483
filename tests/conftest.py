"""Fixtures for every test: an empty store, the mock provider, outside data and model servers."""

import gc
import json
import os
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import jinja2
import pytest
from hypothesis import settings

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_xdist_auto_num_workers():
    """Many tests wait for a process or a server, so two more workers keep every core busy."""
    return (yield) + 2


def pytest_configure():
    """Garbage is collected after each test, and during one only if it makes a great deal."""
    gc.set_threshold(500_000)


def pytest_collection_finish():
    """Or the collector would walk all that the tests import, again and again."""
    gc.freeze()


def pytest_runtest_logfinish():
    """What a test leaves behind is walked once, and not by every later collection."""
    gc.collect()
    gc.freeze()


def pytest_unconfigure():
    """Whatever outlived its test is collected too, so a file that was left open still warns."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def _compiles_the_html_report_once(tmp_path_factory):
    compiled = jinja2.FileSystemBytecodeCache(tmp_path_factory.mktemp("templates"))
    with pytest.MonkeyPatch.context() as patch:
        environment = partial(jinja2.Environment, bytecode_cache=compiled)
        patch.setattr("llmeval_tui.core.reports.as_html.Environment", environment)
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Each test gets a store of its own, and none of the developer's keys."""
    path = Path(tempfile.mkdtemp(prefix="home", dir=tmp_path_factory.getbasetemp()))
    monkeypatch.setenv("LLMEVAL_HOME", str(path))
    for name in list(os.environ):
        if name.endswith("_API_KEY"):
            monkeypatch.delenv(name)
    yield path
    shutil.rmtree(path, ignore_errors=True)  # Or a later pytest has 400 MB of stores to delete.


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets that the project does not carry."""
    path = Path(os.environ.get("LLMEVAL_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not path.is_dir():
        pytest.skip("needs the public data sets: set LLMEVAL_TEST_DATA")
    return path


def _server(variable, model="smollm2-135m"):
    if variable not in os.environ:
        pytest.skip(f"needs a model server with {model}: set {variable}")
    return os.environ[variable]


@pytest.fixture(scope="session")
def llama_url():
    return _server("LLMEVAL_TEST_LLAMA_URL")


@pytest.fixture(scope="session")
def ollama_url():
    return _server("LLMEVAL_TEST_OLLAMA_URL")


@pytest.fixture(scope="session")
def vision_url():
    return _server("LLMEVAL_TEST_VISION_URL", "smolvlm-256m")


@dataclass
class Mock:
    port: int

    @property
    def base_url(self):
        return f"http://127.0.0.1:{self.port}/v1"

    def stats(self):
        with urllib.request.urlopen(f"http://127.0.0.1:{self.port}/stats") as reply:
            return json.load(reply)


@pytest.fixture
def start_mock():
    """Starts the mock provider with flags such as `latency_ms=50`."""
    processes = []

    def start(**flags):
        options = [f"--{name.replace('_', '-')}={value}" for name, value in flags.items()]
        command = [sys.executable, str(ROOT / "benchmarks" / "mock_provider.py"), *options]
        processes.append(subprocess.Popen(command, stdout=subprocess.PIPE))
        return Mock(int(processes[-1].stdout.readline()))

    yield start
    for process in processes:
        process.kill()
        process.communicate()
