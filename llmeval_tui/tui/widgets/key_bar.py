"""The line of keys under the tabs."""

from textual.widgets import Footer


class KeyBar(Footer):
    """Textual builds a footer anew at every change of focus. This waits for its keys to change."""

    _shown: object = None

    async def recompose(self) -> None:
        if not self.is_attached:
            return
        keys = [
            (each.binding, each.enabled, each.tooltip)
            for key, each in self.screen.active_bindings.items()
            if each.binding.show or key == self.app.COMMAND_PALETTE_BINDING
        ]
        if keys != self._shown:
            self._shown = keys
            await super().recompose()
