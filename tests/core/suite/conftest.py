import pytest

from llmeval_tui.core.model.errors import SuiteError
from llmeval_tui.core.suite.load import parse_suite

HEAD = "id: s\nconfigurations: [{id: a, spec: {provider: openai, model: m}}]\n"


@pytest.fixture
def load(tmp_path):
    """Loads YAML, under two lines that give an id and a configuration unless it has its own."""

    def load(text, **files):
        for name, content in files.items():
            (tmp_path / name.replace("_", ".")).write_text(content, encoding="utf-8")
        return parse_suite(text if text.startswith("id:") else HEAD + text, tmp_path / "s.yaml")

    return load


@pytest.fixture
def problems(load, tmp_path):
    """Each problem of a suite that must not load, as `file:line:col: message | fix`."""

    def problems(text, **files):
        with pytest.raises(SuiteError) as caught:
            load(text, **files)
        found = caught.value.diagnostics
        lines = [f"{p.file}:{p.line}:{p.column}: {p.message} | {p.fix}" for p in found]
        return [line.replace(str(tmp_path / "_")[:-1], "") for line in lines]

    return problems
