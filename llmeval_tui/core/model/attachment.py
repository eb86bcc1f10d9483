"""An image or a PDF that goes with a turn. Its bytes stay on disk until a request needs them."""

import hashlib
from base64 import b64encode
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Protocol

from pydantic import Field

from llmeval_tui.core.model.errors import InputError
from llmeval_tui.core.model.home import home
from llmeval_tui.core.model.limits import MIB
from llmeval_tui.core.model.strict import Json
from llmeval_tui.core.model.text import counted

PDF = "application/pdf"
MAX_FILE_BYTES = 32 * MIB
FOLDER = "attachments"
"""Beside the store."""


class AttachmentError(InputError):
    """A file cannot be attached, or is no longer what was attached."""

    def __init__(self, problem: str, fix: str = "") -> None:
        super().__init__(problem, fix)
        self.problem, self.fix = problem, fix

    def __str__(self) -> str:
        return f"{self.problem}. {self.fix}".rstrip()


@dataclass(frozen=True, slots=True, kw_only=True)
class Attachment:
    """Two are the same, in a digest too, when their bytes are."""

    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    media_type: Annotated[str, Field(pattern=f"^(image/(png|jpeg|gif|webp)|{PDF})$")]
    """Going by the bytes, whatever the file's name."""
    name: str = field(default="", compare=False)
    """As the suite wrote it. It is never sent to a model, since it may give the answer away."""
    path: str = field(default="", compare=False)
    """The store's copy stands in for a file that has changed or gone."""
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

    @property
    def file_name(self) -> str:
        return f"{self.sha256}.{self.format}"

    @property
    def description(self) -> str:
        """`scan.png (800 × 600, 48 kB)`."""
        extent = counted(self.pages, "page") if self.is_pdf else f"{self.width} × {self.height}"
        return f"{self.name} ({extent}, {-(-self.size // 1000):,} kB)"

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
        for path in Path(self.path), home() / FOLDER / self.file_name:
            with suppress(OSError, ValueError):
                if path.is_file() and path.stat().st_size == self.size <= MAX_FILE_BYTES:
                    data = path.read_bytes()
                    if hashlib.sha256(data).hexdigest() == self.sha256:
                        return path, data
        raise AttachmentError(
            f'The attachment "{self.name}" has changed or gone since the suite was read',
            "Put it back, or start a new run.",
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
    request_bytes: int = 64 * MIB
    """Of all attachments together, once in base64."""


def as_paths(attachments: Sequence[Attachment]) -> dict[str, list[str]]:
    """The field `attachments`, if there are any."""
    return {"attachments": [str(each.file()) for each in attachments]} if attachments else {}


class Turn(Protocol):
    @property
    def attachments(self) -> tuple[Attachment, ...]: ...


def attached(turns: Iterable[Turn]) -> tuple[Attachment, ...]:
    """All of them, in order."""
    return tuple(each for turn in turns for each in turn.attachments)


def by_digest(case: Json) -> Json:
    """A stored case or turn, without what its files are called and where they are."""
    if files := case.get("attachments"):
        case = {**case, "attachments": [each["sha256"] for each in files]}
    for name in "messages", "turns":
        if name in case:
            case = {**case, name: list(map(by_digest, case[name]))}
    return case
