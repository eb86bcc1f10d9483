import re

from llmeval_tui.core.model.text import utf8
from llmeval_tui.core.reports import as_html
from tests.support.reports import exported
from tests.support.runs import run, scripted, suite_of

WIDE = "<😀&>" * 1000


async def test_pages_are_bounded_in_bytes_and_say_what_they_leave_out(monkeypatch):
    monkeypatch.setattr(as_html, "_TEXT_ROOM", 100_000)
    monkeypatch.setattr(as_html, "_LIST_ROOM", 200_000)
    checks = [{"kind": "contains", "text": f"{n}{WIDE}"} for n in range(3)]
    cases = [{"id": f"{n}{WIDE[:200]}", "input": WIDE, "checks": checks} for n in range(150)]
    stored = await run(suite_of([scripted("a", WIDE)], cases))
    assert len(utf8(exported("markdown", stored))) <= 60_000
    page = exported("html", stored)
    assert len(utf8(page)) < 250_000
    texts, listed = page.count("<article"), page.count(' class="case')
    assert 0 < texts < listed < 150
    assert f"room for the worst {listed}:" in page
    assert f"Full texts are here for {texts} of the 150" in page
    assert len(re.findall("<details", page)) == page.count("</details>")
    assert page.rstrip().endswith("</html>")
