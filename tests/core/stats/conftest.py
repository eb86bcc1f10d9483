import json

import pytest


@pytest.fixture(scope="session")
def reference(data):
    return json.loads((data / "stats" / "reference.json").read_text())
