import asyncio
import subprocess
import sys

import pytest

from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.providers.base import CallError
from llmeval_tui.core.targets import hosts

HANG = """
    import os, pathlib, re, subprocess, sys

    def run():
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
        pathlib.Path("pids").write_text(f"{os.getpid()} {child.pid}")
        re.match("(a*)*b", "a" * 40)  # Holds the GIL.

    def well():
        return "well"
"""


async def call(code, entry, *args):
    async with code.session() as session:
        return await session.call(entry, *args)


async def failure(code, entry):
    with pytest.raises(CallError) as caught:
        await call(code, entry)
    return caught.value.failure


async def test_a_session_that_calls_nothing_starts_nothing(code, write, tmp_path):
    write("open('imported', 'w')")
    async with code.session("agent:run"):
        pass
    assert not (tmp_path / "imported").exists()


async def test_state_lasts_for_one_session(code, write, either_start):
    write("""
        seen = []
        def add(item):
            seen.append(item)
            return seen
    """)

    async def trial(item):
        async with code.session() as session:
            await session.call("agent:add", item)
            return (await session.call("agent.py:add", item)).value

    assert await asyncio.gather(trial(1), trial(2)) == [[1, 1], [2, 2]]
    assert await trial(3) == [3, 3]


async def test_printing_and_reading_do_not_touch_the_exchange(code, write, either_start):
    write("""
        import os, sys
        print('{"value": "import"}')
        def run():
            print("x" * 200_000, "\\ud83d")
            os.write(1, b'{"value": "stray"}\\n')
            return os.environ["GREETING"] + sys.stdin.read()
    """)
    assert (await call(code, "agent:run")).value == "hello"


async def test_a_crash_harms_one_call(code, write, either_start):
    write("""
        import os, sys
        def crash(): os._exit(7)
        def leave(): sys.exit(0)
        def well(): return "well"
    """)
    for entry, words in [("agent:crash", "status 7"), ("agent:leave", "sys.exit(0)")]:
        found = await failure(code, entry)
        assert words in found.message
        assert (found.category, found.fatal) == (Category.RUN_FAILED, False)
    assert (await call(code, "agent:well")).value == "well"


async def test_a_hang_is_ended_with_all_that_it_started(code, write, pids, either_start):
    write(HANG)
    code.timeout_s = 0.5
    async with code.session() as session:
        with pytest.raises(CallError) as caught:
            await session.call("agent:run")
        assert caught.value.failure.category is Category.DEADLINE_EXCEEDED
        assert await pids.ended()
        assert (await session.call("agent:well")).value == "well"


async def test_cancelling_ends_the_processes(code, write, pids):
    write(HANG)
    task = asyncio.create_task(call(code, "agent:run"))
    await pids.written()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert await pids.ended()


async def test_nothing_outlives_a_killed_engine(write, pids, tmp_path, either_start):
    write(HANG)
    script = f"""
        import asyncio, os, pathlib
        from llmeval_tui.core.targets import hosts, user_code
        hosts.CAN_FORK = {hosts.CAN_FORK}
        async def main():
            code = user_code.UserCode(pathlib.Path({str(tmp_path)!r}), dict(os.environ), 60)
            async with code.session() as session:
                await session.call("agent:run")
        asyncio.run(main())
    """
    with subprocess.Popen([sys.executable, write(script, "engine.py")]) as engine:
        try:
            await pids.written()
        finally:
            engine.kill()
    assert await pids.ended()


async def test_the_import_is_neither_timed_nor_held_to_the_timeout(code, write, either_start):
    write("""
        import time
        time.sleep(0.3)
        imported_at = time.time()
        def run(): return imported_at
    """)
    code.timeout_s = 0.25
    called = await call(code, "agent:run")
    assert called.started_at >= called.value


@pytest.mark.parametrize(
    ("source", "entry", "words"),
    [
        ("", "agent", "module:function"),
        ("", "missing.py:run", "There is no file"),
        ("", "missing:run", "install it for"),
        ("def answer(): ...", "agent:run", "Its functions: answer"),
        ("run = 3", "agent:run", "cannot be called"),
        ("def run(:", "agent.py:run", "SyntaxError"),
        ("raise SystemExit(2)", "agent:run", "__main__"),
        ("import os; os._exit(3)", "agent:run", "status 3"),
    ],
)
async def test_a_bad_entry_is_fatal_and_names_the_fix(code, write, source, entry, words):
    write(source)
    found = await failure(code, entry)
    assert (found.category, found.fatal) == (Category.INITIALIZATION_FAILED, True)
    assert words in found.message


async def test_a_failed_import_is_not_tried_again(code, write, tmp_path, either_start):
    write("print('x', file=open('imports', 'a'), flush=True); 1 / 0")
    assert await failure(code, "agent:run") == await failure(code, "agent:run")
    assert (tmp_path / "imports").read_text() == "x\n"


async def test_an_import_that_hangs_is_fatal(code, write):
    write("import time; time.sleep(60)")
    code.import_timeout_s = 0.2
    found = await failure(code, "agent:run")
    assert found.fatal
    assert "took over 0.2 s" in found.message


async def test_a_thread_started_by_the_import_is_there_in_each_trial(code, write):
    write("""
        from concurrent.futures import ThreadPoolExecutor
        pool = ThreadPoolExecutor(1)
        pool.submit(int).result()
        def run(): return pool.submit(int, "7").result(5)
    """)
    assert (await call(code, "agent:run")).value == 7


async def test_two_versions_of_an_agent_keep_their_own_neighbours(code, write):
    for version in ("v1", "v2"):
        write(f"NAME = {version!r}", f"{version}/settings.py")
        write("import settings\ndef run(): return settings.NAME", f"{version}/agent.py")
    assert (await call(code, "v1/agent.py:run")).value == "v1"
    assert (await call(code, "v2/agent.py:run")).value == "v2"


async def test_repeats_draw_different_random_numbers(code, write):
    write("import random\ndef run(): return random.random()")
    assert (await call(code, "agent:run")).value != (await call(code, "agent:run")).value
