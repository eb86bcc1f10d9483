"""Copying a process that has imported the user's code, so that no trial imports it again."""

import atexit
import fcntl
import gc
import os
import select
import signal
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path


def open_descriptors() -> set[int]:
    """The files, pipes and sockets that copies would trip over. Appending to a log is safe."""
    found = set()
    for path in Path("/dev/fd").iterdir():
        with suppress(OSError):
            if not fcntl.fcntl(int(path.name), fcntl.F_GETFL) & os.O_APPEND:
                found.add(int(path.name))
    return found


def can_copy(descriptors_before: set[int]) -> bool:
    """A copy has none of the threads, and would read replies meant for others from a connection."""
    gc.collect()
    return threading.active_count() == 1 and open_descriptors() <= descriptors_before


def fork_on_request(control: socket.socket) -> socket.socket | None:
    """Fork for each socket that arrives. Returns it in the copy, and None here at the end."""
    import asyncio  # noqa: F401  Paid once here, not by each async trial.

    gc.freeze()
    woken, wake = socket.socketpair()
    wake.setblocking(False)
    handler = signal.signal(signal.SIGCHLD, lambda *_: None)
    signal.set_wakeup_fd(wake.fileno())
    copies: dict[int, socket.socket] = {}
    waiting = select.poll()  # Not `select`: a busy engine gives `control` a number past 1023.
    for each in (control, woken):
        waiting.register(each, select.POLLIN)
    while True:
        if woken.fileno() in dict(waiting.poll()):
            woken.recv(4096)
            _report_exits(copies)
            continue
        descriptors = socket.recv_fds(control, 1, 1)[1]
        if not descriptors:
            return None
        channel = socket.socket(fileno=descriptors[0])
        channel.set_inheritable(False)
        if pid := os.fork():
            copies[pid] = channel
            continue
        os.setsid()
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, handler)
        for inherited in (control, woken, wake, *copies.values()):
            inherited.close()
        _start_afresh()
        return channel


def _report_exits(copies: dict[int, socket.socket]) -> None:
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if channel := copies.pop(ended[0], None):
                status = os.waitstatus_to_exitcode(ended[1])
                with channel, suppress(OSError):
                    channel.send(b'{"exited": %d}\n' % status, socket.MSG_DONTWAIT)


def _start_afresh() -> None:
    # What the import asked to have cleaned up, other trials still use.
    atexit._clear()
    # Python reseeds `random` itself. Without this, every repeat would draw the same numbers.
    if numpy_random := sys.modules.get("numpy.random"):
        numpy_random.seed()
