import json

import pytest


@pytest.fixture(scope="session")
def reference(data):
    return json.loads((data / "stats" / "reference.json").read_text())


@pytest.fixture(scope="session")
def worked(data):
    """Worked examples of each method, as (input, expected) pairs."""
    methods = json.loads((data / "stats" / "methods.json").read_text())
    return lambda name: [(row["input"], row["expected"]) for row in methods[name]]
