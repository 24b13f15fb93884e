"""`GuardrailsCallback`: rules that are checked here, before every action."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, get_args

from cua_nb import actions
from cua_nb.actions import Action, Point
from cua_nb.agent.privacy import parse_regions
from cua_nb.callbacks.decision import Decision
from cua_nb.callbacks.following import RunFollower
from cua_nb.errors import UsageError, did_you_mean
from cua_nb.keys import parse_chord
from cua_nb.models.base import Request
from cua_nb.pii import compile_patterns
from cua_nb.screen import Rect

if TYPE_CHECKING:
    from cua_nb.agent.gate import Pending

_TYPES = [n for kind in get_args(Action) for n in get_args(kind.model_fields["type"].annotation)]
_CHARACTERS = {"enter": "\n", "tab": "\t", "space": " "}
_KEYS = {character: key for key, character in _CHARACTERS.items()}

Patterns = Iterable[str | re.Pattern[str]]
Regions = Iterable[Iterable[int]]


class GuardrailsCallback(RunFollower):
    """Rejects an action that breaks a rule, and tells the model which rule.

    Args:
        allowed_actions: The action types and function names that may run. Actions that only
            look or wait always may.
        forbidden_keys: Chords such as ``"ctrl+q"``, also when built from keys held earlier.
        forbidden_text: Regular expressions that neither typed text nor a function's arguments
            may match. Text typed in several actions counts as one until the next click.
        allowed_regions: The pointer must stay in these: (left, top, right, bottom), in pixels.
        forbidden_regions: The pointer must stay out of these, also in the course of a drag.
        ask_first: Action types and function names that wait for a person's approval; or a
            function that takes the action and says whether it should.
    """

    def __init__(
        self,
        *,
        allowed_actions: Iterable[str] | None = None,
        forbidden_keys: Iterable[str] = (),
        forbidden_text: Patterns = (),
        allowed_regions: Regions | None = None,
        forbidden_regions: Regions = (),
        ask_first: Iterable[str] | Callable[[Action], object] = (),
    ) -> None:
        self._allowed = None if allowed_actions is None else _several(allowed_actions)
        self._chords = [parse_chord(chord) for chord in _several(forbidden_keys)]
        self._patterns = compile_patterns("forbidden_text", forbidden_text)
        self._inside = (
            None if allowed_regions is None else parse_regions("allowed_regions", allowed_regions)
        )
        self._outside = parse_regions("forbidden_regions", forbidden_regions)
        self._asked = [] if callable(ask_first) else _several(ask_first)
        self._asks = ask_first if callable(ask_first) else lambda a: _is_among(a, self._asked)

    async def on_api_start(self, request: Request) -> None:
        """A misspelt name would quietly ask about nothing."""
        if len(self.run.trajectory) or not (request.tools or request.screen):
            return
        known = [*_TYPES, *(tool.name for tool in request.tools)]
        for name in self._asked:
            if name not in known:
                hint = did_you_mean(name, known)
                raise UsageError(f"ask_first: this agent has no action or tool {name!r}.{hint}")

    async def on_gate(self, pending: "Pending") -> Decision | None:
        action = pending.action
        earlier = [step.action for step in self.run.trajectory if step.executed]
        if broken := next(self._broken_rules(action, earlier), None):
            return Decision("reject", broken)
        if self._asks(action):
            return Decision("ask", f"A rule asks first about {_name(action)}.")
        return None

    def _broken_rules(self, action: Action, earlier: Sequence[Action]) -> Iterator[str]:
        if not (action.is_input or isinstance(action, actions.FunctionCall)):
            return
        if self._allowed is not None and not _is_among(action, self._allowed):
            yield f"{_name(action)} is not allowed. Allowed: {', '.join(self._allowed) or 'none'}."
        for down, chord in itertools.product(_keys_down(action, earlier), self._chords):
            if down.issuperset(key.lower() for key in chord):
                yield f"Pressing {'+'.join(chord)} is forbidden."
        texts = [*_strings(action.get("arguments")), _characters(action), _typed(action, earlier)]
        for text, pattern in itertools.product(filter(None, texts), self._patterns):
            if pattern.search(text):
                yield f"Text that matches /{pattern.pattern}/ is forbidden."
        for point in _trail(action.points) if self._outside or self._inside is not None else ():
            if region := next((r for r in self._outside if _holds(r, point)), None):
                yield f"{point} is in the forbidden region {tuple(region)}."
            if self._inside is not None and not any(_holds(r, point) for r in self._inside):
                yield f"{point} is outside the allowed regions {[*map(tuple, self._inside)]}."


def _several(names: Iterable[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _name(action: Action) -> str:
    return action.name if isinstance(action, actions.FunctionCall) else action.type


def _is_among(action: Action, names: Sequence[str]) -> bool:
    return action.type in names or _name(action) in names


def _keys_down(action: Action, earlier: Sequence[Action]) -> list[set[str]]:
    """Each set of keys that is down at some moment of this action."""
    held: set[str] = set()
    for old in earlier:
        if isinstance(old, actions.KeyDown):
            held.update(old.keys)
        elif isinstance(old, actions.KeyUp):
            held.difference_update(old.keys)
    if isinstance(action, actions.Type):
        presses = [[_KEYS.get(character, character)] for character in set(action.text)]
    else:
        presses = [] if isinstance(action, actions.KeyUp) else [action.get("keys", [])]
    downs = [held.union(keys) for keys in presses if keys]
    return [
        {key.lower() for key in down} | ({"shift"} if any(map(str.isupper, down)) else set())
        for down in downs
    ]


def _typed(action: Action, earlier: Sequence[Action]) -> str:
    """All that is typed since the last click, if this action adds to it."""
    if not _characters(action):
        return ""
    text = ""
    for each in (*earlier, action):
        if isinstance(each, actions.Click):
            text = ""
        elif isinstance(each, actions.Keypress) and each.keys == ("backspace",):
            text = text[: -each.repeat]
        text += _characters(each)
    return text


def _characters(action: Action) -> str:
    if isinstance(action, actions.Type):
        return action.text
    if not isinstance(action, actions.Keypress | actions.KeyDown):
        return ""
    *modifiers, key = action.keys
    character = _CHARACTERS.get(key, key)
    if len(character) > 1 or modifiers not in ([], ["shift"]):
        return ""
    return (character.upper() if modifiers else character) * int(action.get("repeat", 1))


def _strings(value: object) -> list[str]:
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in _strings(item)]
    return [] if value is None else [str(value)]


def _trail(points: Sequence[Point]) -> Iterator[Point]:
    """The points, and then every pixel on the straight lines between them."""
    yield from points
    for (x, y), (to_x, to_y) in itertools.pairwise(points):
        count = max(abs(to_x - x), abs(to_y - y))
        for n in range(1, count):
            yield x + round((to_x - x) * n / count), y + round((to_y - y) * n / count)


def _holds(region: Rect, point: Point) -> bool:
    return region.left <= point[0] < region.right and region.top <= point[1] < region.bottom
