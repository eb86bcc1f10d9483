import importlib.metadata
import shlex
import sys

import pytest

from llmeval_tui.core.api.running import estimate_run
from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.extras import missing_extra, require_extra
from llmeval_tui.core.model.options import RunOptions
from tests.support.runs import cases, scripted, suite_of


@pytest.mark.parametrize(
    ("installer", "start"),
    [
        ("pip", [sys.executable, "-m", "pip", "install"]),
        ("uv", ["uv", "pip", "install", "--python", sys.executable]),
        ("pipx", ["pipx", "inject", "llmeval-tui"]),
    ],
)
def test_the_advice_fits_the_installer_and_names_only_the_extras_packages(
    installer, start, tmp_path, monkeypatch
):
    prefix = tmp_path / "llmeval-tui"
    prefix.mkdir()
    if installer == "pipx":
        (prefix / "pipx_metadata.json").write_text("{}")
    (prefix / "INSTALLER").write_text("uv\n" if installer == "uv" else "pip\n")
    (prefix / "METADATA").write_text(
        importlib.metadata.distribution("llmeval-tui").read_text("METADATA")
    )
    monkeypatch.setattr(sys, "prefix", str(prefix))
    monkeypatch.setattr(
        importlib.metadata, "distribution", lambda _: importlib.metadata.PathDistribution(prefix)
    )
    command = missing_extra("dask", "--dask").partition("Install it with: ")[2]
    assert shlex.split(command) == [*start, "distributed>=2025.1"]


def test_only_a_missing_module_is_refused():
    require_extra("dask", "--dask", "json")
    with pytest.raises(InputError, match='--dask needs the "dask" extra'):
        require_extra("dask", "--dask", "json", "no_such_package.part")


@pytest.mark.parametrize("as_judge", [False, True])
@pytest.mark.parametrize(
    ("extra", "module", "fields"),
    [
        ("aws", "botocore", {"provider": "bedrock", "region": "eu-west-1"}),
        ("gcp", "google.auth", {"provider": "vertex", "project": "p"}),
    ],
)
def test_a_login_s_extra_is_required_before_any_call(monkeypatch, extra, module, fields, as_judge):
    monkeypatch.setitem(sys.modules, module, None)
    monkeypatch.delenv("AWS_BEARER_TOKEN_BEDROCK", raising=False)

    def suite(**more):
        caller = {"id": "m", "spec": {"model": "m", **fields, **more}}
        if not as_judge:
            return suite_of([caller], cases(1))
        judged = cases(1, {"kind": "judge", "judge": "m", "rubric": "Kind?"})
        return suite_of([scripted("a", "Hi")], judged, judges=[caller])

    with pytest.raises(InputError, match=f'needs the "{extra}" extra'):
        estimate_run(suite(), RunOptions())
    estimate_run(suite(), RunOptions(offline=True))
    estimate_run(suite(api_key_env="SOME_KEY"), RunOptions())
