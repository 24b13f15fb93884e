"""Take personal data out of text that leaves the machine: telemetry and exports."""

import hmac
import re
import secrets
from collections.abc import Iterable
from typing import Literal, get_args

from cua_nb.errors import UsageError

Strategy = Literal["mask", "hash", "drop"]

MASK = "****"

# The bounded repeats keep a search linear in the length of the text.
_KINDS = {
    "email": r"[\w.%+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,24}",
    "aws_key": r"\b(?:AKIA|ASIA)[0-9A-Z]{16}\b",
    "card": r"(?<![\w.])(?:[2-6]\d{12,18}|[2-6]\d{3}(?:[ -]\d{4}){3}|3\d{3}[ -]\d{6}[ -]\d{4,5})\b",
    "ssn": r"(?<![\w-])\d{3}-\d{2}-\d{4}\b",
    "phone": r"(?<![\w+])(?:\+\d(?:[ .()-]{0,2}\d){7,14}"
    r"|(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[ .-]\d{4})\b",
}
_PROCESS_KEY = secrets.token_bytes(32)


class PiiRedactor:
    """A function from text to text without personal data. It reads no pictures.

    Args:
        strategy: ``mask`` puts ``****`` in place of each match. ``hash`` puts a token such as
            ``<redacted:3f9a1c0b77de>`` there, the same for the same value. ``drop`` empties any
            text that holds a match.
        kinds: Which of ``email``, ``aws_key``, ``card``, ``ssn`` and ``phone`` to look for.
        patterns: Further regular expressions.
        key: Makes hashes agree between processes. Keep it private: with it, a phone number can
            be found from its hash by trying them all. By default each process has its own.
    """

    def __init__(
        self,
        strategy: Strategy = "mask",
        *,
        kinds: Iterable[str] = tuple(_KINDS),
        patterns: Iterable[str | re.Pattern[str]] = (),
        key: str | None = None,
    ) -> None:
        if strategy not in get_args(Strategy):
            raise UsageError(f"The strategy is mask, hash or drop, not {strategy!r}.")
        wanted = {kinds} if isinstance(kinds, str) else set(kinds)
        if unknown := wanted - _KINDS.keys():
            raise UsageError(f"Unknown kind {min(unknown)!r}. The kinds are {', '.join(_KINDS)}.")
        self.strategy = strategy
        self._key = key.encode() if key else _PROCESS_KEY
        self._patterns = compile_patterns("patterns", patterns)
        self._patterns += [re.compile(_KINDS[kind]) for kind in _KINDS if kind in wanted]

    def __call__(self, text: str) -> str:
        spans = self._find(text)
        if spans and self.strategy == "drop":
            return ""
        pieces, position = [], 0
        for start, end in spans:
            pieces += [text[position:start], self._replacement(text[start:end])]
            position = end
        return "".join([*pieces, text[position:]])

    def _find(self, text: str) -> list[tuple[int, int]]:
        """Where the matches are, with overlapping ones joined so that no part of one is left."""
        found = (match.span() for p in self._patterns for match in p.finditer(text) if match[0])
        spans: list[tuple[int, int]] = []
        for start, end in sorted(found):
            if spans and start < spans[-1][1]:
                spans[-1] = spans[-1][0], max(end, spans[-1][1])
            else:
                spans.append((start, end))
        return spans

    def _replacement(self, value: str) -> str:
        if self.strategy == "mask":
            return MASK
        digest = hmac.digest(self._key, value.encode(errors="replace"), "sha256")
        return f"<redacted:{digest.hex()[:12]}>"


def compile_patterns(
    argument: str, patterns: Iterable[str | re.Pattern[str]] | re.Pattern[str]
) -> list[re.Pattern[str]]:
    """One regular expression or several. As text, they ignore case, and ^ and $ mean a line."""
    given = [patterns] if isinstance(patterns, str | re.Pattern) else patterns
    try:
        return [p if isinstance(p, re.Pattern) else re.compile(p, re.I | re.M) for p in given]
    except re.error as error:
        raise UsageError(
            f"{argument}: {error.pattern!r} is not a regular expression ({error.msg}). "
            "For plain text, use re.escape(text)."
        ) from None
