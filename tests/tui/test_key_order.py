"""Keys that arrive in one write, through a real pseudo-terminal, as a slow link sends them."""

import os
import select
import subprocess
import sys
import time

import pytest

pty = pytest.importorskip("pty", reason="this system has no pseudo-terminals")

BACKSPACE, LEFT, ENTER, SAVE = "\x7f", "\x1b[D", "\r", "\x13"
TO_CASES = "\t" * 6
SUITE = """\
id: keys
configurations: [{id: a, spec: {provider: scripted, replies: [{text: hello}]}}]
cases: [{id: greeting, input: hi, checks: [{kind: contains, text: hello}]}]
"""


class Terminal:
    def __init__(self, path):
        self.end, theirs = pty.openpty()
        self.process = subprocess.Popen(
            [sys.executable, "-m", "llmeval_tui", path.name],
            cwd=path.parent,
            env=os.environ | {"TERM": "xterm-256color", "COLUMNS": "120", "LINES": "40"},
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
        )
        os.close(theirs)
        self.drawn = b""

    def send(self, keys):
        self.drawn = b""
        os.write(self.end, keys.encode())

    def until(self, condition):
        deadline, waiting = time.monotonic() + 60, select.poll()
        waiting.register(self.end, select.POLLIN)
        while not condition():
            assert time.monotonic() < deadline, self.drawn[-2000:]
            if waiting.poll(50):
                self.drawn += os.read(self.end, 1 << 16)

    def draws(self, text):
        self.until(lambda: text.encode() in self.drawn)


@pytest.fixture
def app(tmp_path):
    path = tmp_path / "suite.yaml"
    path.write_text(SUITE)
    terminal = Terminal(path)
    try:
        terminal.draws("greeting")
        yield terminal, path
    finally:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.end)


def test_the_editor_saves_what_was_typed(app):
    terminal, path = app
    terminal.send(f"e\x1b[F # wrong{BACKSPACE * 5}rigt{LEFT}h{SAVE}")
    terminal.until(lambda: path.read_text() != SUITE)
    assert path.read_text().replace(" # right\n", "\n") == SUITE


def test_a_field_of_a_form_takes_its_keys_in_order(app):
    terminal, _ = app
    terminal.send("2")
    terminal.draws("Tokens in")
    terminal.send(f"{TO_CASES}wrong{BACKSPACE * 5}rigt{LEFT}h{ENTER}")
    terminal.draws('no case matches "right"')
