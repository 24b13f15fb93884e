"""Read pyautogui code as calls. It is parsed and never run, and only literals count."""

import ast
import contextlib
import io
import tokenize
import warnings
from typing import Any, NamedTuple

from cua_nb.trajectory.readers.recording import Json

MAX_CODE = 200_000

_AT = ("x", "y")
# Each function's action, and its positional parameters.
_FUNCTIONS: dict[str, tuple[str, tuple[str, ...]]] = {
    "click": ("click", (*_AT, "clicks", "interval", "button")),
    "leftClick": ("click", _AT),
    "rightClick": ("right_click", _AT),
    "middleClick": ("middle_click", _AT),
    "doubleClick": ("double_click", (*_AT, "interval", "button")),
    "tripleClick": ("triple_click", (*_AT, "interval", "button")),
    "triple_click": ("triple_click", _AT),
    "moveTo": ("move", _AT),
    "dragTo": ("drag_to", (*_AT, "duration", "tween", "button")),
    "mouseDown": ("mouse_down", (*_AT, "button")),
    "mouseUp": ("mouse_up", (*_AT, "button")),
    **dict.fromkeys(("move", "moveRel"), ("move", ("xOffset", "yOffset"))),
    **dict.fromkeys(("drag", "dragRel"), ("drag_to", ("xOffset", "yOffset"))),
    **dict.fromkeys(("scroll", "vscroll", "hscroll"), ("scroll", ("clicks", *_AT))),
    **dict.fromkeys(("write", "typewrite"), ("type", ("message",))),
    "press": ("press", ("keys", "presses")),
    "hotkey": ("keypress", ()),
    "keyDown": ("key_down", ("key",)),
    "keyUp": ("key_up", ("key",)),
    "sleep": ("wait", ("seconds",)),
    "wait": ("wait", ("seconds",)),
    "screenshot": ("screenshot", ()),
    "terminate": ("terminate", ("status",)),
}
_MODULES = ("pyautogui", "time", "computer")
_WORDS: dict[str, Json] = {
    "WAIT": {"type": "wait"},
    "DONE": {"type": "terminate", "status": "success"},
    "FAIL": {"type": "terminate", "status": "failure"},
}
_UNREADABLE = (ValueError, TypeError, LookupError, SyntaxError, RecursionError, MemoryError)


class Script(NamedTuple):
    """A statement that is no plain call of a known function is a call of type ``code``."""

    calls: list[Json]
    comments: str


def read_script(code: str) -> Script:
    code = code.strip().replace("\r\n", "\n").replace("\r", "\n")
    if code in _WORDS:
        return Script([_WORDS[code]], "")
    try:
        with warnings.catch_warnings(action="ignore"):  # Of escapes such as "\d" in a string.
            statements = ast.parse(code).body if len(code) <= MAX_CODE else None
    except _UNREADABLE:
        statements = None
    if statements is None:
        return Script([{"type": "code", "code": code}], "")

    calls: list[Json] = []
    notes = _comments(code)
    names: dict[str, Any] = {}
    for statement in statements:
        match statement:
            case ast.Import() | ast.ImportFrom() | ast.Pass():
                pass
            case ast.Assign(targets=[ast.Attribute(value=ast.Name(id="pyautogui"))]):
                pass
            case ast.Expr(value=ast.Constant(value=str(note))):
                notes.append(note.strip().encode(errors="replace").decode())
            case _:
                try:
                    calls += _read_statement(statement, names)
                except _UNREADABLE:
                    names.clear()  # It may have changed any of them.
                    calls.append({"type": "code", "code": _source(statement)})
    # The pauses between a script's actions are not actions themselves.
    return Script([call for call in calls if call["type"] != "wait"] or calls, "\n".join(notes))


def _read_statement(statement: ast.stmt, names: dict[str, Any]) -> list[Json]:
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)], value=value):
            names[name] = _literal(value, names)
            return []
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=value):
            for target, item in zip(targets, _literal(value, names), strict=True):
                names[ast.unparse(target)] = item
            return []
        case ast.Expr(
            value=ast.Call(func=ast.Attribute(value=ast.Name(id=module), attr=name)) as call
        ) if module in _MODULES:
            values = [_literal(argument, names) for argument in call.args]
            keywords = {str(word.arg): _literal(word.value, names) for word in call.keywords}
            return _calls(name, values, keywords)
    raise ValueError("not a plain call")


def _literal(node: ast.expr, names: dict[str, Any]) -> Any:
    return names[node.id] if isinstance(node, ast.Name) else _as_json(ast.literal_eval(node))


def _as_json(value: object) -> Any:
    if isinstance(value, list | tuple):
        return [_as_json(item) for item in value]
    if isinstance(value, str):
        return value.encode().decode()  # Refuses a lone surrogate.
    if value is None or (isinstance(value, int | float) and abs(value) < 1e15):
        return value
    raise ValueError("not a plain value")


def _calls(function: str, values: list[Any], keywords: Json) -> list[Json]:
    kind, parameters = _FUNCTIONS[function]
    call: Json = dict(zip(parameters, values, strict=False)) | keywords | {"type": kind}
    if isinstance(call.get("x"), list):
        call["x"], call["y"] = call["x"]
    if kind == "scroll":  # In pyautogui, positive is up and right.
        clicks = call.pop("clicks")
        return [call | ({"dx": +clicks} if function == "hscroll" else {"dy": -clicks})]
    if kind == "keypress" and values:
        call["keys"] = values[0] if isinstance(values[0], list) else values
    keys = call.get("keys" if kind == "press" else "message", call.get("key"))
    if kind == "press" or (kind == "type" and isinstance(keys, list)):
        # Unlike hotkey, these press their keys one after another.
        each = keys if isinstance(keys, list) else [keys]
        repeat = call.get("presses", 1)
        if len(each) > 1 and repeat != 1:
            raise ValueError("a repeated sequence")
        return [{"type": "keypress", "keys": [key], "repeat": repeat} for key in each]
    return [call]


def _comments(code: str) -> list[str]:
    if "#" in code:
        with contextlib.suppress(tokenize.TokenError, SyntaxError):
            tokens = tokenize.generate_tokens(io.StringIO(code).readline)
            return [t.string.lstrip("# ") for t in tokens if t.type == tokenize.COMMENT]
    return []


def _source(statement: ast.stmt) -> str:
    try:
        return ast.unparse(statement).encode(errors="replace").decode()
    except _UNREADABLE:
        return "…"
