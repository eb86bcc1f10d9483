"""The HTML report in headless Chromium."""

import os
import shutil
from dataclasses import replace

import pytest

from llmeval_tui.core.model.step import Step
from tests.support.reports import ERROR, FAIL, HOSTILE, PASS, exported, run_of, suite_for
from tests.support.runs import cases, run, scripted, suite_of

pytestmark = pytest.mark.browser

FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage"),
)
LISTED = "return [...document.querySelectorAll('.case > * a')].map(a => a.textContent)"
OVERFLOWS = "return document.documentElement.scrollWidth > document.documentElement.clientWidth"


@pytest.fixture(scope="module")
def chromium():
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        pytest.skip("needs chromium and chromedriver on PATH")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = program
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    as_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in (*FLAGS, *["--no-sandbox"] * as_root):
        options.add_argument(flag)
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


@pytest.fixture
def opened(chromium, tmp_path):
    """Opens a run's page. Any error or breach of the page's policy fails the test."""

    def open_page(stored, width=1200, script=True, fragment="", with_outputs=False):
        path = tmp_path / "report.html"
        path.write_text(exported("html", stored, with_outputs=with_outputs), encoding="utf-8")
        chromium.get("about:blank")
        size = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        chromium.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
        chromium.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": not script})
        chromium.get(path.as_uri() + fragment)
        return chromium

    yield open_page
    assert chromium.get_log("browser") == []


def find(page, selector):
    return page.find_element("css selector", selector)


def choose(page, name, label):
    find(page, f"select[name={name}]").send_keys(label)


async def mixed():
    outcomes = {"a": {"c10": PASS, "c2": ERROR, "c1": FAIL, "c3": FAIL}}
    suite = suite_for(outcomes, critical=["c3"])
    tagged = replace(suite.cases[0], tags=("rare",))

    async def answer(prompt):
        return outcomes["a"][prompt.case_id]

    return await run(replace(suite, cases=(tagged, *suite.cases[1:])), targets={"a": answer})


async def test_cases_are_filtered_sorted_and_linked(opened):
    page = opened(await mixed())
    assert page.execute_script(LISTED) == ["c3", "c2", "c1", "c10"]
    choose(page, "order", "By name")
    assert page.execute_script(LISTED) == ["c1", "c2", "c3", "c10"]
    choose(page, "status", "errored")
    assert (page.execute_script(LISTED), find(page, "#shown").text) == (["c2"], "1 of 4")
    page.find_element("link text", "called delete").click()
    assert page.execute_script(LISTED) == ["c1", "c3"]
    find(page, "input").send_keys("INPUT C3")
    assert page.execute_script(LISTED) == ["c3"]

    page = opened(await mixed(), fragment="#case-c1")
    assert "SECRET-no" in find(page, "#case-c1").text
    choose(page, "tags", "rare")
    assert page.execute_script(LISTED) == ["c10"]


async def test_the_page_reads_without_its_script(opened):
    page = opened(await mixed(), script=False)
    assert not find(page, "#filters").is_displayed()
    assert all(name in find(page, "#list").text for name in ("c10", "c2", "c1", "c3"))
    find(page, "#case-c1 .marks").click()
    assert "SECRET-no" in find(page, "#case-c1").text


@pytest.mark.parametrize("width", [390, 1200])
async def test_hostile_text_stays_text_and_fits(opened, width):
    name = "\"'><img src=x onerror=alert(1)></script>" + "W" * 60
    text = f"{name} {HOSTILE} <!-- \u202e {'長' * 3000}"
    step = Step(tool=name, args=text, result=text, agent=name)
    bad = replace(FAIL, text=text, steps=(Step(tool="delete", agent="a"), step))
    checks = [
        {"id": name, "kind": "label", "expected": "SECRET-yes", "labels": ["SECRET-yes", name]}
    ]
    outcomes = {"other": {name: PASS, "b": PASS}, name: {name: bad, "b": replace(bad, text=name)}}
    stored = await run_of(outcomes, suite={"id": name, "revision": name, "checks": checks})
    page = opened(stored, width, with_outputs=True)
    find(page, "a.chip").click()
    assert page.execute_script("return document.querySelector(':target a').textContent") == name
    assert "<script>alert(1)</script>" in find(page, ":target").text
    assert page.execute_script("return [document.scripts.length, document.images.length]") == [1, 0]
    assert not page.execute_script(OVERFLOWS)


async def test_ten_thousand_trials_are_all_listed_and_few_are_laid_out(opened):
    configurations = [scripted("a", "question"), scripted("b", "no")]
    page = opened(await run(suite_of(configurations, cases(5000))), 390)
    assert len(page.execute_script(LISTED)) == 5000
    drawn = "[...document.querySelectorAll('.case')].filter(row => row.checkVisibility(%s)).length"
    assert page.execute_script("return " + drawn % "{contentVisibilityAuto: true}") <= 400
    find(page, "input").send_keys("question 4321")
    assert page.execute_script(LISTED) == ["c4321"]
    assert "the answer lacks the text" in find(page, "#case-c4321").text
    assert not page.execute_script(OVERFLOWS)
