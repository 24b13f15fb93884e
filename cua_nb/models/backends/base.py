"""The seam between a dialect and the place where its model runs."""

from abc import ABC, abstractmethod
from typing import NamedTuple

from cua_nb.models.base import Json, Report


class Tokens(NamedTuple):
    """What a vendor counted. `input` includes those read from and written to its cache."""

    input: int
    output: int
    cache_read: int = 0
    cache_write: int = 0


class Backend(ABC):
    """Takes request bodies in a dialect's format.

    Attributes:
        defaults: Arguments that go into every request unless the user gives others.
    """

    free: bool = True
    defaults: Json

    @abstractmethod
    async def prepare(self, report: Report) -> None:
        """As `Model.prepare`."""

    @abstractmethod
    async def send(self, body: Json, report: Report) -> Json:
        """The whole reply to one request. Raises `ModelError`."""

    def cost(self, tokens: Tokens) -> float | None:
        """In USD; `None` when the price is unknown."""
        return 0.0
