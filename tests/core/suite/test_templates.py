"""How templates spell values, and that none outruns its limits."""

import pytest

from llmeval_tui.core.model import confined
from llmeval_tui.core.suite.template_errors import TemplateError, TemplateLimitError
from llmeval_tui.core.suite.templates import template

VARIABLES = {"o": {"paid": True, "note": None}, "yes": True, "nothing": None, "n": 2.5}
AS_JSON = '{"paid": true, "note": null}'


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("o ~ yes ~ nothing ~ n", f"{AS_JSON}true2.5"),
        ("[o, yes, nothing] | join('; ')", f"{AS_JSON}; true; "),
        ("[o] | join(attribute='paid')", "true"),
        ("[o] | map('string') | first", AS_JSON),
        ("o | upper", AS_JSON.upper()),
        ("o | truncate(99)", AS_JSON),
        ("o | pprint", AS_JSON),
        ("'a' | replace('a', [yes])", "[true]"),
        ("'%s %s %d %.2f' % (o, yes, yes, n)", f"{AS_JSON} true 1 2.50"),
        ("'%s' % o", AS_JSON),
        ("'%(paid)s' % o", "true"),
        ("'%s|%s' | format([yes], nothing)", "[true]|"),
        ("'{} {:>5} {x[paid]} {:.0f}'.format(o, yes, n, x=o)", f"{AS_JSON}  true true 2"),
        ("7 % 4", "3"),
    ],
)
def test_a_value_is_spelt_as_json_by_every_route(expression, text):
    filled = template("{{ " + expression + " }}")
    assert filled.render(VARIABLES) == text
    assert str(filled.value(VARIABLES)) == text


def test_an_unknown_variable_is_not_joined_as_nothing():
    with pytest.raises(TemplateError, match='unknown variable "missing"'):
        template("{{ 'a' ~ missing }}").render(VARIABLES)


@pytest.mark.parametrize(
    "text",
    [
        "{% set a = v * 100 %}" + "{% set a = a ~ a %}" * 12 + "{{ a | length }}",
        "{% set a = v | length %}" + "{% set a = a * a %}" * 40 + "{{ a > 1 }}",
        "{{ [[[v] * 1000] * 1000] * 1000 }}",
        "{{ v | replace('a', v) | length }}",
        "{{ ('a' * 99999) | replace('a', 'a' * 99999) | length }}",
        "{{ 'é' * 3000000 }}",
        "{{ v }}" * 1000,
    ],
    ids=["doubling", "squaring", "lists", "one step", "constants", "bytes", "plain"],
)
@pytest.mark.parametrize("method", ["render", "value"])
def test_a_template_past_a_limit_is_refused_and_harms_no_other(monkeypatch, text, method):
    monkeypatch.setattr(confined, "MAX_CPU_S", 0.3)
    with pytest.raises(TemplateLimitError):
        getattr(template(text), method)({"v": "a" * 100_000})
    assert template("{{ v | upper }}").render({"v": "a"}) == "A"
