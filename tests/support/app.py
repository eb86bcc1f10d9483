"""Driving the app in tests."""

import asyncio


async def until(pilot, condition, seconds=60):
    """Let the app work until `condition()` holds. Looks wake every widget, so they thin out."""
    pause_s = 0.02
    async with asyncio.timeout(seconds):
        while not condition():
            await pilot.pause(pause_s)
            pause_s = min(pause_s * 1.5, 0.1)


def screen_text(app):
    """What is on the screen now, without styles."""
    return "\n".join(strip.text for strip in app.screen._compositor.render_strips())


async def sees(pilot, text):
    try:
        await until(pilot, lambda: text in screen_text(pilot.app))
    except TimeoutError:
        raise AssertionError(f"{text!r} never showed on:\n{screen_text(pilot.app)}") from None


async def settled(pilot):
    """Wait until nothing is being worked out, and the screen has stopped changing."""
    app, before, now = pilot.app, None, ""
    while now != before:
        await until(pilot, lambda: all(worker.is_finished for worker in app.workers))
        await pilot.pause()
        before, now = now, app.export_screenshot()
