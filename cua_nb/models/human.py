"""``human/human``: a person is the model. They are reached through `Request.ask_person`."""

from dataclasses import replace

from cua_nb.actions import BaseAction, parse_action, quote
from cua_nb.errors import StopRun, UsageError
from cua_nb.models.base import Model, Reply, Request
from cua_nb.models.conversation import AssistantMessage, Call, Result, current_task
from cua_nb.models.grounding.base import Grounded, Grounder, Location, screen_of, with_costs
from cua_nb.models.literal.commands import CLICKS
from cua_nb.models.questions import Answer, Confirmation, Done, Question, Words

__all__ = ["Answer", "Confirmation", "Done", "HumanModel", "HumanPlanner", "Question", "Words"]


class HumanModel(Model):
    """The person points at the screenshot."""

    name = "human/human"
    note = "You are the model: choose each action."
    free = True

    async def reply(self, request: Request) -> Reply:
        prompt = f"{_news(request)} What next?".strip()
        return _reply(await _ask(request, Question("action", prompt, screen_of(request))))


class HumanPlanner(Grounded):
    """The person describes an element, and confirms the point that the grounder finds."""

    def __init__(self, grounder: Grounder) -> None:
        super().__init__(grounder, HumanModel.name)
        self.note = f"You are the planner: describe each target, and {grounder.name} finds it."

    async def reply(self, request: Request) -> Reply:
        screen, news = screen_of(request), _news(request)
        shown = (await self.grounder.overlay(screen)).picture
        locations: list[Location] = []
        while True:
            prompt = f"{news} Describe what to click next.".strip()
            words = await _ask(request, Question("words", prompt, shown))
            if not isinstance(words, Words):
                return with_costs(_reply(words), locations)
            found = await self.grounder.locate(screen, words.text, request.report)
            locations.append(found)
            if found.point is None:
                news = found.problem
                continue
            prompt = f"{words.gesture.capitalize()} here for {quote(words.text)}?"
            question = Question(
                "confirmation", prompt, screen, point=found.point, marks=found.marks
            )
            answer = await _ask(request, question)
            if not isinstance(answer, Confirmation):
                return with_costs(_reply(answer), locations)
            if answer.accepted:
                x, y = found.point
                click = parse_action({**CLICKS[words.gesture], "x": x, "y": y})
                return with_costs(Reply([found.explain(Call(click, target=words.text))]), locations)
            news = f"That point for {quote(words.text)} was not used."


async def _ask(request: Request, question: Question) -> Answer:
    if request.ask_person is None:
        raise StopRun(
            "human/human needs a person to answer, and nobody can here. "
            "Run it with %%cua in an open notebook, or choose another model."
        )
    return await request.ask_person(replace(question, task=current_task(request.items)[0].text))


def _news(request: Request) -> str:
    """What the last call had to say, such as why it did not run."""
    results = [item for item in current_task(request.items)[1] if isinstance(item, Result)]
    return results[-1].text if results else ""


def _reply(answer: Answer) -> Reply:
    if isinstance(answer, Done):
        return Reply([AssistantMessage(answer.message)])
    if isinstance(answer, BaseAction):
        return Reply([Call(answer)])
    raise UsageError(f"ask_person gave {answer!r}, but the question wants an action or Done.")
