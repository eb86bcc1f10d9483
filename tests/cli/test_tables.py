import re

import pytest
from rich.console import Console

from llmeval_tui.cli.bars import picture
from llmeval_tui.cli.progress import ProgressLines
from llmeval_tui.core.model.events import CheckTally, ConfigurationProgress, Progress
from tests.support.runs import cases, scripted


def test_the_page_tells_the_story_in_order(llmeval):
    story = [
        "✓ The gate holds",
        "Simulated",
        "✓ careful 100% 61–100%",
        "careful is selected",
        "quick failed 3 of 6 cases",
        "Cannot tell whether quick is better or worse",
        "Conservative rule",
        "Regressed (3) extract-order, return-window, refund-total",
        "It takes about",
        "complex 2 of 2 0 of 2",
        "expected: 30 observed: 37.50",
        "Limitations",
        "llmeval export",
    ]
    assert re.search(".*".join(map(re.escape, story)), llmeval("run").words)


def test_each_kind_of_violation_is_shown_at_its_step(llmeval, samples):
    words = llmeval("run support_agent.yaml").words
    assert '1. delete_account({}) → {"deleted": true} ✗ delete_account lacks' in words
    assert "3 of 11; --with-outputs shows more" in words
    assert llmeval("export --with-outputs").out.count(" on v") == 11


@pytest.mark.parametrize("columns", [50, 80])
def test_no_figure_is_cut(llmeval, monkeypatch, columns):
    monkeypatch.setenv("COLUMNS", str(columns))
    page = llmeval("run").out
    assert max(map(len, page.splitlines())) <= columns
    table = page.partition("Candidates")[2].partition("is selected")[0]
    assert all(figure in table for figure in ("61–100%", "795 ms", "1.08 s", "$0.000064"))


def test_outside_text_stays_text(llmeval, write_suite):
    noisy = "[/bold] :smile: \x1b[2J\x07\ud83d"
    suite = [{**cases(1)[0], "id": "[red]c\x1b[1m", "tags": ["[b]\x1b"]}]
    write_suite([scripted("[link]\x1b[0m", noisy)], suite, id="[/x]\x1b[H")
    for line in ("run suite.json", "export --with-outputs", "compare latest latest", "runs"):
        result = llmeval(line)
        assert "[/x]" in result.out
        assert not re.search("[\x1b\x07]", result.out + result.err)
    assert "[/bold] :smile:" in llmeval("export").out


def test_no_color(llmeval, monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("FORCE_COLOR", "1")
    colour = re.compile(r"\x1b\[(\d+;)*3\dm")
    assert colour.search(llmeval("run").out)
    monkeypatch.setenv("NO_COLOR", "1")
    assert not colour.search(llmeval("run").out)


def test_flaky_cases_are_named(llmeval, write_suite, folder):
    (folder / "agent.py").write_text(
        "import os\n"
        "def answer(text):\n"
        "    try:\n"
        "        os.mkdir(text)\n"
        "    except FileExistsError:\n"
        "        return 'no'\n"
        "    return text\n"
    )
    write_suite([{"id": "a", "spec": {"provider": "python", "entry": "agent.py:answer"}}], cases(1))
    assert "1 flaky case: c0" in llmeval("run suite.json --repeats 2").words


def test_many_comparisons_get_a_headline_each(llmeval, write_suite):
    write_suite([scripted(f"m{n}", "question") for n in range(6)], cases(2))
    words = llmeval("run suite.json").words
    assert words.count("Cannot tell whether") == 5
    assert "Conservative rule" not in words


def progress(elapsed_s):
    checks = (
        *(CheckTally(f"fine-{n}", 500, 0, 0) for n in range(40)),
        CheckTally("[b]", 499, 1, 0),
    )
    configuration = ConfigurationProgress(
        id="a", total=1000, passed=499, failed=1, errors=0, pass_rate=0.998,
        pass_interval=(0.99, 0.9996), checks=checks, p50_ms=None, recent_ms=(), cost_usd=None,
        stopped=None,
    )  # fmt: skip
    return Progress(
        total=1000, done=500, elapsed_s=elapsed_s, per_second=5, retrying=0, spent_usd=None,
        max_cost_usd=None, configurations=(configuration,), in_flight=(), recent_failures=(),
    )  # fmt: skip


def test_bars_fit_the_terminal_and_show_a_lone_failure(capsys):
    Console(width=80).print(picture(progress(1), height=24))
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) < 24
    assert "×" in lines[0] and "500/1,000  99.8%" in lines[0]
    assert lines[-2].split()[0] == "[b]"


def test_a_log_gets_a_line_now_and_then(capsys):
    lines = ProgressLines()
    for second in range(40):
        lines(progress(second))
    assert capsys.readouterr().err.count("500 of 1,000 trials, 1 failed, about 1:40 left\n") == 2
