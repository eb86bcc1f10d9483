from contextlib import aclosing

from llmeval_tui.core.api.runs import find_run, list_runs
from llmeval_tui.core.model.events import Aborted, Finished, Progress, Started
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.tui.engine_process import EngineProcess
from llmeval_tui.worker import Resume, Start
from tests.support.running_app import write_suite
from tests.support.runs import cases, served


async def events_of(order):
    return [event async for event in EngineProcess(order).events()]


async def test_neither_prints_nor_modules_in_the_users_folder_disturb_it(tmp_path, monkeypatch):
    (tmp_path / "agent.py").write_text("def answer(text):\n    print('noise')\n    return text\n")
    (tmp_path / "pydantic.py").write_text("raise SystemExit('the wrong module')")
    monkeypatch.chdir(tmp_path)
    agent = {"id": "a", "spec": {"provider": "python", "entry": "agent.py:answer"}}
    path = write_suite(tmp_path, [agent], cases(3))
    first, *_, progress, last = await events_of(Start(str(path), RunOptions()))
    assert isinstance(first, Started) and isinstance(last, Finished)
    assert progress.configurations[0].passed == 3


async def test_an_order_that_cannot_be_met_is_one_message():
    [event] = await events_of(Resume("nothing"))
    assert isinstance(event, Aborted) and "no stored runs" in event.message


async def test_leaving_its_events_stops_the_run_and_a_resume_finishes_it(tmp_path, start_mock):
    server = start_mock(latency_ms=50)
    path = write_suite(tmp_path, [served("a", server)], cases(20))
    async with aclosing(EngineProcess(Start(str(path), RunOptions())).events()) as events:
        async for event in events:
            if isinstance(event, Progress) and event.done:
                break
    assert find_run("latest").info.status == "partial"
    await events_of(Resume("latest"))
    assert [(r.info.status, r.done) for r in list_runs()] == [("finished", 20)]
    assert server.stats()["duplicates"] <= 1


async def test_a_stop_before_the_process_has_started_is_obeyed(tmp_path, start_mock):
    path = write_suite(tmp_path, [served("a", start_mock(latency_ms=1000))], cases(50))
    engine = EngineProcess(Start(str(path), RunOptions()))
    engine.stop()
    *_, last = [event async for event in engine.events()]
    assert isinstance(last, Finished) and last.info.interrupted
