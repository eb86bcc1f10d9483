from pathlib import Path

import jsonschema
import pytest
import yaml


@pytest.mark.parametrize(
    ("given", "written"),
    [("", "suite.yaml"), ("evals", "evals/suite.yaml"), ("a/b.yml", "a/b.yml")],
)
def test_the_starter_runs_at_once(llmeval, given, written):
    assert llmeval(f"init {given}").status == 0
    assert llmeval(f"run {written}").status == 0


def test_the_starters_models_are_valid_once_uncommented(llmeval):
    llmeval("init")
    path = Path("suite.yaml")
    path.write_text(path.read_text().replace("# - {id", "- {id"))
    assert "4 configurations" in llmeval("validate suite.yaml").out


@pytest.mark.parametrize("given", ["", "suite.json", "suite.yaml/inner.yaml"])
def test_init_refuses_and_overwrites_nothing(llmeval, folder, given):
    Path("suite.yaml").write_text("mine")
    assert llmeval(f"init {given}").status == 2
    assert [path.read_text() for path in folder.iterdir()] == ["mine"]


def test_validate_lists_the_problems_of_every_file(llmeval, samples):
    text = Path("offline.yaml").read_text().replace("gate:", "gaet:").replace("max: 60", "mx: 60")
    Path("bad.yaml").write_text(text)
    result = llmeval("validate bad.yaml missing.yaml offline.yaml")
    assert result.status == 2
    for words in ("bad.yaml:8:1:", '"mx"', "cannot read missing.yaml", "offline.yaml is valid"):
        assert words in result.out


def test_the_schema_accepts_the_samples(llmeval, samples, folder):
    validator = jsonschema.Draft202012Validator(llmeval("schema").json)
    for path in folder.glob("*.yaml"):
        validator.validate(yaml.safe_load(path.read_text()))
    assert not validator.is_valid({"id": "no-configurations"})
