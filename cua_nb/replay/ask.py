"""Put one recorded moment to several models."""

import asyncio
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, overload

from PIL import Image

from cua_nb import conveniences
from cua_nb.actions import Action, FunctionCall, HiddenKeys
from cua_nb.agent.agent import AnyModel, make_model
from cua_nb.agent.context import Context
from cua_nb.agent.prompt import CONDUCT
from cua_nb.errors import CuaError, UsageError
from cua_nb.models.base import Model, ModelOptions, Request
from cua_nb.models.conversation import AssistantMessage, Call, Item, Raw, Result, UserMessage
from cua_nb.redaction import protect, redact
from cua_nb.trajectory.pictures import draw_ring, marked
from cua_nb.trajectory.step import Step
from cua_nb.usage import Usage

MOST_REQUESTS = 200

_AT_ONCE = 16
_PICTURED = 3
_COLOURS = ("#1f6feb", "#e08600", "#12a150", "#8b46e0", "#00a3b4", "#8a5a2b")


@dataclass(frozen=True)
class Answer:
    """What one model would do. `action` is `None` if it would finish, or failed."""

    model: str
    action: Action | None = None
    reasoning: str = ""
    error: str | None = None
    usage: Usage = field(default_factory=Usage)

    def __str__(self) -> str:
        return self.error or str(self.action or "Finish")


@dataclass(frozen=True, repr=False)
class Answers(Sequence[Answer]):
    """Display it to see every point on the screenshot."""

    step: Step
    answers: list[Answer]

    @property
    def colours(self) -> dict[str, str]:
        names = dict.fromkeys(answer.model for answer in self)
        return dict(zip(names, itertools.cycle(_COLOURS)))

    @property
    def usage(self) -> Usage:
        return sum((answer.usage for answer in self), Usage())

    @property
    def image(self) -> Image.Image | None:
        """The screen, with the recorded point and each model's in its colour."""
        if not (before := self.step.before):
            return None
        image = marked(before, self.step.action.points, 960)
        scale = image.width / before.size[0]
        for position, (name, colour) in enumerate(self.colours.items()):
            actions = (answer.action for answer in self if answer.model == name and answer.action)
            for x, y in {point for action in actions for point in action.points[:1]}:
                # Rings of different sizes stay visible when models agree.
                draw_ring(image, (x * scale, y * scale), 9 + 5 * (position % 3), colour)
        return image

    def __len__(self) -> int:
        return len(self.answers)

    @overload
    def __getitem__(self, index: int) -> Answer: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Answer]: ...
    def __getitem__(self, index: int | slice) -> Answer | Sequence[Answer]:
        return self.answers[index]

    def _ipython_display_(self) -> None:
        conveniences.show_answers(self)

    def __repr__(self) -> str:
        return "\n".join(f"{answer.model}: {answer}" for answer in self)


async def ask(
    step: Step, models: AnyModel | Sequence[AnyModel], n: int = 1, **options: Any
) -> Answers:
    """One model's failure is its answer; the others still give theirs.

    Args:
        **options: Model arguments of `ComputerAgent`, such as ``api_base`` and ``temperature``.
    """
    chosen = [models] if isinstance(models, str) or not isinstance(models, Sequence) else models
    if not 1 <= n * len(chosen) <= MOST_REQUESTS or n < 1:
        raise UsageError(f"Ask for 1 to {MOST_REQUESTS} answers in all: n times each model.")
    protect(options.get("api_key"))
    known = {f.name: options.pop(f.name) for f in fields(ModelOptions) if f.name in options}
    settings = ModelOptions(**known, extra=options)
    request, limit = _request(step), asyncio.Semaphore(_AT_ONCE)

    async def one(model: Model) -> Answer:
        async with limit:
            reply = await model.reply(request)
        calls = [item for item in reply.items if isinstance(item, Call)]
        text = "\n".join(item.text for item in reply.items if not isinstance(item, Call))
        action = calls[0].action if calls else None
        return Answer(model.name, action, text.strip(), reply.failure, reply.usage)

    async def all_of(given: AnyModel) -> list[Answer]:
        name = given if isinstance(given, str) else getattr(given, "name", "custom")
        try:
            model = make_model(given, settings)
            await model.prepare()
        except CuaError as error:
            return [Answer(name, error=redact(str(error)))] * n
        results = await asyncio.gather(*(one(model) for _ in range(n)), return_exceptions=True)
        return [r if isinstance(r, Answer) else Answer(name, error=redact(str(r))) for r in results]

    groups = await asyncio.gather(*map(all_of, chosen))
    return Answers(step, [answer for group in groups for answer in group])


def _request(step: Step) -> Request:
    if not (screen := step.before):
        raise UsageError(f"Step {step.index + 1} has no screenshot to show a model.")
    context = Context()
    context.extend(_history(step))
    context.show(screen)
    instructions = f"You are at a computer. {CONDUCT}\n\n{step.trajectory.start.instructions}"
    return Request(tuple(context.items), screen, instructions.strip())


def _history(step: Step) -> Iterator[Item]:
    """The run before this step, as a conversation that any dialect can send."""
    run = step.trajectory
    yield UserMessage(run.task)
    for earlier in run[: step.index + 1]:
        yield from (UserMessage(hint, aside=True) for hint in run.hints.get(earlier.index, ()))
        if earlier.index == step.index:
            return
        if isinstance(earlier.action, HiddenKeys | FunctionCall):
            yield UserMessage(f"Meanwhile: {earlier}. {earlier.output or ''}", aside=True)
            continue
        if earlier.reasoning:
            yield AssistantMessage(earlier.reasoning)
        yield (call := Call(earlier.action, target=earlier.target, raw=Raw("replay", None)))
        picture = earlier.after if earlier.index >= step.index - _PICTURED else None
        yield Result(call.id, earlier.error or earlier.output or "", bool(earlier.error), picture)
