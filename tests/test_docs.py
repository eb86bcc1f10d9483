"""The manual is true: its suites load, its examples run and its links lead somewhere."""

import re
import shlex
import subprocess
import sys
from functools import cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import yaml
from markdown_it import MarkdownIt

import llmeval_tui as llmeval
from llmeval_tui.core.model.outcome import Category
from llmeval_tui.core.suite.load import parse_suite
from tests.support.commands import exit_status

ROOT = Path(__file__).parent.parent
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.glob("*.md"))]


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page, language):
    return [t.content for t in tokens(page) if t.type == "fence" and t.info == language]


def links(page):
    for token in tokens(page):
        for child in token.children or ():
            if target := child.attrGet("href") or child.attrGet("src"):
                yield target


def anchors(page):
    """As GitHub makes them from the headings."""
    found = []
    for opening, inline in pairwise(tokens(page)):
        if opening.type == "heading_open":
            text = "".join(child.content for child in inline.children)
            found.append(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-"))
    return {f"{name}-{n}" if n else name for name in found for n in range(found.count(name))}


def python(*arguments, folder, status=0):
    done = subprocess.run([sys.executable, *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


def load_example(page, text, folder):
    """A dataset that the suite names is the page's CSV block, and an included file a YAML one."""
    for dataset in yaml.safe_load(text).get("datasets", ()):
        [table] = blocks(page, "csv")
        (folder / dataset["path"]).write_text(table, encoding="utf-8")
    for name in yaml.safe_load(text).get("include", ()):
        [shared] = [block for block in blocks(page, "yaml") if block.startswith(f"# {name}")]
        (folder / name).write_text(shared, encoding="utf-8")
    return parse_suite(text, folder / "suite.yaml")


@pytest.mark.parametrize(
    ("page", "text"),
    [
        pytest.param(page, text, id=f"{page.name} {text.splitlines()[0]}")
        for page in PAGES
        for text in blocks(page, "yaml")
        if text.startswith("id:")
    ],
)
def test_a_complete_suite_is_valid(page, text, tmp_path):
    assert load_example(page, text, tmp_path).cases


def test_the_dataset_example_has_a_case_for_each_row(tmp_path):
    page = DOCS / "suites.md"
    [part] = [text for text in blocks(page, "yaml") if "datasets:" in text]
    head = "id: s\nconfigurations: [{id: a, spec: {provider: openai, model: m}}]\n"
    assert len(load_example(page, head + part, tmp_path).cases) == 2


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    broken = []
    for link in map(urlsplit, links(page)):
        target = page.parent / unquote(link.path) if link.path else page
        if not link.scheme and not (
            target.exists() and (not link.fragment or unquote(link.fragment) in anchors(target))
        ):
            broken.append(link.geturl())
    assert not broken


@pytest.mark.parametrize(
    "script", ["check_reference", "command_reference", "suite_reference", "provider_reference"]
)
def test_a_generated_reference_is_up_to_date(script):
    python("-m", f"scripts.{script}", "--check", folder=ROOT)


def test_the_python_examples_run(tmp_path):
    examples = blocks(DOCS / "python.md", "python")
    assert examples
    for code in examples:
        python("-c", code, folder=tmp_path)


def test_the_tutorial_can_be_followed(tmp_path, start_mock, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page, mock = DOCS / "tutorial.md", start_mock(latency_ms=0)
    [table], [examples] = blocks(page, "csv"), blocks(page, "yaml")
    (tmp_path / "tickets.csv").write_text(table, encoding="utf-8")
    init, *rest = (shlex.split(line)[1:] for line in "".join(blocks(page, "sh")).splitlines())
    assert exit_status([*init, "--base-url", mock.base_url]) == 0
    suite = tmp_path / "tickets.yaml"
    suite.write_text(suite.read_text().replace("  checks:", f"{examples}  checks:"))
    for arguments in rest:
        assert exit_status(arguments) == 0
    assert len(llmeval.load_suite(suite).cases[0].messages) == 6
    assert mock.stats()["requests"] == 12 + 12 + 6 + 12
    assert (tmp_path / "report.html").exists()


def test_every_error_category_is_explained():
    table = (DOCS / "json.md").read_text(encoding="utf-8").partition("## Error categories")[2]
    named = re.findall(r"`(\w+)`", "".join(re.findall(r"^\| `.*? \|", table, re.MULTILINE)))
    assert sorted(named) == sorted(Category)
    assert set(named[:4]) == {category for category in Category if category.final}


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in PAGES[1:]} <= set(links(PAGES[0]))


def test_the_pytest_example_prints_what_the_page_shows(tmp_path):
    page = DOCS / "pytest.md"
    (tmp_path / "shop.eval.yaml").write_text(blocks(page, "yaml")[0], encoding="utf-8")
    command, *lines = blocks(page, "console")[0].splitlines()
    printed = python("-m", *command.split()[1:], "-v", folder=tmp_path)
    assert all(line in " ".join(printed.split()) for line in lines), printed


def test_the_traces_example_breaks_its_rule(tmp_path):
    page = DOCS / "traces.md"
    (tmp_path / "rules.yaml").write_text(blocks(page, "yaml")[0], encoding="utf-8")
    (tmp_path / "chats.json").write_text(blocks(page, "json")[0], encoding="utf-8")
    arguments = blocks(page, "sh")[0].split()[1:]
    printed = python("-m", "llmeval_tui", *arguments, folder=tmp_path, status=1)
    assert "step 1: delete_account lacks an earlier" in " ".join(printed.split())
