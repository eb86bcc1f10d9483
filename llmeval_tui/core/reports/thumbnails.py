"""Small pictures of attachments, to go inside a page."""

from base64 import b64encode
from io import BytesIO

from llmeval_tui.core.files.media import picture
from llmeval_tui.core.model.attachment import Attachment, AttachmentError

_SIDE = 400
_ROOM = 2_000_000
"""Bytes of one page."""


class Thumbnails:
    """Gives one page its `data:` URLs. None once their room is used, or if a file is gone."""

    def __init__(self) -> None:
        self._room = _ROOM

    def __call__(self, attachment: Attachment) -> str | None:
        if self._room < 0:
            return None
        jpeg = BytesIO()
        try:
            picture(attachment, _SIDE, _SIDE).save(jpeg, "JPEG", quality=70)
        except AttachmentError:
            return None
        url = f"data:image/jpeg;base64,{b64encode(jpeg.getvalue()).decode()}"
        self._room -= len(url)
        return url if self._room >= 0 else None
