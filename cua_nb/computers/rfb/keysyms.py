"""X keysyms, which is how RFB names keys."""

from cua_nb.computers.layout import shifted

_NAMED = {
    "ctrl": 0xFFE3,
    "alt": 0xFFE9,
    "shift": 0xFFE1,
    "super": 0xFFEB,
    "enter": 0xFF0D,
    "\n": 0xFF0D,
    "tab": 0xFF09,
    "\t": 0xFF09,
    "esc": 0xFF1B,
    "space": 0x20,
    "backspace": 0xFF08,
    "delete": 0xFFFF,
    "insert": 0xFF63,
    "home": 0xFF50,
    "left": 0xFF51,
    "up": 0xFF52,
    "right": 0xFF53,
    "down": 0xFF54,
    "pageup": 0xFF55,
    "pagedown": 0xFF56,
    "end": 0xFF57,
    "capslock": 0xFFE5,
    "numlock": 0xFF7F,
    "scrolllock": 0xFF14,
    "printscreen": 0xFF61,
    "pause": 0xFF13,
    "menu": 0xFF67,
    **{f"f{n}": 0xFFBD + n for n in range(1, 13)},
}


def keysym(key: str, shift: bool = False) -> int:
    """The keysym of a named key or a character.

    A server produces the very symbol it is sent, and lets go of Shift to do so if it must. So
    while Shift is held, send what a US keyboard would give.
    """
    if key in _NAMED:
        return _NAMED[key]
    key = shifted(key) if shift else key
    return ord(key) if ord(key) < 0x100 else 0x1000000 + ord(key)
