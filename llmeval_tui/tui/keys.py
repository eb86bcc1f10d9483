"""Key bindings. Help, the palette and remapping are all made from them."""

from textual.binding import Binding, BindingType

ARROWS: list[BindingType] = [
    Binding("up", "app.focus_previous", show=False),
    Binding("down", "app.focus_next", show=False),
]
"""For moving through a form."""


def bind(
    id: str, keys: str, action: str, label: str, tooltip: str, *, show: bool = True
) -> Binding:
    """`id` is what users remap it by, and `show` puts it in the footer."""
    return Binding(keys, action, label, show, tooltip=tooltip, id=id)
