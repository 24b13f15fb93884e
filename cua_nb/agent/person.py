"""Turn a person's raw mouse and keyboard input into whole actions."""

import math
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from cua_nb import actions
from cua_nb.actions import Action, Point
from cua_nb.computers.computer import Computer
from cua_nb.screen import Screenshot

_CLICK_SLACK = 4
_DOUBLE_CLICK = 0.4


@dataclass
class Gesture:
    action: Action
    before: Screenshot
    began: float
    ended: float


class GestureRecorder:
    """Listens to what the viewer sends, from its creation until `close`.

    Args:
        keep_keys: Keep what is typed. Otherwise only the number of keys is ever held.
        changed: Called on the drivers' loop when a gesture is added or grows.
    """

    def __init__(
        self, computer: Computer, keep_keys: bool, changed: Callable[[], None] = lambda: None
    ) -> None:
        self._screen = computer.connection.screen
        self._keep_keys = keep_keys
        self._changed = changed
        self._lock = threading.Lock()
        self._gestures: list[Gesture] = []
        self._held: list[str] = []
        self._path: list[Point] = []
        self._pressed: tuple[Screenshot, float] | None = None
        self.close = computer.connection.actions.add(self._hear)

    def __len__(self) -> int:
        return len(self._gestures)

    def take(self) -> list[Gesture]:
        """The gestures since the last call."""
        with self._lock:
            taken, self._gestures = self._gestures, []
        return taken

    def _hear(self, action: Action, by_person: bool) -> None:
        if not by_person:
            return
        match action:
            case actions.KeyDown():
                self._held += action.keys
            case actions.KeyUp():
                self._held = [key for key in self._held if key not in action.keys]
            case actions.MouseDown():
                self._path = [*action.points]
                self._pressed = self._screen.snapshot(), time.monotonic()
            case actions.Move():
                if self._pressed and math.dist(self._path[-1], action.points[0]) > 4 * _CLICK_SLACK:
                    self._path += action.points
            case actions.MouseUp():
                if self._pressed:
                    self._add(self._release(action), *self._pressed)
                self._pressed = None
            case actions.Type() | actions.Keypress() if not self._keep_keys:
                count = len(action.text) if isinstance(action, actions.Type) else 1
                self._add(actions.HiddenKeys(count=count))
            case _:
                self._add(action)

    def _release(self, up: actions.MouseUp) -> Action:
        (x, y), keys = self._path[0], tuple(self._held)
        if len(self._path) == 1 and math.dist((x, y), up.points[0]) <= _CLICK_SLACK:
            return actions.Click(x=x, y=y, button=up.button, keys=keys)
        path = (*self._path[: -1 if self._path[-1] == up.points[0] else None], *up.points)
        return actions.Drag(path=path[:1] + path[1:][-999:], button=up.button, keys=keys)

    def _add(self, action: Action, before: Screenshot | None = None, began: float = 0) -> None:
        now = time.monotonic()
        with self._lock:
            last = self._gestures[-1] if self._gestures else None
            if last and (joined := _join(last.action, action, now - last.ended)):
                last.action, last.ended = joined, now
            else:
                shot = (before or self._screen.snapshot()).compact()
                self._gestures.append(Gesture(action, shot, began or now, now))
        self._changed()


def _join(old: Action, new: Action, gap: float) -> Action | None:
    """One action that does both, if there is one."""
    change: dict[str, object]
    match old, new:
        case actions.HiddenKeys(), actions.HiddenKeys():
            change = {"count": old["count"] + new["count"]}
        case actions.Type(text=head), actions.Type(text=tail):
            change = {"text": head + tail}
            if len(head + tail) > actions.MAX_TEXT:
                return None
        case actions.Type(text=text), actions.Keypress(keys=("backspace",)) if len(text) > 1:
            change = {"text": text[:-1]}
        case actions.Keypress(repeat=repeat), actions.Keypress() if old["keys"] == new["keys"]:
            change = {"repeat": repeat + 1}
            if repeat == 100:
                return None
        case actions.Click(count=1 | 2), actions.Click() if gap < _DOUBLE_CLICK and _alike(
            old, new
        ):
            change = {"count": old["count"] + 1}
        case actions.Scroll(), actions.Scroll() if _alike(old, new):
            change = {axis: old[axis] + new[axis] for axis in ("dx", "dy")}
            if any(old[axis] * new[axis] < 0 or abs(old[axis]) > 500 for axis in ("dx", "dy")):
                return None
        case _:
            return None
    return old.model_copy(update=change)


def _alike(old: Action, new: Action) -> bool:
    same = all(old.get(field) == new.get(field) for field in ("button", "keys"))
    return same and math.dist(old.points[0], new.points[0]) <= _CLICK_SLACK
