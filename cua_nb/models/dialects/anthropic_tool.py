"""The versions of Anthropic's computer tool, and its actions."""

import re
from functools import partial

from cua_nb.errors import InvalidAction
from cua_nb.models.base import Json
from cua_nb.models.conversation import Call
from cua_nb.models.dialects.scene import Scene, as_object, unknown
from cua_nb.models.geometry import View, as_number, scrolling

TOOLSET = "computer_toolset_20260801"
BETAS = {
    TOOLSET: None,
    "computer_20251124": "computer-use-2025-11-24",
    "computer_20250124": "computer-use-2025-01-24",
    "computer_20241022": "computer-use-2024-10-22",
}
"""Each version, with the beta header that it needs."""

_CLICKS: dict[str, Json] = {
    "left_click": {},
    "right_click": {"button": "right"},
    "middle_click": {"button": "middle"},
    "double_click": {"count": 2},
    "triple_click": {"count": 3},
}


def generation(model: str) -> tuple[int, int]:
    """(4, 5) for ``claude-sonnet-4-5-20250929``. An id without a number counts as the newest."""
    match = re.search(r"claude-(?:[a-z]+-)?(\d{1,2})(?:[-.](\d{1,2}))?(?!\d)", model)
    return (int(match[1]), int(match[2] or 0)) if match else (99, 0)


def version_for(model: str) -> str:
    number = generation(model)
    if number >= (4, 8):
        return TOOLSET
    if number >= (4, 6) or (number == (4, 5) and "opus" in model):
        return "computer_20251124"
    return "computer_20250124" if number >= (3, 7) else "computer_20241022"


def declaration(version: str, view: View) -> Json:
    if version == TOOLSET:
        return {"type": version}
    size = {"display_width_px": view.picture[0], "display_height_px": view.picture[1]}
    zoom = {"enable_zoom": True} if version == "computer_20251124" else {}
    return {"type": version, "name": "computer", **size, **zoom}


def calls(block: Json, scene: Scene) -> list[Call]:
    """For one ``tool_use`` block."""
    if scene.view and "computer" in (block.get("toolset_name"), block["name"]):
        given = {"name": block["name"], "input": block["input"]}
        return scene.calls(partial(_translate, block, scene), given, block, block["id"])
    return scene.function(block["name"], block["input"], block, block["id"])


def _translate(block: Json, scene: Scene) -> list[Json]:
    given = as_object(block["input"])
    name = block["name"] if block.get("toolset_name") else given["action"]
    point, held = given.get("coordinate"), given.get("text") or given.get("key") or ()
    match name:
        case "screenshot" | "cursor_position":
            return [{"type": name}]
        case _ if name in _CLICKS:
            return [{"type": "click", **scene.at(point), **_CLICKS[name], "keys": held}]
        case "mouse_move":
            return [{"type": "move", **scene.at(given["coordinate"])}]
        case "left_mouse_down" | "left_mouse_up":
            return [{"type": name.removeprefix("left_"), **scene.at(point)}]
        case "left_click_drag":
            start = tuple(scene.at(given.get("start_coordinate")).values())
            return [{"type": "drag", "path": [start, scene.point(point)], "keys": held}]
        case "scroll":
            scroll = scrolling(given["scroll_direction"], as_number(given["scroll_amount"]))
            return [{**scroll, **scene.over(point), "keys": held}]
        case "type":
            return [{"type": "type", "text": given["text"]}]
        case "key":  # As in xdotool, spaces separate chords.
            chords, repeat = given["text"].split() or [given["text"]], given.get("repeat") or 1
            return [{"type": "keypress", "keys": chord, "repeat": repeat} for chord in chords]
        case "hold_key":
            return [{"type": "keypress", "keys": given["text"], "hold": given["duration"]}]
        case "wait":
            return [{"type": "wait", "seconds": given["duration"]}]
        case "zoom":
            return [{"type": "zoom", "region": _region(given["region"], scene)}]
    raise unknown(name)


def _region(region: list[object], scene: Scene) -> tuple[int, ...]:
    if len(region) != 4:
        raise InvalidAction("A region is four numbers: left, top, right, bottom.")
    right, bottom = scene.point([as_number(edge) - 1 for edge in region[2:]])
    return *scene.point(region[:2]), right + 1, bottom + 1
