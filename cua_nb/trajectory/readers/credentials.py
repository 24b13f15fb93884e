"""Find the keys that other tools save in their files, and hide them wherever they recur."""

import re

from cua_nb.redaction import HIDDEN, redact

_NAME = (
    r"(?:[a-z_-]{0,30}(?:api[_-]?key|access[_-]?key|secret[_-]?key|client[_-]?secret"
    r"|(?:access|auth|api|session|hf)[_-]?token)|authorization)"
)
_FIELD = re.compile(rf'"{_NAME}\\?"\s*:\s*\\?"(?:Bearer )?([^"\\]{{8,4096}})', re.IGNORECASE)
_ENDINGS = [
    word + quote for word in ("key", "token", "secret", "authorization") for quote in ('"', '\\"')
]
_SHAPES = re.compile(
    r"(?<![\w-])(?:sk-[\w-]{20,}|AIza[\w-]{30,}|(?:hf|ghp|gho|gsk|github_pat)_\w{30,}"
    r"|xai-\w{30,}|AKIA[A-Z0-9]{16})"
    r"|(?<=Bearer )[\w.~+/=-]{20,}"
    r"|(?:(?<=API_KEY=)|(?<=API_KEY=[\"'])|(?<=api_key=)|(?<=api_key=[\"']))[\w.-]{8,}"
)
_WORD = re.compile(r"[\w+/=-]{8,}(?:\.[\w+/=-]+)*")
_MOST_SOUGHT = 100


class Credentials:
    """The keys of one run. They stay out of `cua_nb.redaction`, which no file may steer."""

    def __init__(self) -> None:
        self._found: set[str] = set()

    def learn(self, json_text: str) -> None:
        """Remember the value of every field that is named like a key."""
        lower = json_text.lower()  # Plain search rules out most text far sooner than `_FIELD`.
        if any(ending in lower for ending in _ENDINGS):
            self._found.update(_FIELD.findall(json_text))

    def hide(self, text: str) -> str:
        if len(self._found) > _MOST_SOUGHT:  # Seeking each would take the square of the time.
            text = _WORD.sub(lambda word: HIDDEN if word[0] in self._found else word[0], text)
        else:
            for key in sorted(self._found, key=len, reverse=True):
                text = text.replace(key, HIDDEN)
        return redact(_SHAPES.sub(HIDDEN, text))
