"""Driving the Suite tab in tests."""

from contextlib import asynccontextmanager

from textual.widgets import Input

from llmeval_tui.tui.app import LlmevalApp
from llmeval_tui.tui.suite.editor import Editor
from tests.support.app import sees, until

SUITE = """\
# Our shop.
id: shop
configurations:
  - {id: polite, spec: {provider: scripted, replies: [{text: Refunds take 5 days.}]}}
cases:
  - id: refund  # the commonest question
    input: Where is my refund?
    checks: [{kind: contains, text: 5 days}]
"""


def written(folder, text=SUITE, name="shop.yaml"):
    (folder / name).write_bytes(text.encode())
    return folder / name


@asynccontextmanager
async def app_on(start, showing="Cases", size=(80, 24)):
    app = LlmevalApp(start)
    app.animation_level = "none"
    async with app.run_test(size=size, notifications=True) as pilot:
        await sees(pilot, showing)
        yield pilot


async def retype(pilot, old, new):
    """Replace text in the editor, as selecting it and pasting would."""
    editor = pilot.app.query_one(Editor)
    start = editor.text.index(old)
    span = map(editor.document.get_location_from_index, (start, start + len(old)))
    editor.replace(new, *span)
    await pilot.pause()


async def fill(pilot, **typed):
    """Type into the fields of a form, and submit it."""

    def entries():
        return {entry.name: entry for entry in pilot.app.screen.query(Input)}

    await until(pilot, lambda: typed.keys() <= entries().keys())
    for name, text in typed.items():
        entries()[name].value = text
    await pilot.pause()
    pilot.app.screen.query_one("#submit").press()
    await pilot.pause()


async def choose(pilot, answer):
    await until(pilot, lambda: pilot.app.screen.query(f"Button#{answer}"))
    pilot.app.screen.query_one(f"#{answer}").press()
    await pilot.pause()


async def answer(pilot, question, text):
    await sees(pilot, question)
    pilot.app.screen.query_one(Input).value = text
    await pilot.press("enter")
