"""Spares Textual work that it would only repeat. Every screen is still styled and drawn."""

from textual.css.model import RuleSet
from textual.css.stylesheet import Stylesheet
from textual.widgets import Footer
from textual.widgets._footer import FooterKey

_parse_rules = Stylesheet._parse_rules
_parsed = {}


def install(patch):
    patch.setattr(Stylesheet, "_parse_rules", _parse_once)
    patch.setattr(RuleSet, "__hash__", object.__hash__)  # Its own is by identity too, but slow.
    patch.setattr(Footer, "recompose", _recompose_if_keys_changed)
    patch.setattr(FooterKey, "data_bind", _bind_without_restyling)


def _parse_once(stylesheet, *source, **options):
    """Textual keeps parsed rules for one stylesheet. This keeps them for one theme."""
    key = (*source, *options.items(), *stylesheet._variables.items())
    if key not in _parsed:
        _parsed[key] = _parse_rules(stylesheet, *source, **options)
    return _parsed[key]


async def _recompose_if_keys_changed(footer):
    """Textual builds every key of a footer anew whenever the focus moves."""
    if footer.is_attached:
        keys = [
            (binding, enabled, tooltip)
            for _, binding, enabled, tooltip in footer.screen.active_bindings.values()
            if binding.show or binding.key == footer.app.COMMAND_PALETTE_BINDING
        ]
        if keys != getattr(footer, "shown_keys", None):
            footer.shown_keys = keys
            await super(Footer, footer).recompose()


def _bind_without_restyling(key, **reactives):
    """A key starts compact, and would be styled twice more to match a footer that is not."""
    key.set_reactive(FooterKey.compact, False)
    return super(FooterKey, key).data_bind(**reactives)
