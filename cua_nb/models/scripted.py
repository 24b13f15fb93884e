"""A model that says what it was told to, for tests and lessons."""

import asyncio
import inspect
import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from cua_nb.actions import BaseAction, action_or_invalid
from cua_nb.errors import UsageError
from cua_nb.models.base import Model, Reply, Request
from cua_nb.models.conversation import (
    AssistantMessage,
    Call,
    Item,
    Output,
    Reasoning,
    Result,
    current_task,
)
from cua_nb.usage import Usage

_FREE = Usage()


class FunctionModel(Model):
    """A function as a model: it takes a `Request` and returns a turn or a whole `Reply`.

    A turn is an action (typed, or a dict that may also hold ``reasoning``, ``target`` and
    ``safety_checks``), a list of actions, or a string, which is the final answer.
    """

    def __init__(self, function: Callable[[Request], Any]) -> None:
        self.name = getattr(function, "__name__", "custom")
        self._function = function

    async def reply(self, request: Request) -> Reply:
        turn = self._function(request)
        turn = await turn if inspect.isawaitable(turn) else turn
        return turn if isinstance(turn, Reply) else Reply(_items(turn))


class ScriptedModel(Model):
    """Plays fixed turns in order, through the real loop. It needs no key and costs nothing.

    Args:
        turns: Each is a turn as `FunctionModel` describes it, or such a function. After the
            last one the model answers "Done.".
        latency: Seconds that each reply takes.
        usage: What each reply claims to have used.
    """

    def __init__(
        self,
        turns: Iterable[Any],
        *,
        latency: float = 0,
        usage: Usage = _FREE,
        name: str = "scripted",
    ) -> None:
        self.name = name
        self.turns = list(turns)
        self.latency = latency
        self.usage = usage
        self.free = usage.cost == 0

    @property
    def priced(self) -> bool:
        return self.usage.cost is not None

    async def reply(self, request: Request) -> Reply:
        await asyncio.sleep(self.latency)
        taken = turns_taken(current_task(request.items)[1])
        turn = self.turns[taken] if taken < len(self.turns) else "Done."
        reply = await FunctionModel(turn if callable(turn) else lambda _: turn).reply(request)
        return replace(reply, usage=reply.usage + self.usage)


def turns_taken(items: Sequence[Item]) -> int:
    """How many turns these items answer.

    One that met a stale screen is to be taken again, and those that a fork replayed are not ours.
    """
    return sum(
        isinstance(item, Result) and not item.stale and not _replayed(earlier)
        for earlier, item in itertools.pairwise(items)
        if not isinstance(earlier, Result)
    )


def _replayed(item: Item) -> bool:
    return (
        isinstance(item, Call) and item.raw is not None and item.raw.dialect in ("replay", "fork")
    )


def _items(turn: object) -> list[Output]:
    if isinstance(turn, str):
        return [AssistantMessage(turn)]
    if isinstance(turn, Output):
        return [turn]
    if isinstance(turn, list | tuple):
        return [item for part in turn for item in _items(part)]
    if not isinstance(turn, Mapping | BaseAction):
        raise UsageError(
            f"A model's turn must be an action, a list of actions or a string, not {turn!r}."
        )
    fields = turn.to_dict() if isinstance(turn, BaseAction) else dict(turn)
    reasoning, target = fields.pop("reasoning", ""), fields.pop("target", None)
    checks = tuple(fields.pop("safety_checks", ()))
    call = Call(action_or_invalid(fields), target=target, safety_checks=checks)
    return [Reasoning(reasoning), call] if reasoning else [call]
