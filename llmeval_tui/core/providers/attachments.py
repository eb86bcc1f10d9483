"""Whether a server takes a conversation's attachments, and the tokens to allow for them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from llmeval_tui.core.model.attachment import Attachment, Takes
from llmeval_tui.core.model.limits import MIB
from llmeval_tui.core.model.providers import Vendor
from llmeval_tui.core.model.spec import Spec
from llmeval_tui.core.model.wording import quoted
from llmeval_tui.core.providers.addresses import quirks_of

_PIXELS_A_TOKEN = 750
_LEAST_TOKENS, _MOST_TOKENS = 1_200, 5_000
_TOKENS_A_PAGE = 3_000
ALLOWANCE = (
    f"An image is allowed a token for every {_PIXELS_A_TOKEN} pixels, from {_LEAST_TOKENS:,} to "
    f"{_MOST_TOKENS:,}, and a PDF {_TOKENS_A_PAGE:,} a page."
)


def attachment_tokens(attachments: Iterable[Attachment]) -> int:
    """Generous for most models. Each vendor counts in a way of its own."""
    return sum(
        each.pages * _TOKENS_A_PAGE
        if each.is_pdf
        else min(max(each.width * each.height // _PIXELS_A_TOKEN, _LEAST_TOKENS), _MOST_TOKENS)
        for each in attachments
    )


def refusal(spec: Spec, turns: Sequence[Sequence[Attachment]]) -> str | None:
    """Why the spec's server would not take these, given by turn, as in `takes no PDF`."""
    if not isinstance(spec.kind, Vendor):
        return None
    takes = quirks_of(spec).attachments
    # The servers of that format take PDFs, whatever their Chat Completions do.
    takes = replace(takes, pdf=True) if spec.api == "responses" else takes
    return next(_refusals(takes, turns), None)


def _refusals(takes: Takes, turns: Sequence[Sequence[Attachment]]) -> Iterator[str]:
    for turn in turns:
        for each in turn:
            if kind := _unwanted(takes, each):
                yield f"takes no {kind}, such as {quoted(each.name)}"
        pdfs = sum(each.is_pdf for each in turn)
        if takes.pdfs_a_turn and pdfs > takes.pdfs_a_turn:
            yield f"takes at most {takes.pdfs_a_turn} PDFs in a message"
        if takes.images_a_turn and len(turn) - pdfs > takes.images_a_turn:
            yield f"takes at most {takes.images_a_turn} images in a message"
    if sum(each.size for turn in turns for each in turn) * 4 / 3 > takes.request_bytes:
        yield f"takes at most {takes.request_bytes * 3 / 4 / MIB:.3g} MiB of files in a request"


def _unwanted(takes: Takes, attachment: Attachment) -> str | None:
    noun = "PDF" if attachment.is_pdf else "image"
    most_bytes = takes.pdf_bytes if attachment.is_pdf else takes.image_bytes
    if not (takes.pdf if attachment.is_pdf else takes.images):
        return noun
    if not attachment.is_pdf and attachment.format not in takes.images.split():
        return attachment.format.upper()
    if most_bytes and attachment.size > most_bytes:
        return f"{noun} over {most_bytes / MIB:.3g} MiB"
    if takes.image_side and max(attachment.width, attachment.height) > takes.image_side:
        return f"image over {takes.image_side:,} pixels a side"
    return None
