"""A conversation as vendor-neutral items. Dialects translate these to and from the wire."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cua_nb.actions import Action
from cua_nb.errors import UsageError
from cua_nb.screen import Mark, Screenshot


class Raw(NamedTuple):
    """A vendor's own JSON for an item, sent back unchanged to the dialect that made it."""

    dialect: str
    data: Any


@dataclass(frozen=True)
class UserMessage:
    """Words from the user.

    Attributes:
        screenshot: The screen when they were said. Pruned when it is old.
        images: Pictures that the user attached. Never pruned.
        aside: A hint or notice during a task, rather than a new task.
    """

    text: str
    screenshot: Screenshot | None = None
    images: tuple[Screenshot, ...] = ()
    aside: bool = False


@dataclass(frozen=True)
class AssistantMessage:
    text: str
    raw: Raw | None = None


@dataclass(frozen=True)
class Reasoning:
    """`text` may be empty where only the signed `raw` block matters."""

    text: str
    raw: Raw | None = None


@dataclass(frozen=True)
class Call:
    """One action that the model asks for, in screen pixels.

    Attributes:
        target: What the model called the thing it aims at.
        model_point: The first point as the model gave it, before any scaling.
        marks: What a grounder chose the point from.
        safety_checks: The vendor's warnings. A person must accept them before the action runs.
    """

    action: Action
    id: str = field(default_factory=lambda: f"call_{uuid.uuid4().hex[:24]}")
    target: str | None = None
    model_point: tuple[float, float] | None = None
    safety_checks: tuple[str, ...] = ()
    raw: Raw | None = None
    marks: tuple[Mark, ...] = ()


@dataclass(frozen=True)
class Result:
    """The answer to a `Call`. Every call has one, and a turn's results follow all its calls.

    Attributes:
        text: A function's value, why the call failed, or how a person changed it. May be empty.
        error: The call did not run, or failed.
        screenshot: The screen afterwards (for a zoom, that part of it). `None` for functions,
            for calls that were skipped, and once pruned.
        stale: It did not run because the screen had changed, so asking for it again is fair.
        acknowledged: A person accepted the call's safety checks.
    """

    call_id: str
    text: str = ""
    error: bool = False
    screenshot: Screenshot | None = None
    stale: bool = False
    acknowledged: bool = False


Output = AssistantMessage | Reasoning | Call
Item = UserMessage | Output | Result

SKIPPED = "Not executed: an earlier computer action in this turn failed."
"""The result of each call after a failed one. Anthropic's protocol fixes these words."""


def current_task(items: Sequence[Item]) -> tuple[UserMessage, Sequence[Item]]:
    """The latest task, and everything after it."""
    for position in range(len(items) - 1, -1, -1):
        item = items[position]
        if isinstance(item, UserMessage) and not item.aside:
            return item, items[position + 1 :]
    raise UsageError("The conversation has no task. Give a user message that says what to do.")
