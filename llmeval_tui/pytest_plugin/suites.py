"""A test for each case and configuration of a suite, and one for its gate."""

import asyncio
import hashlib
import json
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import pytest
from filelock import FileLock

from llmeval_tui.core.analysis.decision import Decision, all_of
from llmeval_tui.core.api.running import prepare_run
from llmeval_tui.core.api.runs import OpenRun, find_run, open_run
from llmeval_tui.core.model.errors import InputError, LlmevalError
from llmeval_tui.core.model.options import RunOptions
from llmeval_tui.core.model.text import plain
from llmeval_tui.core.model.trial import TrialRow
from llmeval_tui.core.reports import excerpts
from llmeval_tui.core.suite.load import load_suite

_ENDINGS = (".eval.yaml", ".eval.yml", ".eval.json")
_TEXT_SIZE = 2000
_VERDICT = "llmeval verdict"
"""The section of a test's report that carries its suite's verdict, also from an xdist worker."""


class Plugin:
    def __init__(self, config: pytest.Config, options: dict[str, Any]) -> None:
        try:
            if options.get("baseline") == "latest":  # Or each run would be the next one's.
                options["baseline"] = find_run("latest").id
            self.options = RunOptions(**options)
        except LlmevalError as error:
            raise pytest.UsageError(str(error)) from None
        config.addinivalue_line("markers", "llmeval: a case or the gate of an llmeval suite")
        folder = getattr(config, "workerinput", {}).get("llmeval_folder")
        if folder is None:
            folder = tempfile.mkdtemp(prefix="llmeval-")
            config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
        self.folder = Path(folder)
        """Where xdist's workers tell each other which runs have been made."""
        self._verdicts: dict[str, None] = {}

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["llmeval_folder"] = str(self.folder)

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> "SuiteFile | None":
        if file_path.name.lower().endswith(_ENDINGS):
            return SuiteFile.from_parent(parent, path=file_path, plugin=self)
        return None

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._verdicts |= {text: None for _, text in report.get_sections(f"Captured {_VERDICT}")}

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._verdicts:
            terminalreporter.section("llmeval")
        for verdict in self._verdicts:
            terminalreporter.line(verdict)


class SuiteFile(pytest.File):
    """It runs when the first of its tests does, and asks only what is selected."""

    def __init__(self, *, plugin: Plugin, **named: Any) -> None:
        super().__init__(**named)
        self._plugin = plugin

    def collect(self) -> Iterator[pytest.Item]:
        try:
            self.suite = load_suite(self.path)
        except InputError as error:
            raise self.CollectError(plain(str(error))) from None
        self.add_marker("llmeval")
        for warning in self.suite.warnings:
            self.warn(pytest.PytestWarning(plain(str(warning))))
        for case in self.suite.cases:
            for configuration in self.suite.configurations:
                name = plain(f"{case.id}[{configuration.id}]")
                # Given as text, since pytest 9.2 does not find a name with brackets again for --lf.
                test = CaseTest.from_parent(
                    self,
                    name=name,
                    nodeid=f"{self.nodeid}::{name}",
                    pair=(case.id, configuration.id),
                )
                test.extra_keyword_matches.update(case.tags)
                yield test
        yield GateTest.from_parent(self, name="gate")

    @cached_property
    def selected(self) -> list["SuiteTest"]:
        # pytest makes a file's collector anew for each argument that names one of its tests.
        tests = (item for item in self.session.items if isinstance(item, SuiteTest))
        return [test for test in tests if test.path == self.path]

    @cached_property
    def pairs(self) -> list[tuple[str, str]]:
        """Each selected case and configuration. With none, the whole suite runs."""
        return list(dict.fromkeys(t.pair for t in self.selected if isinstance(t, CaseTest)))

    @cached_property
    def runs(self) -> list[OpenRun] | str:
        """Or why there are none. Whoever comes first makes them, and the others read them."""
        record = self._plugin.folder / hashlib.sha256(bytes(self.path)).hexdigest()
        try:
            with FileLock(f"{record}.lock"):
                if not record.exists():
                    record.write_text(json.dumps("The process that ran the suite has ended."))
                    record.write_text(json.dumps(self._run()))
                made = json.loads(record.read_text())
            return made if isinstance(made, str) else list(map(open_run, made))
        except LlmevalError as error:
            return str(error)

    def _run(self) -> list[str] | str:
        try:
            return [asyncio.run(prepare_run(self.suite, each).go()).id for each in self._options()]
        except LlmevalError as error:
            return str(error)

    def _options(self) -> Iterator[RunOptions]:
        """One run, unless configurations have different cases selected."""
        options, cap = self._plugin.options, self._plugin.options.max_cost
        cases: defaultdict[str, set[str]] = defaultdict(set)
        for case_id, configuration_id in self.pairs:
            cases[configuration_id].add(case_id)
        together: defaultdict[frozenset[str], list[str]] = defaultdict(list)
        for configuration_id, ids in cases.items():
            together[frozenset(ids)].append(configuration_id)
        if not together:
            yield options
        for chosen, configurations in together.items():
            share = len(chosen) * len(configurations) / len(self.pairs)
            yield replace(
                options,
                max_cost=cap and cap * share,
                cases=_part(chosen, len(self.suite.cases)),
                configurations=_part(frozenset(configurations), len(self.suite.configurations)),
            )

    @cached_property
    def rows(self) -> dict[tuple[str, str], list[tuple[OpenRun, TrialRow]]]:
        found = defaultdict(list)
        for run in () if isinstance(self.runs, str) else self.runs:
            for row in run.table.rows:
                found[row.case_id, row.configuration_id].append((run, row))
        return found

    @cached_property
    def verdict_test(self) -> "SuiteTest | None":
        """The test that fails with the gate: its own, or without it one that nothing else fails."""
        gates = [test for test in self.selected if isinstance(test, GateTest)]
        failed = any(row.status != "passed" for rows in self.rows.values() for _, row in rows)
        return gates[0] if gates else None if failed else self.selected[-1]


def _part(chosen: frozenset[str], whole: int) -> tuple[str, ...]:
    return () if len(chosen) == whole else tuple(sorted(chosen))


class SuiteTest(pytest.Item):
    parent: SuiteFile

    def runtest(self) -> None:
        runs = self.parent.runs
        if isinstance(runs, str):
            pytest.fail(plain(runs), pytrace=False)
        decision = all_of([run.report.decision for run in runs])
        sentence = plain(" ".join(run.report.decision.sentence for run in runs))
        suite = self.parent.suite
        asked, whole = len(self.parent.pairs), len(suite.cases) * len(suite.configurations)
        if 0 < asked < whole:
            sentence += f" That is {asked:,} of its {whole:,} tests, not the whole suite."
        ids = ", ".join(run.info.id for run in runs)
        simulated = ", simulated" if any(run.info.simulated for run in runs) else ""
        line = f"{self.parent.nodeid} (run {ids}{simulated}): {sentence}"
        self.add_report_section("call", _VERDICT, line)
        if self is self.parent.verdict_test and decision.status != "holds":
            pytest.fail(sentence, pytrace=False)
        self.judge(decision)

    def judge(self, decision: Decision) -> None:
        """What is left to test once the verdict is known."""

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


class GateTest(SuiteTest):
    pass


class CaseTest(SuiteTest):
    def __init__(self, *, pair: tuple[str, str], **named: Any) -> None:
        super().__init__(**named)
        self.pair = pair

    def judge(self, decision: Decision) -> None:
        rows = self.parent.rows.get(self.pair, [])
        if bad := [(run, row) for run, row in rows if row.status != "passed"]:
            run, row = bad[0]
            trial = run.run.trial(row.key)
            assert trial is not None
            share = f" in {len(bad)} of {len(rows)} repeats" if rows[1:] else ""
            headline = plain(f"{row.status}{share}: {trial.reason}")
            if decision.status == "holds":
                pytest.xfail(headline)
            account = excerpts.account(trial, run.run.prompt(row.key))
            pytest.fail(f"{headline}\n\n{excerpts.as_text(account, _TEXT_SIZE)}", pytrace=False)
        if not rows or len(rows) < (rows[0][0].info.repeats or 1):
            pytest.skip("The run ended before it had asked this case.")
