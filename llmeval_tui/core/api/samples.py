"""The suites that ship with llmeval."""

from pathlib import Path

_PACKAGE = Path(__file__).parents[2]


def samples_directory() -> Path:
    """Beside the package in a checkout, and inside it once installed."""
    installed = _PACKAGE / "sample_suites"
    return installed if installed.is_dir() else _PACKAGE.parent / "sample_suites"


def default_suite_path() -> Path:
    """Six cases with fixtures, for a run that needs no key."""
    return samples_directory() / "quickstart.yaml"


def tour_suite_path() -> Path:
    """A scripted agent in two versions: checks, a violation and a comparison, with no key."""
    return samples_directory() / "support_agent.yaml"
