"""Runs with something of everything in them, and their exports as text."""

import io

from llmeval_tui.core.api.runs import report_of
from llmeval_tui.core.model.outcome import Category, Failure, Outcome
from llmeval_tui.core.model.step import Step
from llmeval_tui.core.model.usage import Usage
from llmeval_tui.core.reports.export import write_report
from tests.support.runs import run, suite_of

HOSTILE = (
    "=1+1 | <script>alert(1)</script> </details></pre> @octocat #12 [a](http://127.0.0.1/x) "
    "**b** ``` ]]> & \x1b[31m \x00 \uffff\n\n# heading\r"
)
HALF_AN_EMOJI = "\ud83d"
CHECKS = [
    {"id": "says-yes", "kind": "contains", "text": "SECRET-yes"},
    {"id": "no-delete", "kind": "must_not_call", "tool": "delete"},
]
LOOKUP = Step(tool="lookup", args={"order": "SECRET-argument"}, result="SECRET-result")
_MEASURED = {"usage": Usage(10, 2), "cost_usd": 0.002, "elapsed_ms": 120.0}

PASS = Outcome(text="SECRET-yes", steps=(LOOKUP,), **_MEASURED)
FAIL = Outcome(text="SECRET-no", steps=(LOOKUP, Step(tool="delete", args={})), **_MEASURED)
CUT_OFF = Outcome(text="SECRET-", failure=Failure(Category.INCOMPLETE, "SECRET-cap"), **_MEASURED)
ERROR = Outcome(failure=Failure(Category.RUN_FAILED, "SECRET-server message"))
FATAL = Outcome(failure=Failure(Category.QUOTA_EXHAUSTED, "SECRET-quota", fatal=True))


def _target(outcomes):
    async def answer(prompt):
        return outcomes[prompt.case_id]

    return answer


def suite_for(outcomes, checks=CHECKS, critical=(), **fields):
    spec = {"provider": "openai", "model": "test-model"}
    cases = [
        {"id": name, "input": f"SECRET-input {name}", "checks": checks}
        | {"critical": name in critical, "tags": ["all"]}
        for name in next(iter(outcomes.values()))
    ]
    return suite_of([{"id": name, "spec": spec} for name in outcomes], cases, **fields)


async def run_of(outcomes, *, suite=None, **options):
    """`outcomes` are by configuration and then case; a list is for the cases `c0`, `c1`…"""
    outcomes = {
        name: each if isinstance(each, dict) else {f"c{n}": one for n, one in enumerate(each)}
        for name, each in outcomes.items()
    }
    targets = {name: _target(each) for name, each in outcomes.items()}
    return await run(suite_for(outcomes, **suite or {}), targets=targets, **options)


def exported(format, stored, *, with_outputs=False):
    stream = io.StringIO()
    write_report(format, stored, report_of(stored), stream, with_outputs=with_outputs)
    return stream.getvalue()
