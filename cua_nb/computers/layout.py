"""Which characters need Shift on a US keyboard."""

import string

_PLAIN = "`1234567890-=[]\\;',./" + string.ascii_lowercase
_SHIFTED = '~!@#$%^&*()_+{}|:"<>?' + string.ascii_uppercase
_WITH_SHIFT = dict(zip(_PLAIN, _SHIFTED, strict=True))


def shifted(key: str) -> str:
    """What this key gives while Shift is held."""
    return _WITH_SHIFT.get(key, key)


def needs_shift(key: str) -> bool:
    return len(key) == 1 and key in _SHIFTED
