"""Keep keys and passwords out of logs, errors, notebooks and trajectories."""

from typing import Any

HIDDEN = "[hidden]"

# Hiding a shorter value, such as the dummy key "none", would mangle ordinary words.
_SHORTEST = 12
_protected: tuple[str, ...] = ()


def protect(value: str | None) -> None:
    """From now on, `redact` hides this value."""
    global _protected
    if value and len(value) >= _SHORTEST and value not in _protected:
        _protected = tuple(sorted((*_protected, value), key=len, reverse=True))


def redact(text: str) -> str:
    for value in _protected:
        text = text.replace(value, HIDDEN)
    return text


def redact_json(value: Any) -> Any:
    """A copy of a JSON value with every string in it redacted."""
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, dict):
        return {key: redact_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [redact_json(item) for item in value]
    return value
