"""``grounder+planner``: any model says what to act on, and a grounder says where that is."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from cua_nb.actions import FunctionCall, Invalid, Point, action_or_invalid
from cua_nb.errors import InvalidAction, ModelError
from cua_nb.models.base import Model, Reply, Report, Request, ignore_progress
from cua_nb.models.conversation import Call, Item, Output, Result, UserMessage
from cua_nb.models.dialects import vocabulary
from cua_nb.models.grounding.base import Grounded, Grounder, Location, Overlay, with_costs
from cua_nb.screen import Screenshot

_ARGUMENTS = {end: f"{end}element_description" for end in ("", "start_", "end_")}


class Composed(Grounded):
    """The planner gets no computer tool of its own, but a function that takes descriptions."""

    def __init__(self, grounder: Grounder, planner: Model) -> None:
        super().__init__(grounder, planner.name)
        self.planner = planner
        self.free = grounder.free and planner.free
        self._tool = vocabulary.spec(
            "Name the element in element_description; for drag, in start_element_description and "
            f"end_element_description. {grounder.advice}",
            {name: {"type": "string"} for name in _ARGUMENTS.values()},
        )

    @property
    def priced(self) -> bool:
        return self.grounder.priced and self.planner.priced

    async def prepare(self, report: Report = ignore_progress) -> None:
        await asyncio.gather(self.planner.prepare(report), self.grounder.prepare(report))

    async def reply(self, request: Request) -> Reply:
        screen = request.screen
        if screen is None:
            return await self.planner.reply(request)
        overlay = await self.grounder.overlay(screen)
        asked = replace(request, screen=None, tools=[self._tool, *request.tools])
        if overlay.picture is not screen:  # Next turn this picture is plain again, as if pruned.
            asked = replace(asked, items=_showing(overlay, request.items), pruned=True)
        plan = await self.planner.reply(asked)
        items: list[Output] = []
        spent: list[Location] = []
        for item in plan.items:
            if isinstance(item, Call) and _is_for_the_computer(item):
                current = not any(isinstance(earlier, Call) for earlier in items)
                try:
                    item = await self._ground(item, screen, current, spent, request.report)
                except ModelError as error:
                    return with_costs(replace(plan, items=(), failure=str(error)), spent)
            items.append(item)
        return with_costs(replace(plan, items=items), spent)

    async def _ground(
        self, call: Call, screen: Screenshot, current: bool, spent: list[Location], report: Report
    ) -> Call:
        assert isinstance(call.action, FunctionCall)
        given, wanted = call.action.arguments, dict[str, str]()
        middle = screen.size[0] // 2, screen.size[1] // 2

        def note(end: str) -> Point:
            if description := str(given.get(_ARGUMENTS[end]) or "").strip():
                wanted[end] = description
            elif given["action"] != "scroll":
                raise InvalidAction(f"The action lacks {_ARGUMENTS[end]}.")
            return middle

        try:
            vocabulary.translate(given, note)
            if wanted and not current:
                raise InvalidAction("The screen may have changed. Look, then ask for this again.")
        except (InvalidAction, KeyError, TypeError) as error:
            problem = f"The action lacks {error}." if isinstance(error, KeyError) else str(error)
            return replace(call, action=Invalid(given=given, problem=problem))
        call = replace(call, target=next(iter(wanted.values()), None))
        points: dict[str, Point] = {}
        for end, description in wanted.items():
            spent.append(found := await self.grounder.locate(screen, description, report))
            if found.point is None:
                return found.explain(
                    replace(call, action=Invalid(given=given, problem=found.problem))
                )
            call = call if points else found.explain(call)
            points[end] = found.point
        fields = vocabulary.translate(given, lambda end: points.get(end, middle))
        return replace(call, action=action_or_invalid(fields, given))


def _is_for_the_computer(call: Call) -> bool:
    return isinstance(call.action, FunctionCall) and call.action.name == vocabulary.NAME


def _showing(overlay: Overlay, items: Sequence[Item]) -> list[Item]:
    """The conversation with the overlay in place of its newest screenshot."""
    shown = list(items)
    for position, item in reversed(list(enumerate(items))):
        if isinstance(item, UserMessage | Result) and item.screenshot:
            shown[position] = replace(item, screenshot=overlay.picture)
            break
    return [*shown, UserMessage(overlay.legend, aside=True)]
