"""Markdown and HTML, checked on the elements that a reader's browser would be given."""

import re
from dataclasses import replace
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from llmeval_tui.core.api.runs import report_of
from llmeval_tui.core.model.step import Step
from llmeval_tui.core.reports.plot import plot
from tests.support.reports import FAIL, HOSTILE, LOOKUP, PASS, exported, run_of

HOSTILE_NAMES = [
    "a|b\\|c",
    "<img src=x>",
    "@octocat #12",
    "[a](b) www.example.com",
    "1. `x` *y* _z_ ~~w~~",
    "- &amp;",
    "# x",
    "> x",
    "</summary></title>",
]


class Page(HTMLParser):
    def __init__(self, format, stored):
        super().__init__()
        self.source = exported(format, stored)
        self.tags, self.attributes, self.text = [], set(), ""
        markdown = MarkdownIt().enable(["table", "strikethrough"])
        self.feed(markdown.render(self.source) if format == "markdown" else self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data.replace("\u2060", "")


async def failing(name, text):
    outcome = replace(FAIL, text=text, steps=(Step(tool=name, args=text, result=text),))
    outcomes = {name: {name: outcome}, "other": {name: PASS}}
    return await run_of(outcomes, suite={"id": name, "revision": name})


async def test_outside_text_adds_no_element():
    harmless = await failing("name", "text")
    for name in HOSTILE_NAMES:
        stored = await failing(name, HOSTILE)
        for format in ("markdown", "html"):
            page = Page(format, stored)
            assert page.tags == Page(format, harmless).tags, (name, format)
            assert f"than {name}:" in page.text
            assert "<script>alert(1)</script>" in page.text


async def test_markdown_mentions_nobody_and_links_nowhere():
    source = exported("markdown", await failing("@octocat #12 GH-3 http://a.b www.a.b", HOSTILE))
    prose = re.sub(r"(?ms)^(`{3,})text$.*?^\1$|<code>.*?</code>", "", source)
    assert "octocat" in prose
    assert not re.search(r"@\w|#\d|GH-\d|://|www\.", prose)


@pytest.mark.parametrize("format", ["markdown", "html"])
async def test_the_verdict_leads_and_regressions_come_first(format):
    before = await run_of({"a": [FAIL, PASS, PASS]})
    stored = await run_of({"a": [FAIL, PASS, FAIL]}, baseline=before.id, max_regressions=0)
    text = Page(format, stored).text
    order = ["The gate fails", "Pass rate", "Regressed (1)", "SECRET-input c2", "SECRET-input c0"]
    assert sorted(order, key=text.index) == order
    assert "expected: an answer with 'SECRET-yes'" in text
    assert "✗ called delete" in text


async def test_many_failures_are_capped_and_the_page_says_so():
    stored = await run_of({"a": [replace(FAIL, text="長" * 5000)] * 210})
    markdown, html = Page("markdown", stored), Page("html", stored)
    assert len(markdown.source.encode()) < 65_536
    assert f"Showing {markdown.tags.count('details')} of 210." in markdown.text
    assert html.tags.count("article") == 200
    assert "Full texts are here for 200 of the 210 failures" in html.text
    assert all(f'id="case-c{n}"' in html.source for n in range(210))


async def test_markdown_fits_with_a_hundred_configurations():
    stored = await run_of({f"{n}{'<' * 45}": [PASS if n % 2 else FAIL] for n in range(100)})
    source = exported("markdown", stored)
    assert len(source.encode()) < 65_536
    assert "More comparisons do not fit here" in source
    assert "Limitations" in source


async def test_a_long_trajectory_keeps_the_step_that_broke_a_rule():
    stored = await run_of({"a": [replace(FAIL, steps=(*[LOOKUP] * 60, Step(tool="delete")))]})
    text = Page("markdown", stored).text
    assert "Trajectory (25 of 61 steps)" in text
    assert "61. delete()" in text


async def test_the_html_page_loads_nothing():
    page = Page("html", await run_of({"a": [PASS], "b": [replace(PASS, cost_usd=1.0)]}))
    assert page.tags.count("figure") == 2
    assert not {"link", "img", "iframe"} & set(page.tags)
    assert "src" not in page.attributes
    assert not re.search('href="[^#]', page.source)
    assert not re.search(r"url\(|@import", page.source)


async def test_the_plot_places_the_frontier_and_names_what_it_leaves_out():
    def costing(usd, *outcomes):
        return [replace(outcome, cost_usd=usd) for outcome in outcomes]

    stored = await run_of(
        {
            "cheap": costing(0.001, PASS, FAIL),
            "good": costing(0.01, PASS, PASS),
            "dear": costing(1.0, PASS, FAIL),
            "unpriced": costing(None, PASS, PASS),
        }
    )
    drawn = plot(report_of(stored).candidates, "cost")
    cheap, good, dear = drawn.marks
    assert [(mark.label, mark.on_frontier) for mark in drawn.marks] == [
        ("cheap", True),
        ("good", True),
        ("dear", False),
    ]
    assert "log scale" in drawn.axis
    assert dear.x - good.x == pytest.approx(2 * (good.x - cheap.x), abs=0.5)
    assert good.y < cheap.y == dear.y
    assert drawn.left_out == ["unpriced"]
