"""Any model that can click, as a grounder: it is asked for one click, which is not made."""

from dataclasses import replace

from cua_nb.actions import Click, Move, quote
from cua_nb.models.base import Model, Report, Request, ignore_progress
from cua_nb.models.conversation import AssistantMessage, Call, Item, Result, UserMessage
from cua_nb.models.grounding.base import Grounder, Location
from cua_nb.screen import Screenshot

_TRIES = 3
_INSTRUCTIONS = (
    "Click once on the centre of the element that the user describes, and do nothing else. "
    "If the screenshot does not show it, say so instead."
)


class ModelGrounder(Grounder):
    def __init__(self, model: Model) -> None:
        self.model = model
        self.name = model.name
        self.free = model.free

    @property
    def priced(self) -> bool:
        return self.model.priced

    async def prepare(self, report: Report = ignore_progress) -> None:
        await self.model.prepare(report)

    async def locate(self, screen: Screenshot, description: str, report: Report) -> Location:
        items: list[Item] = [UserMessage(f"Click on: {description}", screen)]
        found = Location(None, f"{self.name} did not find {quote(description)}.")
        for _ in range(_TRIES):  # A native model often begins by asking for a screenshot.
            request = Request(tuple(items), screen, _INSTRUCTIONS, report=report, locating=True)
            reply = await self.model.reply(request)
            exchanges = [*found.exchanges, *reply.exchanges]
            found = replace(found, usage=found.usage + reply.usage, exchanges=exchanges)
            calls = [item for item in reply.items if isinstance(item, Call)]
            if click := next((c for c in calls if isinstance(c.action, Click | Move)), None):
                checks = tuple(check for call in calls for check in call.safety_checks)
                found = replace(found, model_point=click.model_point, safety_checks=checks)
                return replace(found, point=click.action.points[0], problem="")
            if not calls:
                words = " ".join(i.text for i in reply.items if isinstance(i, AssistantMessage))
                return replace(found, problem=f"{found.problem} {reply.failure or words}".strip())
            items += reply.items
            items += [Result(c.id, "Now click on the element.", screenshot=screen) for c in calls]
        return found
