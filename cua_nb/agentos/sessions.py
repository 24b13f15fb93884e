"""The HTTP session store, from which a conversation resumes in another process."""

import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from cua_nb.agent.messages import from_dicts
from cua_nb.agentos.egress import Egress, EgressError
from cua_nb.errors import UsageError
from cua_nb.redaction import map_strings, redact

LOAD_TIMEOUT, SAVE_TIMEOUT = 15.0, 10.0

Json = dict[str, Any]


class SessionStore:
    """Entries look like the Claude CLI's transcript lines, with our own item under ``cua_nb``.

    Pictures, reasoning and vendors' raw turns are not stored. Both methods raise `EgressError`.
    """

    def __init__(self, egress: Egress, session_id: str) -> None:
        self._egress = egress
        self._url = f"{egress.settings.session_store_url}/session-store/entries"
        self._key = {"sessionId": session_id, "projectKey": egress.settings.agent_id}

    async def load(self) -> list[Json]:
        """The conversation so far, as messages."""
        try:
            reply = await self._egress.json("GET", self._url, LOAD_TIMEOUT, params=self._key)
        except EgressError as error:
            if error.status == 404:
                return []
            raise
        try:
            # An append that was retried may have arrived twice.
            entries = {entry.get("uuid") or n: entry for n, entry in enumerate(reply["entries"])}
            messages = [*filter(None, map(_message, entries.values()))]
            from_dicts(messages)
        except (LookupError, TypeError, AttributeError, UsageError):
            raise EgressError(f"{self._url} answered with entries that cannot be read.") from None
        return messages

    async def append(self, messages: Sequence[Json]) -> None:
        entries = [self._entry(item) for item in map(_lean, messages) if item]
        if not entries:
            return
        body = {**self._key, "entries": entries}
        try:
            reply = await self._egress.json("POST", self._url, SAVE_TIMEOUT, json=body)
        except EgressError as error:
            if error.status and error.status < 500:
                raise
            reply = await self._egress.json("POST", self._url, SAVE_TIMEOUT, json=body)
        if isinstance(reply, dict) and reply.get("truncated"):
            raise EgressError(f"{self._url} kept only part of it. Start a new session.")

    def _entry(self, item: Json) -> Json:
        role = item.get("role") or ("user" if item["type"].endswith("_output") else "assistant")
        said = {"message": {"role": role, "content": item["content"]}} if "content" in item else {}
        return {
            "type": role,
            "uuid": str(uuid.uuid4()),
            "timestamp": datetime.now(UTC).isoformat(),
            "sessionId": self._key["sessionId"],
            **said,
            "cua_nb": item,
        }


def _lean(message: Json) -> Json | None:
    if message["type"] == "reasoning":
        return None
    item = {name: value for name, value in message.items() if name != "raw"}
    if "content" in item:
        item["content"] = _text(item["content"])
    elif item["type"] == "computer_call_output":
        item["output"] = {}
    for name in item.keys() & {"content", "output", "text", "arguments", "action", "target"}:
        item[name] = map_strings(item[name], redact)
    return item if item.get("content") != "" else None


def _message(entry: Json) -> Json | None:
    """Of another engine's entries only the words carry over. None may become a system prompt."""
    if "cua_nb" in entry:
        item: Json = entry["cua_nb"]
        return item if item.get("role") in ("user", "assistant", None) else None
    if entry["type"] not in ("user", "assistant") or entry.get("isSidechain"):
        return None
    text = _text(entry.get("message", {}).get("content", ""))
    return {"role": entry["type"], "content": text} if text.strip() else None


def _text(content: str | list[Json]) -> str:
    if isinstance(content, str):
        return content
    return "\n".join(part["text"] for part in content if "text" in part)
