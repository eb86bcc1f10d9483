"""Reading an image or a PDF that is to be attached, and making a small picture of one."""

import atexit
import hashlib
import os
import re
import threading
import warnings
from base64 import b64decode
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache, lru_cache
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

from llmeval_tui.core.files.disk import unreadable
from llmeval_tui.core.model.attachment import MAX_FILE_BYTES, PDF, Attachment, AttachmentError
from llmeval_tui.core.model.limits import MIB
from llmeval_tui.core.model.wording import quoted

if TYPE_CHECKING:
    from PIL.Image import Image

_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")
_MAX_PIXELS = 64_000_000
_ADDRESS = re.compile(r"(?!file:)[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_PDFIUM = threading.Lock()
"""It may be used by one thread at a time."""


def attach(source: str, folders: Sequence[Path]) -> Attachment:
    """`source` is a `data:` URL, or a path from one of `folders`. Raises AttachmentError."""
    source = source.strip()
    if source.startswith("data:"):
        return _inline(source)
    if not source:
        raise AttachmentError(
            "the path of an attachment is empty", "Name a file, or write [] for none."
        )
    if _ADDRESS.match(source):
        raise AttachmentError(
            "an attachment is an address, and nothing is fetched", "Download it, and give its path."
        )
    written = os.path.expanduser(source.removeprefix("file://"))  # noqa: PTH111 - Never raises.
    paths = list(dict.fromkeys(folder.absolute() / written for folder in folders))
    present = [path for path in paths if os.path.lexists(path)] or paths[:1]
    first, *others = (_from_file(path, source) for path in present)
    if any(other != first for other in others):
        raise AttachmentError(
            f"{quoted(source)} could be {present[0]} or {present[1]}", "Rename one of them."
        )
    return first


def is_inline(attachment: Attachment) -> bool:
    """It came as base64, so its file lasts only as long as this process."""
    return (
        Path(attachment.path).name == attachment.file_name
        and attachment.name == f"inline.{attachment.format}"
    )


def picture(attachment: Attachment, width: int, height: int) -> "Image":
    """Upright, on white, and within this size. Of a PDF, its first page."""
    from PIL import Image, ImageOps

    data = attachment.read()
    with _named(attachment.name):
        if attachment.is_pdf:
            with _pdf(data) as document, closing(document[0]) as page:
                scale = 2 * min(width / page.get_width(), height / page.get_height())
                with closing(page.render(scale=scale)) as bitmap:
                    image: Image.Image = bitmap.to_pil().copy()
        else:
            image = _opened(data)
            image.draft(None, (2 * width, 2 * height))
            image = ImageOps.exif_transpose(image)
        if image.mode.startswith("I"):  # A scan in 16-bit grey, which converting would clip.
            image = image.point(lambda level: level / 256)
        image = image.convert("RGBA")
        image.thumbnail((width, height))
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


def _from_file(path: Path, name: str) -> Attachment:
    try:
        stat = path.stat()
        if not path.is_file():
            raise AttachmentError(f"{quoted(name)} is not a file", "Name an image or a PDF.")
        return _read(str(path), name, (stat.st_ino, stat.st_size, stat.st_ctime_ns))
    except (OSError, ValueError) as error:
        problem, _, fix = f"{unreadable(path, error)} ".rpartition(". ")
        raise AttachmentError(problem, fix.strip()) from None


@lru_cache(maxsize=32_768)
def _read(path: str, name: str, _version: object) -> Attachment:
    """Remembered, since the app loads a suite again at every edit."""
    with Path(path).open("rb") as file:
        return replace(_examined(file.read(MAX_FILE_BYTES + 1), name), path=path)


def _inline(url: str) -> Attachment:
    """Put into a file, so that neither memory nor the store holds it as text."""
    try:
        data = b64decode("".join(url.partition(",")[2].split()), validate=True)
    except ValueError:
        raise AttachmentError(
            "the data of an attachment is not base64", "Write it as data:image/png;base64,…"
        ) from None
    found = _examined(data, "data:…")
    path = Path(_inline_folder().name, found.file_name)
    if not path.exists():
        path.write_bytes(data)
    return replace(found, name=f"inline.{found.format}", path=str(path))


@cache
def _inline_folder() -> TemporaryDirectory[str]:
    folder = TemporaryDirectory(prefix="llmeval-")
    atexit.register(folder.cleanup)
    return folder


def _examined(data: bytes, name: str) -> Attachment:
    if len(data) > MAX_FILE_BYTES:
        raise AttachmentError(
            f"{quoted(name)} is larger than the limit of {MAX_FILE_BYTES // MIB} MiB", "Shrink it."
        )
    sha256 = hashlib.sha256(data).hexdigest()
    found = Attachment(sha256=sha256, media_type=PDF, name=name, size=len(data))
    with _named(name):
        if data[:1024].lstrip(b"\xef\xbb\xbf \r\n\t").startswith(b"%PDF-"):
            with _pdf(data) as document:
                return replace(found, pages=len(document))
        image = _opened(data)
        kind = "jpeg" if image.format == "MPO" else str(image.format).lower()  # From a phone.
        found = replace(found, media_type=f"image/{kind}", width=image.width, height=image.height)
        if kind == "png":
            image.verify()
        else:
            image.draft(None, (1, 1))
            image.load()
        return found


def _opened(data: bytes) -> "Image":
    from PIL import Image

    with warnings.catch_warnings(action="ignore"):
        image = Image.open(BytesIO(data), formats=_FORMATS)
    if image.width * image.height > _MAX_PIXELS:
        raise Image.DecompressionBombError
    return image


@contextmanager
def _pdf(data: bytes) -> Iterator[Any]:
    import pypdfium2

    with _PDFIUM, closing(pypdfium2.PdfDocument(data)) as document:
        yield document


@contextmanager
def _named(name: str) -> Iterator[None]:
    from PIL import Image, UnidentifiedImageError

    try:
        yield
        return
    except UnidentifiedImageError:
        problem, fix = "is not a PNG, JPEG, GIF, WebP or PDF file", "Convert it to one of those."
    except Image.DecompressionBombError:
        problem, fix = f"has more pixels than the limit of {_MAX_PIXELS:,}", "Shrink it."
    except Exception:  # Each decoder has errors of its own.
        problem, fix = "is damaged, cut short or locked by a password", "Save it again."
    raise AttachmentError(f"{quoted(name)} {problem}", fix)
