from textual.app import App

from llmeval_tui.tui.widgets.key_bar import KeyBar
from tests.support.app import sees, settled


class Stoppable(App):
    BINDINGS = (("s", "stop", "Stop"),)
    can_stop = False

    def compose(self):
        yield KeyBar()

    def check_action(self, action, parameters):
        return action != "stop" or self.can_stop


async def test_the_bar_is_built_anew_only_when_its_keys_change():
    async with (app := Stoppable()).run_test() as pilot:
        await sees(pilot, "palette")
        await settled(pilot)
        before = list(app.query_one(KeyBar).children)
        app.refresh_bindings()
        await settled(pilot)
        assert list(app.query_one(KeyBar).children) == before
        app.can_stop = True
        app.refresh_bindings()
        await sees(pilot, "Stop")
