"""What pytest loads at every start: the flags. The rest is imported only under `--llmeval`."""

import pytest

RUN_FLAGS = ("fixtures", "reuse", "baseline", "max_cost")
"""The options of a run that pytest takes too, as `--llmeval-NAME`."""


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("llmeval").addoption
    add("--llmeval", action="store_true", help="Run *.eval.yaml and *.eval.json suites as tests.")
    add("--llmeval-fixtures", action="store_const", const=True, help="Use simulated answers.")
    add("--llmeval-reuse", action="store_const", const=True, help="Take earlier runs' answers.")
    add("--llmeval-baseline", metavar="RUN", help="Also fail on a regression from this run.")
    add("--llmeval-max-cost", metavar="USD", type=float, help="The most to spend on each suite.")


def pytest_configure(config: pytest.Config) -> None:
    given = {name: config.getoption(f"llmeval_{name}") for name in RUN_FLAGS}
    options = {name: value for name, value in given.items() if value is not None}
    if config.getoption("llmeval"):
        from llmeval_tui.pytest_plugin.suites import Plugin

        config.pluginmanager.register(Plugin(config, options))
    elif options:
        raise pytest.UsageError(f"--llmeval-{min(options).replace('_', '-')} needs --llmeval.")
