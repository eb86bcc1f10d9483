"""Token counts and their price. Where either is unknown it is None, never zero."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TypeVar

from pydantic import Field

from llmeval_tui.core.model.strict import Strict


@dataclass(frozen=True, slots=True)
class Usage:
    """Tokens of one or more calls. Input includes both cache counts; output includes reasoning."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0

    @property
    def uncached_input_tokens(self) -> int:
        return self.input_tokens - self.cache_read_tokens - self.cache_write_tokens

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cache_read_tokens + other.cache_read_tokens,
            self.cache_write_tokens + other.cache_write_tokens,
            self.reasoning_tokens + other.reasoning_tokens,
        )


class Prices(Strict):
    """USD per million tokens."""

    input_per_million: float = Field(ge=0, description="Uncached input tokens.")
    output_per_million: float = Field(ge=0, description="Output tokens, reasoning included.")
    cache_read_per_million: float | None = Field(
        default=None, ge=0, description="Input read from the cache. Default: the input price."
    )
    cache_write_per_million: float | None = Field(
        default=None, ge=0, description="Input written to the cache. Default: the input price."
    )

    def cost_usd(self, usage: Usage) -> float:
        read, write = self.cache_read_per_million, self.cache_write_per_million
        return (
            usage.uncached_input_tokens * self.input_per_million
            + usage.cache_read_tokens * (self.input_per_million if read is None else read)
            + usage.cache_write_tokens * (self.input_per_million if write is None else write)
            + usage.output_tokens * self.output_per_million
        ) / 1e6


_Amount = TypeVar("_Amount", Usage, float)


def total_of(parts: Iterable[_Amount | None]) -> _Amount | None:
    """The sum of tokens, costs or times. It is unknown if any part is, or if there are none."""
    total = None
    for part in parts:
        if part is None:
            return None
        total = part if total is None else total + part
    return total
