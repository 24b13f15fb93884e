"""``omniparser``: numbered boxes are drawn on the screen, and the planner picks a number."""

import asyncio
import importlib
import re
from typing import Any
from weakref import WeakKeyDictionary

from PIL import ImageDraw

from cua_nb.actions import quote
from cua_nb.errors import MissingDependency
from cua_nb.models.base import Report, ignore_progress
from cua_nb.models.grounding.base import Grounder, Location, Overlay
from cua_nb.models.grounding.ocr.layout import centre
from cua_nb.models.loading import once
from cua_nb.screen import Mark, Rect, Screenshot


class OmniParser(Grounder):
    name = "omniparser"
    note = "OmniParser's package, cua-som, and its icon detector are under the AGPL 3.0."
    advice = "Elements have numbered boxes on the newest screenshot. Give only the number."

    def __init__(self) -> None:
        self._found: WeakKeyDictionary[Screenshot, list[Mark]] = WeakKeyDictionary()

    async def prepare(self, report: Report = ignore_progress) -> None:
        await asyncio.to_thread(_load)

    async def overlay(self, screen: Screenshot) -> Overlay:
        marks = await asyncio.to_thread(self._marks, screen)
        legend = "\n".join(["Numbered elements:", *(mark.label for mark in marks)])
        return Overlay(await asyncio.to_thread(_draw, screen, marks), legend)

    async def locate(self, screen: Screenshot, description: str, report: Report) -> Location:
        marks = tuple(await asyncio.to_thread(self._marks, screen))
        words = description.strip(' "“”').casefold()
        number = re.fullmatch(r"(?:element|box|#)?\s*(\d+)", description.strip().casefold())
        part, wanted = (0, number[1]) if number else (2, words)
        fitting = [m for m in marks if m.label.casefold().partition(": ")[part] == wanted]
        if len(fitting) == 1:
            return Location(centre(fitting[0].box), marks=marks)
        problem = f"{len(fitting)} elements fit {quote(description)}. {self.advice}"
        return Location(None, problem, ambiguous=bool(fitting), marks=marks)

    def _marks(self, screen: Screenshot) -> list[Mark]:
        if screen not in self._found:
            elements = _load().parse(screen.png).elements
            self._found[screen] = [_mark(n, e, screen) for n, e in enumerate(elements, 1)]
        return self._found[screen]


@once
def _load() -> Any:
    try:
        return importlib.import_module("som").OmniParser()
    except ImportError as error:
        raise MissingDependency(
            f"omniparser needs cua-som ({error}), which is under the AGPL 3.0 and so is not "
            "installed with cua_nb. Run `pip install cua-som`, or use the grounder ocr."
        ) from error


def _mark(number: int, element: Any, screen: Screenshot) -> Mark:
    """Its box comes as fractions of the screen."""
    box, (width, height) = element.bbox, screen.size
    edges = box.x1 * width, box.y1 * height, box.x2 * width, box.y2 * height
    label = getattr(element, "content", None) or element.type
    return Mark(Rect(*map(round, edges)), f"{number}: {label}")


def _draw(screen: Screenshot, marks: list[Mark]) -> Screenshot:
    image = screen.image
    pen = ImageDraw.Draw(image)
    for number, (box, _) in enumerate(marks, 1):
        corner = box.left, max(0, box.top - 16)
        pen.rectangle(box, outline="crimson", width=2)
        pen.rectangle(pen.textbbox(corner, f" {number} ", font_size=15), fill="crimson")
        pen.text(corner, f" {number} ", fill="white", font_size=15)
    return Screenshot.from_image(image)
