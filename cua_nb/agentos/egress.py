"""The one way out: every request of a governed agent is signed here, and none is redirected."""

import asyncio
import threading
from collections.abc import Mapping
from datetime import UTC, datetime
from types import ModuleType
from typing import Any

import httpx

from cua_nb.actions import shorten
from cua_nb.agentos.settings import HEADER_VALUE, VARIABLES, Settings
from cua_nb.errors import CuaError
from cua_nb.redaction import protect, redact

_NEVER = datetime.min.replace(tzinfo=UTC)

# What each configured key has been rotated to. It outlives an agent, since the next cell makes
# a new one, and by then the configured key may have expired.
_rotated: dict[str, tuple[str, datetime]] = {}
_rotating = threading.Lock()


class EgressError(CuaError):
    """A request got no usable reply. `status` is `None` if it got none at all."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(redact(message))
        self.status = status


class Egress:
    """The connections of one agent."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.client: httpx.AsyncClient = self.new_client(httpx)

    @property
    def key(self) -> str:
        configured = self.settings.key
        return _rotated.get(configured, (configured, _NEVER))[0]

    def new_client(self, library: ModuleType, **options: Any) -> Any:
        """An async client of httpx, or of a fork. Having its own transport, it ignores
        ``HTTP_PROXY`` and the like, yet still trusts ``SSL_CERT_FILE``."""

        async def sign(request: httpx.Request) -> None:
            request.headers["x-api-key"] = self.key

        async def watch(response: httpx.Response) -> None:
            self.rotate(response.request.headers["x-api-key"], response.headers)

        hooks = {"request": [sign], "response": [watch]}
        return library.AsyncClient(
            transport=library.AsyncHTTPTransport(), event_hooks=hooks, **options
        )

    def rotate(self, used: str, headers: Mapping[str, str]) -> None:
        """Adopt the key that a reply offers, unless a newer one is known."""
        offered = headers.get("x-cas-token", "")
        protect(offered)
        try:
            expires = datetime.fromisoformat(headers.get("x-cas-token-expires-at", ""))
        except ValueError:
            return
        expires = expires if expires.tzinfo else expires.replace(tzinfo=UTC)
        if offered.startswith("sbt_") and HEADER_VALUE.fullmatch(offered):
            with _rotating:
                configured = self.settings.key
                newest, until = _rotated.get(configured, (configured, _NEVER))
                if used == newest and expires > until:
                    _rotated[configured] = offered, expires

    async def json(self, method: str, url: str, seconds: float, **options: Any) -> Any:
        """The JSON of a successful reply that arrives whole in time; else `EgressError`."""
        try:
            async with asyncio.timeout(seconds):
                response = await self.client.request(
                    method, url, headers={"accept": "application/json"}, timeout=None, **options
                )
        except TimeoutError:
            raise EgressError(f"{url} did not answer within {seconds:g} s.") from None
        except httpx.HTTPError as error:
            raise unreachable(url, error) from None
        if not response.is_success:
            raise status_error(response)
        try:
            return response.json() if response.content else None
        except (ValueError, RecursionError):
            raise EgressError(f"{url} did not answer with JSON.", response.status_code) from None

    async def aclose(self) -> None:
        await self.client.aclose()


def unreachable(url: str, error: Exception) -> EgressError:
    return EgressError(f"{url} cannot be reached ({str(error) or type(error).__name__}).")


def status_error(response: httpx.Response) -> EgressError:
    try:
        error = response.json()["error"]
        said = ": ".join(str(error[field]) for field in ("code", "message") if error.get(field))
    except (ValueError, LookupError, TypeError, AttributeError):
        said = ""
    code = f" ({shorten(redact(said), 600)})" if said else ""
    remedy = ""
    if response.status_code == 401:
        remedy = f" Check the key in api_key= or {VARIABLES['api_key']}."
    elif response.is_redirect:
        remedy = " Redirects are not followed: configure the final URL."
    url = response.url.copy_with(query=None)
    return EgressError(
        f"{url} answered {response.status_code}{code}.{remedy}", response.status_code
    )
