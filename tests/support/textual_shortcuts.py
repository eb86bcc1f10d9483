"""Spares Textual work that it would only repeat. Every screen is still styled and drawn."""

from textual.css.model import RuleSet
from textual.css.stylesheet import Stylesheet
from textual.widgets._footer import FooterKey

_parse_rules = Stylesheet._parse_rules
_parsed = {}


def install(patch):
    patch.setattr(Stylesheet, "_parse_rules", _parse_once)
    patch.setattr(RuleSet, "__hash__", object.__hash__)  # Its own is by identity too, but slow.
    patch.setattr(FooterKey, "data_bind", _bind_without_restyling)


def _parse_once(stylesheet, *source, **options):
    """Textual keeps parsed rules for one stylesheet. This keeps them for one theme."""
    key = (*source, *options.items(), *stylesheet._variables.items())
    if key not in _parsed:
        _parsed[key] = _parse_rules(stylesheet, *source, **options)
    return _parsed[key]


def _bind_without_restyling(key, **reactives):
    """A key starts compact, and would be styled twice more to match a footer that is not."""
    key.set_reactive(FooterKey.compact, False)
    return super(FooterKey, key).data_bind(**reactives)
