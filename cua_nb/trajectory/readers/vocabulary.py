"""Turn other tools' calls into our actions. Their words never clash, so one table serves all."""

from collections.abc import Sequence
from typing import Any

from cua_nb.actions import PIXELS_PER_NOTCH, Action, FunctionCall, Imported, parse_action
from cua_nb.errors import InvalidAction
from cua_nb.trajectory.readers.recording import Function, Json
from cua_nb.trajectory.readers.values import as_number, as_object, as_prose, as_text

Size = tuple[int, int]
Place = tuple[float, float]

_MOST_NOTCHES = 15
"""Tools disagree on whether ``scroll_y`` counts pixels or notches. Up to this, it is notches."""

_KINDS: dict[str, Json] = {
    name: fields
    for names, fields in (
        ("click left_click", {"type": "click"}),
        ("right_click", {"type": "click", "button": "right"}),
        ("middle_click", {"type": "click", "button": "middle"}),
        ("double_click", {"type": "click", "count": 2}),
        ("triple_click", {"type": "click", "count": 3}),
        ("move move_to mouse_move move_cursor", {"type": "move"}),
        ("mouse_down left_mouse_down", {"type": "mouse_down"}),
        ("mouse_up left_mouse_up", {"type": "mouse_up"}),
        ("scroll", {"type": "scroll"}),
        ("drag drag_to left_click_drag", {"type": "drag"}),
        ("type typing type_text write", {"type": "type"}),
        ("keypress key hotkey press press_key hold_key", {"type": "keypress"}),
        ("key_down", {"type": "key_down"}),
        ("key_up", {"type": "key_up"}),
        ("wait sleep", {"type": "wait"}),
        ("screenshot", {"type": "screenshot"}),
        ("zoom", {"type": "zoom"}),
        ("cursor_position", {"type": "cursor_position"}),
    )
    for name in names.split()
}
_POINTING = ("click", "move", "mouse_down", "mouse_up", "scroll", "drag")
_BUTTONS = {"wheel": "middle", "primary": "left", "secondary": "right"}
_WAYS = {"down": (0, 1), "up": (0, -1), "right": (1, 0), "left": (-1, 0)}
_NAMING = ("type", "action", "action_type")
_BOOKKEEPING = ("source", "pid", "window_id", "session")


def name_of(call: Json) -> str:
    return as_text(*map(call.get, _NAMING)).lower()


def is_known(name: str) -> bool:
    return name in _KINDS


class Translator:
    """Follows the pointer through one run, as a call that names no place acts where it is."""

    def __init__(self) -> None:
        self._pointer: Place | None = None

    def actions(
        self, calls: Sequence[Json | Function], size: Size | None, scroll: tuple[int, int] | None
    ) -> list[Action]:
        """One step's. A move that only aims the next call becomes part of it.

        Args:
            size: Of the screenshot that fractions are fractions of.
            scroll: See `Move.scroll`.
        """
        found: list[Action] = []
        for call in calls:
            if isinstance(call, Function):
                found.append(FunctionCall(name=call.name, arguments=call.arguments))
                continue
            given = {key: value for key, value in call.items() if value is not None}
            start = self._pointer
            try:
                action, places = self._translate(given, size, scroll)
            except (InvalidAction, TypeError, ValueError, OverflowError):
                action, places = _as_given(given), []
            if found and found[-1].type == "move" and places[:1] == [start]:
                found.pop()
            found.append(action)
        return found

    def _translate(
        self, call: Json, size: Size | None, scroll: tuple[int, int] | None
    ) -> tuple[Action, list[Place]]:
        if not is_known(name_of(call)):
            return _as_given(call), []
        fields = _KINDS[name_of(call)]
        kind = fields["type"]
        fields = _details(kind, call, scroll) | fields
        if kind not in _POINTING:
            return parse_action(fields), []
        places = self._places(kind, call)
        self._pointer = places[-1] if places else self._pointer
        return _placed(fields, [_scaled(place, size) for place in places], call), places

    def _places(self, kind: str, call: Json) -> list[Place]:
        here = _place(call, "") or _pair(call.get("position"))
        if self._pointer and ("xOffset" in call or "yOffset" in call):
            x, y = self._pointer
            here = x + call.get("xOffset", 0), y + call.get("yOffset", 0)
        if kind != "drag":
            on_element = "element_index" in call or "element_token" in call
            place = here or (None if on_element else self._pointer)
            return [place] if place else []
        if isinstance(call.get("path"), list):
            return [place for place in map(_pair, call["path"]) if place]
        start = _place(call, "start_") or _place(call, "from_")
        end = _place(call, "end_") or _place(call, "to_")
        ends = (start or here or self._pointer, end) if end else (start or self._pointer, here)
        return [place for place in ends if place]


def _details(kind: str, call: Json, scroll: tuple[int, int] | None) -> Json:
    """Every field of the action but its place."""

    def first(*names: str, default: Any = None) -> Any:
        return next((call[name] for name in names if name in call), default)

    held = first("modifier", "modifiers", default=[])
    fields: Json = {}
    if kind in ("click", "drag", "mouse_down", "mouse_up"):
        button = as_text(call.get("button"), "left").lower()
        fields["button"] = _BUTTONS.get(button, button)
    if kind in ("click", "drag", "move", "scroll"):
        fields["keys"] = held or first("keys", "key", "text") or ()
    if kind == "click":
        fields["count"] = first("count", "clicks", "num_clicks", default=1)
    elif kind == "scroll":
        fields["dx"], fields["dy"] = _notches(call, scroll)
    elif kind == "type":
        fields["text"] = first("text", "message")
    elif kind.startswith("key"):
        keys = first("keys", "key", "text", default=[])
        fields["keys"] = [key for part in (held, keys) for key in _listed(part)]
        if kind == "keypress":
            fields["repeat"] = first("repeat", default=1)
            fields["hold"] = first("duration", default=1) if name_of(call) == "hold_key" else 0
    elif kind == "wait":
        milliseconds = as_number(call.get("ms"), 1000) or 0
        fields["seconds"] = first(
            "seconds", "duration", "duration_seconds", default=milliseconds / 1000
        )
    elif kind == "zoom":
        fields["region"] = first("region", "zoom_region")
    return fields


def _notches(call: Json, scroll: tuple[int, int] | None) -> tuple[int, int]:
    if direction := as_text(call.get("scroll_direction"), call.get("direction")).lower():
        if direction not in _WAYS:
            raise ValueError("no such direction")
        amount = round(as_number(call.get("scroll_amount"), call.get("amount"), 3) or 0)
        return _WAYS[direction][0] * amount, _WAYS[direction][1] * amount

    def along(axis: str, sign: int) -> int:
        distance = as_number(call.get(f"d{axis}"), call.get(f"scroll_{axis}")) or 0
        if f"d{axis}" not in call and not scroll and abs(distance) > _MOST_NOTCHES:
            distance /= PIXELS_PER_NOTCH
        whole = round(distance) or (distance > 0) - (distance < 0)
        return sign * whole

    across, down = scroll or (1, 1)
    return along("x", across), along("y", down)


def _listed(keys: object) -> list[Any]:
    return keys if isinstance(keys, list) else [keys]


def _place(call: Json, prefix: str) -> Place | None:
    named = [call.get(f"{prefix}{axis}") for axis in "xy"]
    return _pair(call.get(f"{prefix}coordinate") if named == [None, None] else named)


def _pair(value: object) -> Place | None:
    """Raises where a place is given but is none, so that it never passes for the pointer's."""
    if value is None:
        return None
    pair = value if isinstance(value, list) else [as_object(value).get(axis) for axis in "xy"]
    x, y = map(as_number, pair)
    if x is None or y is None:
        raise ValueError("not a place")
    fraction = max(abs(x), abs(y)) < 1.5 and not all(isinstance(part, int) for part in pair)
    return (x, y) if fraction else (round(x), round(y))


def _scaled(place: Place, size: Size | None) -> Place:
    """Only a fraction is a float."""
    if size and isinstance(place[0], float):
        x, y = (max(0, min(n - 1, round(part * n))) for part, n in zip(place, size, strict=True))
        return x, y
    return place


def _placed(fields: Json, places: list[Place], call: Json) -> Action:
    def at(points: Sequence[Place]) -> Json:
        if fields["type"] == "drag":
            return {"path": tuple(points)}
        return {"x": points[0][0], "y": points[0][1]}

    if places and not any(isinstance(x, float) for x, _ in places):
        return parse_action(fields | at(places))
    # It has no place in pixels. Check and word the rest with a stand-in.
    model = parse_action(fields | at([(-1, -1)] * (len(places) or 1)))
    arguments = model.model_dump(mode="json", exclude={"type", "x", "y", "path", "keys"})
    if places:
        arguments |= at(places[:1]) | {"x": places[0][0], "y": places[0][1]}
        arguments |= {"path": [list(place) for place in places]} if "path" in arguments else {}
        words = model.model_copy(update=at(places)).describe()
    else:
        element = call.get("element_index")
        where = "" if element is None else f" on element {as_prose(element) or 0}"
        words = model.describe().replace(" at (-1, -1)", where).replace(" to (-1, -1)", where)
    return Imported(type=model.type, words=words, arguments=arguments)


def _as_given(call: Json) -> Imported:
    name = name_of(call) or "unknown"
    arguments = {key: value for key, value in call.items() if key not in _NAMING}
    values = [as_prose(value) for key, value in arguments.items() if key not in _BOOKKEEPING]
    verb = {"code": "Run", "shell": "Run", "bash": "Run"}.get(name, name.replace("_", " "))
    told = ", ".join(filter(None, values))
    # The words are cut only when shown: cutting a key in two here would hide it from `hide`.
    words = verb.capitalize() + (f" “{' '.join(told.split())}”" if told else "")
    return Imported(type=name, words=words, arguments=arguments)
