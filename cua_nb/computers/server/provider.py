"""The base of every provider whose machine runs a computer-server, and the two plainest."""

import asyncio
import os
import time
from abc import abstractmethod

from cua_nb.computers.addresses import http_url
from cua_nb.computers.base import Driver, Provider
from cua_nb.computers.framebuffer import Framebuffer
from cua_nb.computers.rfb.driver import RfbDriver
from cua_nb.computers.server.channel import Endpoint, KeyRefused
from cua_nb.computers.server.client import Client
from cua_nb.computers.server.driver import ServerDriver
from cua_nb.computers.settings import Settings
from cua_nb.errors import ComputerError, ComputerUnavailable, Unsupported, UsageError
from cua_nb.redaction import protect

CONNECTION_SETTINGS = frozenset(
    {"name", "os_type", "connect_timeout", "command_timeout", "pointer_space"}
)
POLLING_SETTINGS = frozenset({"screenshot_scale", "max_screenshot_bytes"})


class NotRunning(ComputerUnavailable):
    """The machine itself is stopped or missing, so there is no point in waiting for its server."""


class ServerProvider(Provider):
    remote = True

    @property
    def description(self) -> str:
        return f"The computer runs {self.settings.os_type}."

    @abstractmethod
    async def locate(self) -> Endpoint:
        """Where the server is now."""

    async def start(self, screen: Framebuffer) -> Driver:
        return await self.connect(screen)

    async def connect(self, screen: Framebuffer) -> Driver:
        client = Client(await self.locate(), self.settings)
        try:
            await client.greet()
            self.settings = self.settings.model_copy(update={"os_type": client.system})
            return await self._drive(client, screen)
        except BaseException:
            await client.close()
            raise

    async def _drive(self, client: Client, screen: Framebuffer) -> Driver:
        return await ServerDriver(client, screen, await self._view(screen)).open()

    async def _view(self, screen: Framebuffer) -> RfbDriver | None:
        """A VNC connection to the machine that `locate` last found, if it offers one."""
        return None

    async def _connect_when_up(self, screen: Framebuffer) -> Driver:
        """Keep trying while the machine boots."""
        self.progress.notify("Waiting for the machine's computer-server")
        deadline = time.monotonic() + self.settings.start_timeout
        while True:
            try:
                return await self.connect(screen)
            except (NotRunning, KeyRefused, Unsupported):
                raise
            except ComputerError as error:
                if time.monotonic() > deadline:
                    raise ComputerUnavailable(
                        f"The machine was not ready within {self.settings.start_timeout:g} s "
                        f"(start_timeout=). {error} In a guest it needs `--host 0.0.0.0`."
                    ) from None
            await asyncio.sleep(0.3)


class HostServerProvider(ServerProvider):
    """``use_host_computer_server=True``: a server that is running already."""

    accepts = (
        CONNECTION_SETTINGS
        | POLLING_SETTINGS
        | {"use_host_computer_server", "host", "api_port", "url", "api_key", "experiments"}
    )

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        key = settings.api_key.get_secret_value() if settings.api_key else None
        self._endpoint = Endpoint(self._url(), key or self._default_key(), settings.name or "")

    @property
    def label(self) -> str:
        return f"computer-server {self._endpoint.url.partition('//')[2]}"

    async def locate(self) -> Endpoint:
        return self._endpoint

    def _url(self) -> str:
        return self.settings.url or http_url(self.settings.host, self.settings.api_port or 8000)

    def _default_key(self) -> str | None:
        return None


class CloudProvider(HostServerProvider):
    """Provider ``cloud``: a hosted server, over TLS and with a key."""

    def _url(self) -> str:
        if not self.settings.url and "host" not in self.settings.given():
            raise UsageError(
                "Cua Cloud has closed, so a name alone finds no machine. For a hosted "
                'computer-server of your own pass url="https://HOST:8443", name= and api_key=. '
                'For a local machine use Computer(), or provider_type="docker" or "lume".'
            )
        port = self.settings.api_port or 8443
        return self.settings.url or http_url(self.settings.host, port, secure=True)

    def _default_key(self) -> str | None:
        protect(key := os.environ.get("CUA_API_KEY"))
        return key
