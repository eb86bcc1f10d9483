import asyncio
import gc
import warnings

from textual.app import App

from llmeval_tui.tui.background import Latest


async def test_a_job_that_is_cancelled_before_it_starts_leaves_no_warning():
    app, results = App(), []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        async with app.run_test():
            Latest(app.screen).ask("subject", lambda: 1, results.append)
            app.workers.cancel_all()
            await asyncio.sleep(0)
        del app
        gc.collect()
    assert (results, [str(each.message) for each in caught]) == ([], [])
