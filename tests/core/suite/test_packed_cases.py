from dataclasses import replace
from pathlib import Path

import pytest

from llmeval_tui.core.suite import packed_cases
from llmeval_tui.core.suite.load import find_suites, load_suite
from llmeval_tui.core.suite.packed_cases import PackedCases
from tests.support.runs import cases, run, scripted, suite_of

SAMPLES = sorted(find_suites(Path(__file__).parents[3] / "sample_suites"))


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(packed_cases, "_LEFT_UNPACKED", 0)
    monkeypatch.setattr(packed_cases, "_PAGE", 2)


def numbered(count):
    return suite_of([scripted("a", "question")], cases(count))


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_a_packed_suite_is_the_same_suite(path):
    plain, packed = load_suite(path), load_suite(path, packed=True)
    assert (tuple(packed.cases), packed.sha256) == (plain.cases, plain.sha256)


def test_cases_are_found_by_place_and_by_slice():
    plain = numbered(7).cases
    packed = PackedCases(plain)
    assert packed[0] is not plain[0]
    assert [packed[place] for place in range(-7, 7)] == [*plain, *plain]
    assert (tuple(packed[:5]), tuple(packed[::3])) == (plain[:5], plain[::3])
    with pytest.raises(IndexError):
        packed[7]


@pytest.mark.parametrize("value", ["x" * 300_000, (n for n in ())], ids=["large", "unpicklable"])
def test_cases_that_do_not_pack_well_are_kept_as_they_are(value):
    plain = [replace(case, variables={"shared": value}) for case in numbered(4).cases]
    assert all(one is other for one, other in zip(PackedCases(plain), plain, strict=True))


async def test_shards_of_packed_cases_keep_their_places():
    suite = numbered(9)
    suite = replace(suite, cases=PackedCases(suite.cases))
    shards = [await run(suite, shard=(number, 2)) for number in (1, 2)]
    places = {case.id: case.place for shard in shards for case in shard.case_rows()}
    assert places == {f"c{place}": place for place in range(9)}
    assert sum(row.status == "passed" for shard in shards for row in shard.rows()) == 9
