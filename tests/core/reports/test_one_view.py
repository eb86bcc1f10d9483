"""What is added to a trial in one place shows in every other."""

from dataclasses import dataclass
from typing import Annotated

import pytest

from llmeval_tui.cli.tables.report import print_report
from llmeval_tui.core.api.reviewing import Review
from llmeval_tui.core.api.runs import report_of
from llmeval_tui.core.model.codec import Codec
from llmeval_tui.core.reports import excerpts
from llmeval_tui.core.reports.json_record import From, Record
from llmeval_tui.tui.compare import side_by_side
from llmeval_tui.tui.review import pages
from llmeval_tui.tui.widgets import trial_page
from tests.support.reports import FAIL, exported, run_of


@pytest.fixture
def new_section(monkeypatch):
    before = excerpts.answered
    for module in (excerpts, side_by_side, pages, trial_page):
        added = excerpts.Section("Passages", "the retrieved text")
        monkeypatch.setattr(module, "answered", lambda trial, added=added: [*before(trial), added])


async def test_a_new_section_shows_in_every_format_and_screen(new_section, capsys):
    stored = await run_of({"a": [FAIL]})
    [trial] = stored.trials()
    print_report(stored, stored.table(), report_of(stored), with_outputs=False)
    screens = (
        trial_page.TrialPage(trial, None, simulated=False).lines(80),
        pages.answer_page(Review(stored).answer(trial.key), None, 80),
        [side_by_side._other_sections(trial)],
    )
    for text in (
        capsys.readouterr().out,
        *(exported(format, stored) for format in ("markdown", "html", "junit")),
        *("\n".join(line.plain for line in lines) for lines in screens),
    ):
        assert "passages" in text.lower()
        assert "the retrieved text" in text


@dataclass
class Inner:
    said: str = ""


@dataclass
class Outer:
    count: int
    inner: Inner
    step: int | None
    tags: tuple[str, ...] = ()


class Declared(Record):
    count: int
    step: int | None = None
    tags: tuple[str, ...] = ()
    message: Annotated[str, From("inner.said", quotes=True)] = ""


def test_one_declaration_writes_a_field_withholds_it_and_reads_it_back():
    value = Outer(0, Inner("SECRET"), None)
    assert Declared.write(value) == {"count": 0}
    written = Declared.write(value, with_outputs=True)
    assert written == {"count": 0, "message": "SECRET"}
    assert Codec(Outer).from_data(Declared.model_validate(written).read()) == value
