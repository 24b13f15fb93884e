"""Tokens and money."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Usage:
    """What requests used. `input_tokens` includes `cached_tokens`.

    `cost` is in USD, and `None` when a price is unknown; a sum with an unknown part is unknown.
    """

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0
    cost: float | None = 0.0

    @property
    def total_tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
            None if self.cost is None or other.cost is None else self.cost + other.cost,
        )

    def to_dict(self) -> dict[str, Any]:
        """The form that results and callbacks get. An unknown cost is left out."""
        return {
            "input_tokens": self.input_tokens,
            "output_tokens": self.output_tokens,
            "cached_tokens": self.cached_tokens,
            "total_tokens": self.total_tokens,
            **({} if self.cost is None else {"cost": self.cost}),
        }
