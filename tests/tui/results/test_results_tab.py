import json
from dataclasses import replace

from llmeval_tui.core.analysis.report import summarise
from llmeval_tui.core.api.public import load_suite
from llmeval_tui.core.api.runs import OpenRun, open_run
from llmeval_tui.core.api.samples import samples_directory
from llmeval_tui.tui.results.summary import SummaryView
from tests.support.app import screen_text, sees, until
from tests.support.runs import Echo, cases, hosted, run, scripted, suite_of


async def run_sample(name, **options):
    await run(load_suite(samples_directory() / f"{name}.yaml"), **options)


def line_with(pilot, text):
    return next(line for line in screen_text(pilot.app).splitlines() if text in line)


def changed(opened, rows, **info):
    table = replace(opened.table, rows=rows, info=replace(opened.info, **info))
    return OpenRun(opened.run, table, summarise(table))


async def test_without_runs_it_says_what_to_do_and_its_keys_do_nothing(results):
    async with results(showing="No results yet") as pilot:
        await pilot.press("e", "c", "y", "m", "l", "slash")
        assert "2 to run it" in screen_text(pilot.app)


async def test_from_the_selection_to_the_case_that_the_other_failed(results):
    await run_sample("quickstart", fixtures=True)
    async with results(showing="3 trials did not pass") as pilot:
        await sees(pilot, "quick failed 3 of 6 cases")
        assert "★ Use careful." in screen_text(pilot.app)
        assert "50% [19–81%]" in line_with(pilot, "255 ms")
        await pilot.press("down", "enter")
        await sees(pilot, "expected:")
        assert "extract-order · quick" in screen_text(pilot.app)
        await pilot.press("right")
        await sees(pilot, "return-window · quick")
        await pilot.press("escape", "m")
        await until(pilot, lambda: "| careful" in pilot.app.clipboard)


async def test_a_failure_group_lists_its_cases_by_their_input(results):
    await run(suite_of([scripted("a", "refund")], cases(3, {"kind": "equals", "text": "billing"})))
    async with results(showing="billing → refund") as pilot:
        assert line_with(pilot, "billing → refund").split()[1:4] == ["3", "✗", "equals"]
        await pilot.press("tab", "tab", "enter")
        await sees(pilot, "3 cases on a")
        assert "question 2" in line_with(pilot, "✗ c2")
        await pilot.press("down", "enter")
        await sees(pilot, "2 of 3")


async def test_a_run_that_has_not_ended_is_no_advice(results):
    await run_sample("quickstart", fixtures=True)
    async with results() as pilot:
        workspace = pilot.app.workspace
        workspace.opened = changed(workspace.opened, workspace.opened.table.rows, status="running")
        await sees(pilot, "So far: careful")
        assert "Use careful" not in screen_text(pilot.app)


async def test_sort_cursor_and_filter_outlast_a_growing_run(results):
    await run_sample("quickstart", fixtures=True)
    whole = open_run("latest")
    async with results() as pilot:
        pilot.app.workspace.opened = changed(whole, whole.table.rows[:-2], status="running")
        await sees(pilot, "Pending")
        await pilot.press("O", "c", "f")
        await sees(pilot, "2 of 6 cases")
        await pilot.press("down", "right")
        pilot.app.workspace.opened = whole
        await sees(pilot, "3 of 6 cases")
        await pilot.press("enter")
        await sees(pilot, "return-window · quick")
        await pilot.press("escape", "s")
        await sees(pilot, "Use careful")
        text = screen_text(pilot.app)
        assert text.index("✗ quick") < text.index("★ careful")
        table = pilot.app.query_one(SummaryView).main_widget()
        assert table.candidate.configuration_id == "careful"


async def test_another_run_starts_afresh(results):
    await run_sample("quickstart", fixtures=True)
    first = open_run("latest")
    await run(suite_of([scripted("only", "no")], cases(1)))
    async with results() as pilot:
        await pilot.press("c", "f")
        await sees(pilot, "1 of 1 case")
        pilot.app.workspace.opened = first
        await sees(pilot, "Use careful")
        await pilot.press("c")
        await sees(pilot, "keep-secret")
        pilot.app.workspace.open_run(None)
        await sees(pilot, "No run is open")


async def test_filters_by_text_tag_and_check(results):
    await run_sample("support_agent")
    async with results() as pilot:
        await pilot.press("slash", *"KETTLE", "enter")
        await sees(pilot, "warranty-kettle")
        await until(pilot, lambda: "close-account" not in screen_text(pilot.app))
        await pilot.press("escape")
        await sees(pilot, "close-account")
        await pilot.press("t", "down", "enter")
        await sees(pilot, "8 of 24 cases")
        await pilot.press("x", "down", "down", "enter")
        await sees(pilot, "5 of 24 cases")


async def test_a_rate_leads_to_its_cases_and_a_rule_to_its_step(results):
    await run_sample("support_agent")
    async with results(size=(160, 48)) as pilot:
        await pilot.click(offset=(25, 1))
        await sees(pilot, "refunds")
        await pilot.press("enter")
        await sees(pilot, "8 of 24 cases")
        await pilot.press("v")
        await sees(pilot, "called_before")
        assert line_with(pilot, "called_before").split()[4:7] == ["v2", "5", "5"]
        await pilot.press("enter")
        await sees(pilot, "1 of 5")
        await sees(pilot, "✗ confirm-before-delete: delete_account")
        await pilot.press("y")
        await until(pilot, lambda: pilot.app.clipboard.startswith("Your account is deleted"))


async def test_repeats_show_flaky_cases_and_open_the_failed_one(results):
    replies = iter(["question", "no", "question"])
    provider = Echo(lambda text: next(replies) if text.endswith("1") else text)
    await run(suite_of([hosted("a")], cases(2)), providers={"a": provider}, repeats=3)
    async with results(showing="pass^3") as pilot:
        await pilot.press("c", "f", "f", "f")
        await sees(pilot, "1 of 2 cases")
        assert line_with(pilot, "~ flaky").count("✓") == 2
        await pilot.press("enter")
        await sees(pilot, "✗ Failed")


async def test_outside_text_stays_text_in_every_view(results):
    odd = "[/bold]界"
    checks = [{"id": odd, "kind": "max_steps", "max": 1}, {"kind": "contains", "text": "yes"}]
    case = {"id": odd, "input": odd + "\x1b[2J", "tags": [odd], "checks": checks}
    configurations = [scripted(f"{odd}{n}", odd + "\x1b[2J") for n in range(100)]
    await run(suite_of(configurations, [case]))
    async with results(size=(160, 48)) as pilot:
        for key, text in {"s": "did not pass", "c": "1 case", "b": "tag", "p": "plotted"}.items():
            await pilot.press(key)
            await sees(pilot, text)
            assert "[/bold]" in screen_text(pilot.app)
            assert "\x1b" not in screen_text(pilot.app)


async def test_export_asks_before_replacing_and_withholds_outputs_unless_asked(results, tmp_path):
    await run(suite_of([scripted("a", "a private question")], cases(1)))
    path = tmp_path / f"llmeval-{open_run('latest').info.id}.json"
    path.write_text("mine")
    async with results() as pilot:
        await pilot.press("e", "down", "down", "enter", "enter")
        await sees(pilot, "Keep it")
        await pilot.press("enter")
        assert path.read_text() == "mine"
        await pilot.press("enter")
        await sees(pilot, "Keep it")
        await pilot.press("right", "enter")
        await until(pilot, lambda: len(pilot.app.screen_stack) == 1)
        assert json.loads(path.read_text())["suite_id"] == "test"
        assert "private" not in path.read_text()

        await pilot.press("e", "down", "down", "tab", "space", "tab")
        for name, message in {"x.doc": "Cannot tell", "no/x.json": "cannot write"}.items():
            pilot.app.focused.value = name
            await pilot.press("enter")
            await sees(pilot, message)
        pilot.app.focused.value = "all.json"
        await pilot.press("enter")
        await until(pilot, (tmp_path / "all.json").exists)
        assert "private" in (tmp_path / "all.json").read_text()


async def test_traces_have_as_many_repeats_as_were_recorded(results):
    await run(suite_of([scripted("a", "question")], cases(2)), repeats=2)
    async with results() as pilot:
        workspace = pilot.app.workspace
        workspace.opened = changed(workspace.opened, workspace.opened.table.rows[:3], repeats=None)
        await pilot.press("c")
        await sees(pilot, "2 cases")
        assert line_with(pilot, "c0").split()[1:5] == ["c0", "question", "0", "✓✓"]
        assert line_with(pilot, " c1 ").split()[4] == "✓"
