import asyncio
import time

from llmeval_tui.core.run.executing.state import LagMonitor


async def test_a_blocked_loop_is_the_bottleneck_only_beside_a_short_latency():
    lag_monitor, beats = LagMonitor(), []
    beating = asyncio.create_task(lag_monitor.tick(lambda: beats.append(1)))
    while len(beats) < 5:
        time.sleep(0.04)
        await asyncio.sleep(0)
    beating.cancel()
    assert "bottleneck" in lag_monitor.bottleneck_note(50)
    assert lag_monitor.bottleneck_note(600_000) is None
    assert lag_monitor.bottleneck_note(None) is None
