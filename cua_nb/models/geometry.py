"""The picture that a model gets, and the way from its coordinates to the screen's and back."""

import functools
import math
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from cua_nb.actions import PIXELS_PER_NOTCH, Point, shorten
from cua_nb.errors import InvalidAction
from cua_nb.screen import Screenshot

Size = tuple[int, int]

"""About how far one wheel notch scrolls a page."""

WAYS = {"up": (0, -1), "down": (0, 1), "left": (-1, 0), "right": (1, 0)}

_resized: WeakKeyDictionary[Screenshot, dict[Size, Screenshot]] = WeakKeyDictionary()


@dataclass(frozen=True)
class View:
    """A screen of size `screen`, sent as a picture of size `picture`.

    The model answers in that picture's pixels or, with a `grid`, from 0 to `grid` on each axis.
    """

    screen: Size
    picture: Size
    grid: int | None = None

    @property
    def extent(self) -> Size:
        """The screen's width and height in the model's units."""
        return (self.grid, self.grid) if self.grid else self.picture

    def to_screen(self, point: object) -> Point:
        """Raises `InvalidAction`, in the model's own units, unless it is a point on the screen."""
        x, y = as_pair(point)
        right, bottom = self.extent if self.grid else (n - 1 for n in self.extent)
        if not (0 <= x <= right and 0 <= y <= bottom):
            raise InvalidAction(
                f"({x:g}, {y:g}) is off the screen: "
                f"x runs from 0 to {right} and y from 0 to {bottom}."
            )
        if 0 < x < 1 or 0 < y < 1:
            raise InvalidAction(f"({x:g}, {y:g}) is a fraction of the screen. Give whole numbers.")
        return _rescale((x, y), self.extent, self.screen, centred=not self.grid)

    def from_screen(self, point: Point) -> Point:
        return _rescale(point, self.screen, self.extent, centred=not self.grid)


def _rescale(point: tuple[float, float], old: Size, new: Size, centred: bool) -> Point:
    """A pixel stands for its centre, while a grid's value is a line."""
    half = 0.5 if centred else 0
    x, y = (
        min(round((value + half) * to / of - half), to - 1)
        for value, of, to in zip(point, old, new, strict=True)
    )
    return max(x, 0), max(y, 0)


def as_number(value: object) -> float:
    """A finite number, which some models write as a string."""
    try:
        if isinstance(value, int | float | str) and not isinstance(value, bool):
            number = float(value)
            if math.isfinite(number):
                return number
    except (ValueError, OverflowError):
        pass
    raise InvalidAction(f"Expected a number, not {shorten(repr(value), 60)}.")


def as_pair(point: object) -> tuple[float, float]:
    if not isinstance(point, list | tuple) or len(point) != 2 or None in point:
        raise InvalidAction(f"A point is two numbers, x and y, not {shorten(repr(point), 60)}.")
    return as_number(point[0]), as_number(point[1])


def notches(pixels: object) -> int:
    """A scrolling distance in wheel notches. Any distance but 0 turns the wheel."""
    distance = as_number(pixels)
    turns = max(1, round(abs(distance) / PIXELS_PER_NOTCH)) if distance else 0
    return -turns if distance < 0 else turns


def scrolling(direction: object, turns: float) -> dict[str, object]:
    """A scroll action's fields, but for its point."""
    way = WAYS.get(str(direction).lower())
    if way is None or turns < 0:
        raise InvalidAction("Scroll up, down, left or right, by a positive amount.")
    return {"type": "scroll", "dx": way[0] * math.ceil(turns), "dy": way[1] * math.ceil(turns)}


@functools.lru_cache(maxsize=64)
def shrink(size: Size, longest: int, patch: int = 1, most_patches: float = math.inf) -> Size:
    """The largest size of this shape, no larger than it, within a vendor's limits."""
    width, height = size
    for edge in range(min(longest, max(size)), 0, -1):
        scale = edge / max(size)
        width, height = (max(1, round(side * scale)) for side in size)
        if math.ceil(width / patch) * math.ceil(height / patch) <= most_patches:
            break
    return width, height


def smart_resize(size: Size, factor: int, least_area: int, most_area: int) -> Size:
    """The size that Qwen's vision encoders work at, so that a server's resizing does nothing."""
    width, height = (max(factor, round(side / factor) * factor) for side in size)
    area = size[0] * size[1]
    if width * height > most_area:
        scale = math.sqrt(most_area / area)
        width, height = (max(1, math.floor(side * scale / factor)) * factor for side in size)
    elif width * height < least_area:
        scale = math.sqrt(least_area / area)
        width, height = (math.ceil(side * scale / factor) * factor for side in size)
    return width, height


def resized(shot: Screenshot, size: Size) -> Screenshot:
    """`shot` at this size, made once and kept only as long as `shot` lives."""
    if size == shot.size:
        return shot
    sizes = _resized.setdefault(shot, {})
    if size not in sizes:
        sizes[size] = shot.resized(size)
    return sizes[size]
