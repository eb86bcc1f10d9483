"""What sets a run apart from its suite's other runs, in a few words."""

from llmeval_tui.core.model.run import RunInfo
from llmeval_tui.core.model.text import excerpt, plain


def part(info: RunInfo) -> str:
    """Empty for a run that chose no subset."""
    if not (subset := info.subset):
        return ""
    return "failures only" if subset.failed_in else "sample"


def commit(info: RunInfo) -> str:
    if not info.git_commit:
        return ""
    return f"commit {plain(info.git_commit[:7])}" + ("" if info.git_clean else " with changes")


def note(info: RunInfo) -> str:
    return plain(excerpt(info.note, 200))


def about(info: RunInfo) -> str:
    return " · ".join(filter(None, (part(info), note(info), commit(info))))
