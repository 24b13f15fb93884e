"""One vocabulary of key names, and the spellings that people and vendors use for it."""

import re
from collections.abc import Iterable

from cua_nb.errors import InvalidAction, did_you_mean

MODIFIERS = ("ctrl", "alt", "shift", "super")

# Each key with its other spellings, lower case and without "_", "-" or spaces.
_SPELLINGS = {
    "ctrl": "control ctl controll controlr ctrll ctrlr ctrlleft ctrlright controlleft controlright "
    "leftctrl rightctrl ⌃",
    "alt": "option opt altl altr altleft altright optionleft optionright leftalt rightalt ⌥",
    "shift": "shiftl shiftr shiftleft shiftright leftshift rightshift ⇧",
    "super": "cmd command win windows meta os superl superr metal metar metaleft metaright "
    "winleft winright cmdl cmdr ⌘",
    "enter": "return ret kpenter numpadenter ↵",
    "esc": "escape",
    "tab": "",
    "space": "spacebar",
    "backspace": "bksp ⌫",
    "delete": "del forwarddelete kpdelete",
    "insert": "ins",
    "home": "kphome",
    "end": "kpend",
    "pageup": "pgup prior",
    "pagedown": "pgdn pgdown next",
    "up": "arrowup uparrow ↑",
    "down": "arrowdown downarrow ↓",
    "left": "arrowleft leftarrow ←",
    "right": "arrowright rightarrow →",
    "capslock": "caps",
    "numlock": "",
    "scrolllock": "",
    "printscreen": "print prtsc prtscr prntscrn",
    "pause": "break",
    "menu": "contextmenu apps",
    **{f"f{n}": "" for n in range(1, 13)},
    **{str(n): f"kp{n} num{n} numpad{n} digit{n}" for n in range(10)},
    **{letter: f"key{letter}" for letter in "abcdefghijklmnopqrstuvwxyz"},
    "+": "plus add kpadd numpadadd",
    "-": "minus dash hyphen subtract kpsubtract numpadsubtract",
    "*": "asterisk multiply kpmultiply numpadmultiply",
    "/": "slash divide kpdivide numpaddivide",
    ".": "period dot decimal kpdecimal numpaddecimal",
    "=": "equal equals",
    ",": "comma",
    ";": "semicolon",
    ":": "colon",
    "'": "apostrophe quote",
    '"': "quotedbl",
    "`": "grave backquote backtick",
    "~": "asciitilde tilde",
    "\\": "backslash",
    "|": "bar pipe",
    "[": "bracketleft",
    "]": "bracketright",
    "{": "braceleft",
    "}": "braceright",
    "(": "parenleft",
    ")": "parenright",
    "<": "less",
    ">": "greater",
    "!": "exclam",
    "?": "question",
    "@": "at",
    "#": "numbersign hash",
    "$": "dollar",
    "%": "percent",
    "^": "asciicircum caret",
    "&": "ampersand",
    "_": "underscore",
}
_NAMES = {other: key for key, others in _SPELLINGS.items() for other in (key, *others.split())}
_NAMES |= {" ": "space", "\n": "enter", "\r": "enter", "\t": "tab"}

NAMED_KEYS = tuple(key for key in _SPELLINGS if len(key) > 1)
"""Every key that is not a single character."""


def parse_key(spelling: str) -> str:
    """The canonical name of one key: a name in `NAMED_KEYS`, or a printable character."""
    if spelling in _NAMES:
        return _NAMES[spelling]
    bare = spelling.strip()
    if len(bare) == 1 and bare.isprintable():
        return _NAMES.get(bare, bare)
    if key := _NAMES.get(re.sub(r"[-_\s]", "", bare.lower())):
        return key
    raise InvalidAction(
        f"Unknown key {spelling[:40]!r}.{did_you_mean(bare[:40], NAMED_KEYS)} Use one character "
        "or a name such as enter, tab, esc, pagedown, f5 or ctrl+s; use type for text."
    )


def parse_chord(chord: str | Iterable[str]) -> tuple[str, ...]:
    """The keys of a chord such as ``"Ctrl+S"`` or ``["CTRL", "S"]``, modifiers first.

    Beside a modifier a capital letter is the plain key, as in menus: Ctrl+S holds no Shift.
    """
    parts = [chord] if isinstance(chord, str) else list(chord)
    if not all(isinstance(part, str) and len(part) <= 100 for part in parts):
        raise InvalidAction("Keys must be short names such as 'ctrl+s'; use type for text.")
    keys = [parse_key(name) for part in parts for name in _split(part)]
    if len(keys) > 1:
        keys = [key.lower() if key.isascii() else key for key in keys]
    return tuple(sorted(dict.fromkeys(keys), key=lambda key: key not in MODIFIERS))


def _split(chord: str) -> list[str]:
    """Cut at each "+" that follows a key, and at each "-" that follows a modifier."""
    names = re.split(r"(?<=[^+])\+(?=.)", chord.strip() or chord)
    head, dash, rest = names[0].partition("-")
    if len(names) == 1 and dash and rest and _NAMES.get(head.lower()) in MODIFIERS:
        return [head, *_split(rest)]
    return names
