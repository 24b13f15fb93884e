"""The seam between a planner and whatever finds its targets."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from cua_nb.actions import Point
from cua_nb.errors import StopRun
from cua_nb.models.base import Exchange, Model, Reply, Report, Request, ignore_progress
from cua_nb.models.conversation import Call
from cua_nb.screen import Mark, Screenshot
from cua_nb.usage import Usage


@dataclass(frozen=True)
class Location:
    """What came of one search.

    Attributes:
        point: In screen pixels. Without one, `problem` says why and what to try.
        ambiguous: Several things fit, so waiting will not help.
        marks: What the point was chosen from.
    """

    point: Point | None
    problem: str = ""
    ambiguous: bool = False
    marks: tuple[Mark, ...] = ()
    model_point: tuple[float, float] | None = None
    safety_checks: tuple[str, ...] = ()
    usage: Usage = field(default_factory=Usage)
    exchanges: Sequence[Exchange] = ()

    def explain(self, call: Call) -> Call:
        """`call`, with how its point was found."""
        checks = call.safety_checks + self.safety_checks
        return replace(call, marks=self.marks, model_point=self.model_point, safety_checks=checks)


class Overlay(NamedTuple):
    """The screen as a planner should see it, and words that go with it."""

    picture: Screenshot
    legend: str = ""


class Grounder(ABC):
    """Finds described elements. It answers from the screenshot given, never an earlier one.

    Attributes:
        advice: Tells a planner how to describe elements to this grounder.
    """

    name: str = "custom"
    note: str = ""
    free: bool = True
    advice: str = "Describe it so that only one element fits: its kind, its text and its place."

    async def prepare(self, report: Report = ignore_progress) -> None:  # noqa: B027
        """As `Model.prepare`."""

    @property
    def priced(self) -> bool:
        return True

    @abstractmethod
    async def locate(self, screen: Screenshot, description: str, report: Report) -> Location:
        """Where to click for the one element that fits."""

    async def spot(self, screen: Screenshot, description: str, report: Report) -> Location:
        """Whether it shows at all: any of several will do, but nothing that is merely similar."""
        return await self.locate(screen, description, report)

    async def overlay(self, screen: Screenshot) -> Overlay:
        return Overlay(screen)


class Grounded(Model):
    """A model that leaves the pointing to a grounder, and costs at least what that costs."""

    def __init__(self, grounder: Grounder, planner_name: str) -> None:
        self.grounder = grounder
        self.name = f"{grounder.name}+{planner_name}"
        self.note = grounder.note
        self.free = grounder.free

    @property
    def priced(self) -> bool:
        return self.grounder.priced

    async def prepare(self, report: Report = ignore_progress) -> None:
        await self.grounder.prepare(report)


def screen_of(request: Request) -> Screenshot:
    """For a model that can do nothing without one."""
    if request.screen is None:
        raise StopRun("The agent has no computer. Pass tools=[computer].")
    return request.screen


def with_costs(reply: Reply, locations: Sequence[Location]) -> Reply:
    """`reply`, also accounting for what these searches used and sent."""
    return replace(
        reply,
        usage=sum((location.usage for location in locations), reply.usage),
        exchanges=[*reply.exchanges, *(e for location in locations for e in location.exchanges)],
    )
