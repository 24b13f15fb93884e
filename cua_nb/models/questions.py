"""What ``human/human`` asks a person, and what they can answer."""

from dataclasses import dataclass
from typing import Literal

from cua_nb.actions import Action, Point
from cua_nb.screen import Mark, Screenshot


@dataclass(frozen=True)
class Question:
    """One thing to ask. `Done` answers any question.

    Attributes:
        wanted: ``action`` takes an `Action`. ``words`` takes `Words`, or an `Action` that needs
            no pointing, such as typing. ``confirmation`` takes a `Confirmation` of `point`.
        prompt: What to show the person, including what went wrong just before.
        screenshot: The picture to show. Points are its pixels, which are the screen's.
        marks: What the grounder chose `point` from.
    """

    wanted: Literal["action", "words", "confirmation"]
    prompt: str
    screenshot: Screenshot
    task: str = ""
    point: Point | None = None
    marks: tuple[Mark, ...] = ()


@dataclass(frozen=True)
class Words:
    """An element for the grounder to find, and what to do there."""

    text: str
    gesture: Literal["click", "double-click", "right-click"] = "click"


@dataclass(frozen=True)
class Confirmation:
    accepted: bool


@dataclass(frozen=True)
class Done:
    """Ends the run, with this as its answer."""

    message: str = "Done."


Answer = Action | Words | Confirmation | Done
