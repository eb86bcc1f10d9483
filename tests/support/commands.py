"""Running a command line in this process, which saves the second that a new one takes to start."""

import gc
import signal
import sys
from functools import cache

import pytest
import typer.main

from llmeval_tui.cli.main import main

_build_once = cache(typer.main.get_command_from_info)


def exit_status(arguments):
    """Runs `llmeval` in the working folder. What it prints is for `capsys` to read."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as ended:
            patch.setattr(sys, "argv", ["llmeval", *map(str, arguments)])
            patch.setattr(typer.main, "get_command_from_info", _build_once)
            # The command tunes the collector as if the process were its own.
            patch.setattr(gc, "set_threshold", lambda *_: None)
            patch.setattr(gc, "unfreeze", lambda: None)
            main()
    finally:
        signal.signal(signal.SIGTERM, handler)
    return ended.value.code
