"""Take values from JSON that may hold anything. One of the wrong type counts as absent."""

import contextlib
import json
import math
from datetime import UTC, datetime

from pydantic_core import from_json

from cua_nb.trajectory.readers.recording import Json
from cua_nb.usage import Usage


def as_object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def as_objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def as_text(*values: object) -> str:
    """The first that is text, and not empty."""
    for value in values:
        if value and isinstance(value, str):
            return value
    return ""


def as_prose(value: object) -> str:
    """Text as it is, and anything else as JSON."""
    return as_text(value) or (json.dumps(value, ensure_ascii=False) if value else "")


def as_number(*values: object) -> float | None:
    """The first that is a finite number, or spells one."""
    for value in values:
        if isinstance(value, int | float | str):
            try:
                number = float(value)
            except (ValueError, OverflowError):
                continue
            if math.isfinite(number):
                return number
    return None


def as_arguments(value: object) -> Json:
    """A call's arguments, which some formats give as JSON in a string."""
    if isinstance(value, str) and value:
        try:
            return as_object(from_json(value))
        except ValueError:
            return {"arguments": value}
    return as_object(value)


def as_time(value: object) -> datetime | None:
    """From Unix seconds or ISO 8601. A time with no zone is taken as UTC."""
    with contextlib.suppress(ValueError, OverflowError, OSError):
        if (seconds := as_number(value)) is not None:
            return datetime.fromtimestamp(seconds, UTC)
        moment = datetime.fromisoformat(as_text(value))
        return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


def as_usage(value: object) -> Usage:
    """From OpenAI's, Anthropic's or ATIF's figures for a reply or a whole run."""
    given = {name.removeprefix("total_"): item for name, item in as_object(value).items()}
    given |= as_object(given.get("input_tokens_details"))

    def count(*names: str) -> int:
        return int(as_number(*map(given.get, names)) or 0)

    read, written = count("cache_read_input_tokens"), count("cache_creation_input_tokens")
    return Usage(
        count("input_tokens", "prompt_tokens") + read + written,
        count("output_tokens", "completion_tokens"),
        count("cached_tokens") + read,
        as_number(given.get("response_cost"), given.get("cost_usd")),
    )


def paragraphs(*texts: object) -> str:
    """Those that are text, each once."""
    found = [text.strip() for text in texts if isinstance(text, str)]
    return "\n\n".join(filter(None, dict.fromkeys(found)))
