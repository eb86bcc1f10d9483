from typing import Literal

from llmeval_tui.core.checks.base import Check, Kind


class WordCount(Check):
    kind: Kind[Literal["word_count"]]
    min: int | None = None
    max: int | None = None


class CharacterCount(Check):
    kind: Kind[Literal["character_count"]]
    min: int | None = None
    max: int | None = None


class ParagraphCount(Check):
    kind: Kind[Literal["paragraph_count"]]
    min: int | None = None
    max: int | None = None
