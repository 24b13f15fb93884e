"""Send a request again after a failure that may pass."""

import asyncio
import math
import random
import re
import time
from collections.abc import Awaitable, Callable
from email.utils import parsedate_to_datetime
from typing import TypeVar

from cua_nb.models.base import Progress, Report

T = TypeVar("T")

_LONGEST_BACKOFF = 30


async def with_retries(attempt: Callable[[], Awaitable[T]], retries: int, report: Report) -> T:
    """Raises the last error. Cancelling ends a wait at once."""
    for retry in range(1, int(retries) + 1):
        try:
            return await attempt()
        except Exception as error:
            if not may_pass(error):
                raise
            delay = _asked_delay(error)
            if delay is None:
                delay = min(_LONGEST_BACKOFF, 2 ** (retry - 1)) * random.uniform(0.75, 1)
            why = "is rate limited" if status_of(error) == 429 else "did not answer"
        deadline = time.monotonic() + delay
        while (left := deadline - time.monotonic()) > 0:
            countdown = f"Retry {retry} of {retries} in {math.ceil(left)} s"
            report(Progress("notice", f"The model {why}. {countdown}…"))
            await asyncio.sleep(left % 1 or 1)
        report(Progress("notice", f"Retry {retry} of {retries}…"))
    return await attempt()


def status_of(error: Exception) -> int | None:
    status = getattr(getattr(error, "response", None), "status_code", None)
    status = getattr(error, "status_code", status)
    return status if isinstance(status, int) else None


def may_pass(error: Exception) -> bool:
    import httpx  # Slow to import, and loaded by the time a request fails.

    if isinstance(error, httpx.TransportError | ConnectionError | TimeoutError):
        return True
    status = status_of(error) or 0
    return (status in (408, 429) or status >= 500) and "insufficient_quota" not in str(error)


def _asked_delay(error: Exception) -> float | None:
    """Seconds from ``Retry-After``, which litellm keeps in one of three places, or from Gemini."""
    sources = (
        getattr(error, "litellm_response_headers", None),
        getattr(error, "headers", None),
        getattr(getattr(error, "response", None), "headers", None),
    )
    headers = {name.lower(): value for source in sources for name, value in (source or {}).items()}
    in_body = re.search(r"retryDelay\W+([\d.]+)s", str(error))
    asked = str(headers.get("retry-after", in_body[1] if in_body else "")).strip()
    if re.fullmatch(r"\d+(\.\d+)?", asked):
        return float(asked)
    try:
        return max(0, parsedate_to_datetime(asked).timestamp() - time.time())
    except ValueError:
        return None
