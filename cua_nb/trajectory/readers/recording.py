"""What every reader produces: a run as its files tell it, with no picture or code looked at."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from cua_nb.trajectory.files import Entry
from cua_nb.trajectory.log import Ending
from cua_nb.trajectory.step import Timing
from cua_nb.usage import Usage

Json = dict[str, Any]

UNKNOWN_USAGE = Usage(cost=None)
GAVE_UP = "The agent said that the task cannot be done."


class Picture(NamedTuple):
    """A path, or base64 with or without a data URL's head.

    Attributes:
        folders: Where a path may lie, likeliest first. Base64 has none.
    """

    reference: str
    folders: tuple[Entry, ...] = ()


class Function(NamedTuple):
    """A call of any tool but the computer."""

    name: str
    arguments: Json


@dataclass
class Move:
    """One step.

    Attributes:
        given: pyautogui code, or calls in any of the vocabularies that `vocabulary` knows.
        leads_to_next: The next step's `before` is its `after`.
        scroll: Multiplies sideways and downward distances, where they are wheel notches.
    """

    given: str | list[Json | Function]
    before: Picture | None = None
    after: Picture | None = None
    reasoning: str = ""
    target: str | None = None
    output: str | None = None
    error: str | None = None
    safety_checks: tuple[str, ...] = ()
    usage: Usage = UNKNOWN_USAGE
    timing: Timing | None = None
    leads_to_next: bool = False
    scroll: tuple[int, int] | None = None


@dataclass
class Recording:
    """`hints` and `gaps` are pairs of a step's index and text."""

    origin: str
    task: str = ""
    model: str = ""
    instructions: str = ""
    moves: list[Move] = field(default_factory=list)
    hints: list[tuple[int, str]] = field(default_factory=list)
    gaps: list[tuple[int, str]] = field(default_factory=list)
    status: Ending | None = None
    open_ended: bool = False
    answer: str | None = None
    error: str | None = None
    score: float | None = None
    usage: Usage | None = None
    started: datetime | None = None
    seconds: float = 0

    def add_gap(self, text: str) -> None:
        """Mark something as lacking just after the latest step."""
        self.gaps.append((max(0, len(self.moves) - 1), text))

    def add_time(self, moment: datetime | None) -> None:
        """Note that the run was going at this moment."""
        if moment:
            self.started = self.started or moment
            self.seconds = max(self.seconds, (moment - self.started).total_seconds())

    def total_usage(self) -> Usage:
        known = [move.usage for move in self.moves if move.usage != UNKNOWN_USAGE]
        return self.usage or (sum(known, Usage()) if known else UNKNOWN_USAGE)
