import json

import pytest

import llmeval_tui as llmeval
from llmeval_tui.core.model import confined

DOUBLING = {f"d{n}": {"anyOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)}
FAN_OUT = {"$defs": {**DOUBLING, "d40": {"type": "string"}}, "$ref": "#/$defs/d0"}


@pytest.mark.parametrize(
    ("schema", "negate"),
    [(FAN_OUT, False), (json.dumps(FAN_OUT).replace("$ref", r"\u0024ref"), True)],
)
def test_a_schema_that_takes_endless_work_is_an_error(monkeypatch, schema, negate):
    monkeypatch.setattr(confined, "MAX_CPU_S", 0.3)
    checks = [{"kind": "json_schema", "schema": schema, "negate": negate}]
    [result] = llmeval.check_output("1", checks)
    assert result.verdict.status == "error"
    assert "too much time or memory" in result.verdict.reason
