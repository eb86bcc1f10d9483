import subprocess
import sys

import pytest

from llmeval_tui import step


def test_outside_a_run_a_step_changes_nothing():
    with pytest.raises(KeyError), step("search", {"q": 1}) as recorded:
        raise KeyError("q")
    assert recorded.error == "KeyError: 'q'"


def test_it_imports_nothing_heavy():
    source = "import sys; from llmeval_tui import step; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", source], text=True).split()
    assert not {"pydantic", "asyncio", "httpx", "textual"} & set(modules)
