"""What can go wrong for any target, worded once."""

from llmeval_tui.core.model.attachment import AttachmentError
from llmeval_tui.core.model.limits import MAX_REPLY_BYTES, MAX_TEXT_BYTES, MIB
from llmeval_tui.core.model.outcome import Category, Failure
from llmeval_tui.core.model.text import utf8
from llmeval_tui.core.providers.base import CallError
from llmeval_tui.core.targets.recording import describe


def failure_of(error: Exception) -> Failure:
    """Whatever ends a trial, foreseen or not, is that trial's failure and no other's."""
    if isinstance(error, CallError):
        return error.failure
    if isinstance(error, AttachmentError):
        return Failure(Category.RUN_FAILED, str(error))
    return Failure(Category.RUN_FAILED, f"The trial stopped on an unexpected {describe(error)}")


def cannot_start(message: str) -> CallError:
    return CallError(message, Category.INITIALIZATION_FAILED, fatal=True)


def timed_out(who: str, timeout_s: float) -> CallError:
    return CallError(
        f"{who} did not finish in {timeout_s:g} s and was stopped. "
        "If it needs longer, raise run.timeout or --timeout.",
        Category.DEADLINE_EXCEEDED,
    )


def too_much_output(who: str) -> CallError:
    return CallError(
        f"{who} sent too much. The limit is {MAX_TEXT_BYTES // MIB} MiB for an answer, "
        f"and {MAX_REPLY_BYTES // MIB} MiB with its steps."
    )


def within_limit(text: str, what: str = "The answer") -> str:
    """`text`, unless it is too large to keep."""
    if len(text) > MAX_TEXT_BYTES // 4 and len(utf8(text)) > MAX_TEXT_BYTES:
        raise CallError(f"{what} is over the limit of {MAX_TEXT_BYTES // MIB} MiB.")
    return text
