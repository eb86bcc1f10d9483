import asyncio
import os
import textwrap

import psutil
import pytest

from llmeval_tui.core.targets import hosts
from llmeval_tui.core.targets.user_code import UserCode


@pytest.fixture
def write(tmp_path):
    def write(source, name="agent.py"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(textwrap.dedent(source), encoding="utf-8")
        return path

    return write


@pytest.fixture
async def code(tmp_path):
    code = UserCode(tmp_path, {**os.environ, "GREETING": "hello"}, 30)
    yield code
    await code.aclose()


@pytest.fixture(params=["forked", "spawned"])
def either_start(request, monkeypatch):
    if request.param == "spawned":
        monkeypatch.setattr(hosts, "CAN_FORK", False)
    elif not hosts.CAN_FORK:
        pytest.skip("needs fork")


@pytest.fixture
def pids(tmp_path):
    """The processes whose ids the code under test wrote to the file `pids`."""
    return Pids(tmp_path / "pids")


class Pids:
    def __init__(self, path):
        self._path = path

    async def written(self):
        async with asyncio.timeout(30):
            while not (self._path.exists() and (text := self._path.read_text())):
                await asyncio.sleep(0.01)
        return [int(pid) for pid in text.split()]

    async def ended(self):
        async with asyncio.timeout(10):
            while any(map(_running, await self.written())):
                await asyncio.sleep(0.01)
        return True


def _running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
