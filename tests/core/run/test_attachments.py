import json
import re
from base64 import b64decode
from io import BytesIO

import pytest
from PIL import Image

from llmeval_tui.core.api.running import estimate_run, prepare_resume, prepare_run
from llmeval_tui.core.api.runs import merge_runs, prune_runs
from llmeval_tui.core.files.media import attach
from llmeval_tui.core.importers.golden_set import GoldenAnswer, read_golden_set, write_golden_set
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.prompt import Message
from llmeval_tui.core.model.trial import TrialKey
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.providers.base import Completion, Request
from llmeval_tui.core.providers.wire.base import wire_of
from llmeval_tui.core.reports.excerpts import asked
from llmeval_tui.core.run.overrides import Overrides
from llmeval_tui.core.store.labels import Exchange, Label, Labels
from llmeval_tui.core.store.store import Store
from tests.support.attachments import BLUE, PDF, RED, encoded
from tests.support.reports import exported
from tests.support.runs import DOLLAR_A_TOKEN, hosted, run, suite_of
from tests.support.wire import spec_for

SCORED = '{"criterion_1": {"reason": "Right.", "score": 1}}'
RED_URL = f"data:image/png;base64,{encoded(RED)}"
PDF_URL = f"data:application/pdf;base64,{encoded(PDF)}"


class Viewer:
    """A model that keeps the bytes that it is sent."""

    def __init__(self, reply="red"):
        self.reply, self.seen, self.texts = reply, [], []

    async def complete(self, request):
        turns = [turn for turn in request.turns if isinstance(turn, Message)]
        self.seen.append([[each.read() for each in turn.attachments] for turn in turns])
        self.texts.append(turns[-1].content)
        return Completion(text=self.reply, usage=Usage(10, 1))


@pytest.fixture
def suite(tmp_path):
    def suite(files, *, folder=tmp_path, spec=None, case=None, **fields):
        folder.mkdir(exist_ok=True)
        for name, data in files.items():
            (folder / name).write_bytes(data)
        own = {
            "input": "Colour?",
            "checks": [{"kind": "contains", "text": "red"}],
            **(case or {}),
        }
        cases = [{"id": f"c{n}", "attachments": [name], **own} for n, name in enumerate(files)]
        return suite_of([hosted("a", **spec or {})], cases, folder, **fields)

    return suite


@pytest.fixture
def red(tmp_path):
    (tmp_path / "red.png").write_bytes(RED)
    return attach("red.png", [tmp_path])


def test_each_wire_format_sends_them_before_the_text(red):
    pdf = attach(PDF_URL, [])
    file = {"filename": f"{pdf.sha256[:8]}.pdf", "file_data": PDF_URL}

    def sent(wire, *files, text="Colour?"):
        spec = spec_for(wire)
        turns = (Message("user", text, files),)
        body = wire_of(spec).write(Request(spec=spec, instructions="", turns=turns))
        assert "red.png" not in json.dumps(body)
        return (body.get("messages") or body["input"])[0]

    def source(kind, data):
        return {"type": "base64", "media_type": kind, "data": encoded(data)}

    assert sent("chat", red, pdf)["content"] == [
        {"type": "image_url", "image_url": {"url": RED_URL}},
        {"type": "file", "file": file},
        {"type": "text", "text": "Colour?"},
    ]
    assert sent("responses", red, pdf)["content"] == [
        {"type": "input_image", "image_url": RED_URL, "detail": "auto"},
        {"type": "input_file", **file},
        {"type": "input_text", "text": "Colour?"},
    ]
    assert sent("messages", red, pdf, text="")["content"] == [
        {"type": "image", "source": source("image/png", RED)},
        {"type": "document", "source": source("application/pdf", PDF)},
    ]
    assert sent("ollama", red) == {"role": "user", "content": "Colour?", "images": [encoded(RED)]}


async def test_the_bytes_decide_reuse_and_pairing_and_not_the_name_or_folder(suite, tmp_path):
    model = Viewer()

    async def identity(name, data, folder):
        made = suite({name: data}, folder=tmp_path / folder, spec={"version": "1"})
        stored = await run(made, providers={"a": model}, reuse=True)
        return stored.info.suite_sha256, stored.case_rows()

    first = await identity("scan.png", RED, "here")
    assert await identity("renamed.png", RED, "there") == first
    assert model.seen == [[[RED]]]
    suite_sha256, [row] = await identity("scan.png", BLUE, "here")
    assert model.seen == [[[RED]], [[BLUE]]]
    assert suite_sha256 != first[0]
    assert {row.sha256, *row.identities}.isdisjoint({first[1][0].sha256, *first[1][0].identities})


async def test_the_store_keeps_a_file_once_until_nothing_has_it(suite, home):
    def kept():
        return sorted(path.read_bytes() for path in (home / "attachments").iterdir())

    both = suite({"a.png": RED, "b.png": RED, "c.png": BLUE, "d.pdf": PDF})
    first = await run(both, providers={"a": Viewer()})
    second = await run(suite({"a.png": RED}), providers={"a": Viewer()})
    assert kept() == sorted([RED, BLUE, PDF])
    labelled = Exchange(case_id="c3", input="", output="", attachments=both.cases[3].attachments)
    Labels(Store.default().database, "test").give(Label(labelled, True, None))
    assert prune_runs([first.id]) >= len(BLUE)
    assert kept() == sorted([RED, PDF])
    prune_runs([second.id])
    assert kept() == [PDF]


async def test_a_resume_sends_the_bytes_that_the_run_began_with(suite, tmp_path):
    model = Viewer()
    spec = {"prices": DOLLAR_A_TOKEN, "max_output_tokens": 1}
    made = suite({"a.png": RED, "b.png": BLUE, "c.pdf": PDF}, spec=spec)
    stored = await run(made, providers={"a": model}, max_cost=1)
    assert any("750 pixels" in note for note in stored.info.notes)
    (tmp_path / "b.png").write_bytes(RED)
    (tmp_path / "c.pdf").unlink()
    await prepare_resume(stored.id, overrides=Overrides({"a": model}), max_cost=9).go()
    assert model.seen == [[[RED]], [[BLUE]], [[PDF]]]


async def test_a_file_that_changed_since_loading_is_never_sent(suite, tmp_path):
    made = suite({"a.png": RED})
    (tmp_path / "a.png").write_bytes(BLUE)
    [trial] = (await run(made, providers={"a": Viewer()})).trials()
    assert trial.status == "error"
    assert 'The attachment "a.png" has changed' in trial.outcome.failure.message


@pytest.mark.parametrize("shown", [True, False])
async def test_a_judge_sees_those_of_every_turn(suite, red, shown):
    judge = Viewer(SCORED)
    case = {
        "messages": [{"role": "user", "content": "Look.", "attachments": ["red.png"]}],
        "checks": [{"kind": "judge", "judge": "j", "rubric": "True.", "attachments": shown}],
    }
    made = suite({"b.png": BLUE}, case=case, judges=[hosted("j")])
    [trial] = (await run(made, providers={"a": Viewer(), "j": judge})).trials()
    assert (trial.status, judge.seen) == ("passed", [[[RED, BLUE] if shown else []]])
    assert ("2. an image, sent with the request" in judge.texts[0]) == shown


async def test_each_turn_of_a_conversation_keeps_its_own(suite, red):
    model = Viewer()
    turns = [{"input": "And this?", "attachments": ["red.png"]}, {"input": "Sure?"}]
    judge = Viewer(SCORED)
    check = {"kind": "judge", "judge": "j", "rubric": "True."}
    checks = [check | {"turn": 1}, check, check | {"conversation": True}]
    made = suite({"b.png": BLUE}, case={"turns": turns, "checks": checks}, judges=[hosted("j")])
    stored = await run(made, providers={"a": model, "j": judge})
    assert model.seen[-1] == [[BLUE], [RED], []]
    assert judge.seen == [[[BLUE]], [[BLUE, RED]], [[BLUE, RED]]]
    assert "red.png (40 × 30" in asked(stored.prompt(TrialKey("c0", "a")))[0].text


def test_an_estimate_allows_for_them_and_says_how(suite):
    estimate = estimate_run(suite({"a.png": RED, "b.pdf": PDF}), RunOptions())
    assert estimate.configurations[0].input_tokens == 1200 + 2 * 3000 + 2 * 2
    assert any("3,000 a page" in note for note in estimate.notes)


async def test_a_merge_keeps_the_files_that_it_can_find(suite, tmp_path, monkeypatch):
    stored = await run(suite({"a.png": RED, "b.png": BLUE}), providers={"a": Viewer("no")})
    text = exported("json", stored, with_outputs=True)
    assert encoded(RED) not in text
    (tmp_path / "report.json").write_text(text)
    monkeypatch.setenv("LLMEVAL_HOME", str(tmp_path / "elsewhere"))
    (tmp_path / "b.png").unlink()
    merged = merge_runs([tmp_path / "report.json"])
    (tmp_path / "a.png").unlink()
    assert merged.prompt(TrialKey("c0", "a")).attachments[0].read() == RED
    page = exported("html", merged)
    assert (page.count("data:image/jpeg"), "b.png (40 × 30, 1 kB)" in page) == (1, True)


def test_base64_is_refused_before_it_is_sent_to_a_cluster():
    case = {"id": "c", "attachments": [RED_URL], "checks": [{"kind": "contains", "text": "red"}]}
    with pytest.raises(InputError, match='"c" has an attachment in base64'):
        prepare_run(suite_of([hosted("a")], [case]), RunOptions(dask="unused"))


async def test_the_page_has_thumbnails_of_failures(suite):
    page = exported("html", await run(suite({"a.png": BLUE}), providers={"a": Viewer("no")}))
    [data] = re.findall(r'<img src="data:image/jpeg;base64,([^"]+)"', page)
    assert Image.open(BytesIO(b64decode(data))).getpixel((5, 5))[2] > 240
    assert "img-src data:" in page
    passed = await run(suite({"a.png": RED}), providers={"a": Viewer()})
    assert "<img" not in exported("html", passed)


@pytest.mark.parametrize("name", ["set.csv", "set.jsonl"])
def test_a_golden_set_keeps_them(red, tmp_path, name):
    earlier = (Message("user", "Look.", (red,)),)
    item = GoldenAnswer(
        id="a", input="?", output="red", label=True, messages=earlier, attachments=(red,)
    )
    write_golden_set(tmp_path / name, [item])
    assert read_golden_set(tmp_path / name).answers == (item,)
