"""An image or a PDF that goes with a turn. Its bytes stay on disk until a request needs them."""

import hashlib
from base64 import b64encode
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from llmeval_tui.core.model.errors import InputError

PDF = "application/pdf"


class AttachmentError(InputError):
    """A file cannot be attached, or is no longer what was attached."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Attachment:
    """Two are the same, in a digest too, when their bytes are."""

    sha256: str
    media_type: str
    """PNG, JPEG, GIF, WebP or PDF, going by the bytes."""
    name: str = field(default="", compare=False)
    """As the suite wrote it. It is never sent to a model, since it may give the answer away."""
    path: str = field(default="", compare=False)
    copy: str = field(default="", compare=False)
    """Where the store keeps it, which stands in for a file that has changed or gone."""
    size: int = field(default=0, compare=False)
    width: int = field(default=0, compare=False)
    """In pixels, and 0 for a PDF."""
    height: int = field(default=0, compare=False)
    pages: int = field(default=1, compare=False)

    @property
    def is_pdf(self) -> bool:
        return self.media_type == PDF

    @property
    def format(self) -> str:
        """`png`, `jpeg`, `gif`, `webp` or `pdf`."""
        return self.media_type.partition("/")[2]

    def file(self) -> Path:
        """A file that holds these very bytes."""
        return self._found()[0]

    def read(self) -> bytes:
        return self._found()[1]

    def base64(self) -> str:
        return b64encode(self.read()).decode()

    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.base64()}"

    def _found(self) -> tuple[Path, bytes]:
        for path in map(Path, filter(None, (self.path, self.copy))):
            with suppress(OSError), path.open("rb") as file:
                data = file.read(self.size + 1)
                if hashlib.sha256(data).hexdigest() == self.sha256:
                    return path, data
        raise AttachmentError(
            f'The attachment "{self.name}" has changed or gone since the suite was read. '
            "Put it back, or start a new run."
        )


@dataclass(frozen=True, kw_only=True)
class Takes:
    """What a server accepts as attachments. None means no limit that we know of."""

    images: str = "png jpeg gif webp"
    pdf: bool = True
    image_bytes: int | None = None
    image_side: int | None = None
    pdf_bytes: int | None = None
    images_a_turn: int | None = None
    pdfs_a_turn: int | None = None
    request_bytes: int | None = None
    """Of all attachments together, once in base64."""


def as_paths(attachments: Sequence[Attachment]) -> dict[str, list[str]]:
    """The field `attachments`, if there are any."""
    return {"attachments": [str(each.file()) for each in attachments]} if attachments else {}
