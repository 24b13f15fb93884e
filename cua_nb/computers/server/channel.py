"""Commands to a computer-server, one at a time, over WebSocket or else REST."""

import asyncio
import contextlib
import functools
import json
import ssl
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import httpx
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidHandshake, InvalidStatus
from websockets.protocol import State

from cua_nb.computers.addresses import is_loopback
from cua_nb.errors import ComputerError, ComputerUnavailable, UsageError

Reply = dict[str, Any]

_MAX_REPLY = 256 << 20


class OutcomeUnknown(ComputerError):
    """A command was sent and no answer came. It may or may not have been carried out."""


class KeyRefused(ComputerUnavailable):
    """The server wants another key, which no waiting will cure."""


@dataclass(frozen=True)
class Endpoint:
    """`url` has no path of the server's own; `name` is what the key was issued for."""

    url: str
    api_key: str | None = field(default=None, repr=False)
    name: str = ""

    def __post_init__(self) -> None:
        if self.api_key and not self.secure and not self.local:
            raise UsageError(f"The key would cross the network unencrypted. Use https: {self.url}")

    @property
    def secure(self) -> bool:
        return self.url.startswith("https:")

    @property
    def local(self) -> bool:
        return is_loopback(urlsplit(self.url).hostname or "")

    @property
    def proxied(self) -> bool:
        """Whether the user's proxy settings apply. A plain address is a VM on this network."""
        return self.secure and not self.local

    def http_client(self, timeout: float) -> httpx.AsyncClient:
        headers = {"X-API-Key": self.api_key, "X-Container-Name": self.name} if self.api_key else {}
        return httpx.AsyncClient(
            base_url=self.url,
            headers=headers,
            verify=self.tls or False,
            trust_env=self.proxied,
            timeout=httpx.Timeout(None, connect=timeout),
        )

    @functools.cached_property
    def tls(self) -> ssl.SSLContext | None:
        return ssl.create_default_context() if self.secure else None

    @contextlib.contextmanager
    def reaching(self) -> Iterator[None]:
        """Around the making of a connection, while nothing has been sent."""
        try:
            yield
        except (OSError, EOFError, InvalidHandshake, ConnectionClosed, httpx.HTTPError) as error:
            remedy = (
                "Name its issuer's certificate in SSL_CERT_FILE."
                if "CERTIFICATE" in str(error)
                else "Start it with `python -m computer_server`, or correct the address."
            )
            raise ComputerUnavailable(
                f"No computer-server answers at {self.url} ({str(error) or 'no reply'}). {remedy}"
            ) from None


class Channel:
    """Replies carry no id, so a socket is only ever reused after its answer has been read."""

    def __init__(self, endpoint: Endpoint, connect_timeout: float) -> None:
        self._endpoint, self._connect_timeout = endpoint, connect_timeout
        self._socket: ClientConnection | None = None
        self._rest: httpx.AsyncClient | None = None
        self._turn = asyncio.Lock()
        self._exchange: asyncio.Task[Reply] | None = None

    async def send(self, command: str, params: dict[str, Any], timeout: float) -> Reply:
        """Send a command at most once, and return its reply, which may report a failure.

        If the caller is cancelled the command still keeps its turn until it is answered, so
        that a release never overtakes its press.
        """
        await self._turn.acquire()
        self._exchange = exchange = asyncio.create_task(self._send(command, params, timeout))
        exchange.add_done_callback(self._end_turn)
        await asyncio.wait([exchange])
        if exchange.cancelled():
            raise ComputerUnavailable("The connection to the computer-server was closed.")
        return exchange.result()

    async def aclose(self) -> None:
        if self._exchange:
            self._exchange.cancel()
            await asyncio.wait([self._exchange])
        self._discard_socket()
        if self._rest:
            await self._rest.aclose()

    def _end_turn(self, exchange: asyncio.Task[Reply]) -> None:
        self._turn.release()
        if not exchange.cancelled():
            exchange.exception()  # The caller may have gone.

    async def _send(self, command: str, params: dict[str, Any], timeout: float) -> Reply:
        if not self._rest and not (self._socket and self._socket.state is State.OPEN):
            await self._open()
        message = json.dumps({"command": command, "params": params})
        try:
            async with asyncio.timeout(timeout):
                reply = await (self._post(message) if self._rest else self._talk(message))
        except (OSError, ConnectionClosed, httpx.HTTPError) as error:
            self._discard_socket()
            why = f"within {timeout:g} s" if isinstance(error, TimeoutError) else "and hung up"
            raise OutcomeUnknown(
                f"The computer-server did not answer {command} {why}. Whether it took effect is "
                "unknown, and it was not sent again. Look at the screen before repeating it."
            ) from None
        if "must be authentication" in str(reply.get("error")):
            raise self._refused(reply["error"])
        return reply

    async def _open(self) -> None:
        endpoint = self._endpoint
        self._discard_socket()
        with endpoint.reaching():
            async with asyncio.timeout(self._connect_timeout):
                try:
                    self._socket = await connect(
                        f"ws{endpoint.url.removeprefix('http')}/ws",
                        ssl=endpoint.tls,
                        proxy=endpoint.proxied or None,
                        compression=None,
                        max_size=_MAX_REPLY,
                        open_timeout=None,
                        ping_timeout=None,  # Pings keep routers awake; the driver judges silence.
                    )
                except InvalidStatus:  # Something on the way does not pass WebSocket on.
                    self._rest = endpoint.http_client(self._connect_timeout)
                    return
                if endpoint.api_key:
                    await self._authenticate()

    async def _authenticate(self) -> None:
        params = {"api_key": self._endpoint.api_key, "container_name": self._endpoint.name}
        try:
            reply = await self._talk(json.dumps({"command": "authenticate", "params": params}))
            # A server that asks for no key does not know the command.
            if not reply.get("success") and "Unknown command" not in str(reply.get("error")):
                raise self._refused(reply.get("error"))
        except BaseException:
            self._discard_socket()
            raise

    async def _talk(self, message: str) -> Reply:
        assert self._socket
        await self._socket.send(message)
        return self._parse(await self._socket.recv())

    async def _post(self, message: str) -> Reply:
        assert self._rest
        try:
            response = await self._rest.post("/cmd", content=message)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            with self._endpoint.reaching():
                raise
        if response.status_code >= 500:
            response.raise_for_status()
        reply = self._parse(response.content.removeprefix(b"data: "))
        if response.status_code == 401:
            raise self._refused(reply.get("detail"))
        return reply if response.is_success else {"error": reply.get("detail")}

    def _parse(self, text: str | bytes) -> Reply:
        with contextlib.suppress(ValueError):
            if isinstance(reply := json.loads(text), dict):
                return reply
        raise ComputerUnavailable(
            f"What answers at {self._endpoint.url} is not a computer-server. Check the address."
        )

    def _refused(self, why: object) -> KeyRefused:
        return KeyRefused(
            f"The computer-server at {self._endpoint.url} refused access ({why}). "
            "Pass its api_key= and its name=."
        )

    def _discard_socket(self) -> None:
        if self._socket:
            self._socket.transport.abort()
        self._socket = None
