import json

import pytest

from llmeval_tui import load_suite
from tests.support.promptfoo import asserting, write_config


@pytest.fixture
def run_import(llmeval, tmp_path):
    assertions = [{"type": "contains", "value": "hi"}, {"type": "[/b]\x1b[2J", "value": "hi"}]
    assertions.append({"type": "python", "value": "len(output) > 1"})
    config = write_config(tmp_path, tests=[asserting(*assertions)])

    def run(*arguments):
        return llmeval(" ".join(["import promptfoo", config.name, *arguments]))

    return run


def test_it_writes_a_suite_and_says_what_cannot_pass(run_import, tmp_path):
    ended = run_import("-o", "suite.yaml")
    assert ended.status == 0
    assert "1 case cannot pass" in ended.out
    assert "[/b]" in ended.out
    assert "\x1b" not in ended.out
    assert len(load_suite(tmp_path / "suite.yaml").cases) == 1


def test_it_replaces_a_file_only_when_asked(run_import, tmp_path):
    (tmp_path / "suite.yaml").write_text("mine")
    refused = run_import("-o", "suite.yaml")
    assert (refused.status, (tmp_path / "suite.yaml").read_text()) == (2, "mine")
    assert "--force" in refused.err

    record = json.loads(run_import("-o", "suite.yaml", "--force", "--format", "json").out)
    assert (record["cases"], record["configurations"]) == (1, 1)
    assert [each["place"] for each in record["items"] if each["status"] == "unsupported"] == [
        "tests[0].assert[1]"
    ]


def test_it_replaces_code_only_when_asked(run_import, tmp_path):
    (code := tmp_path / "suite_promptfoo.py").write_text("mine")
    assert (run_import("-o", "suite.yaml").status, code.read_text()) == (2, "mine")
    assert not (tmp_path / "suite.yaml").exists()
    assert code.name in run_import("-o", "suite.yaml", "--force").out
    assert "len(output) > 1" in code.read_text()


def test_it_never_replaces_the_configuration(run_import, tmp_path):
    (tmp_path / "same.yaml").symlink_to("promptfooconfig.json")
    assert run_import("-o", "same.yaml", "--force").status == 2
    assert "providers" in json.loads((tmp_path / "promptfooconfig.json").read_text())
