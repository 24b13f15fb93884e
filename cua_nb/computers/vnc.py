"""Provider ``vnc``: a machine that somebody else runs."""

import asyncio

from cua_nb.computers.base import Driver, Provider
from cua_nb.computers.framebuffer import Framebuffer
from cua_nb.computers.rfb.driver import SILENCE, RfbDriver
from cua_nb.computers.rfb.wire import Wire
from cua_nb.errors import ComputerUnavailable


class VncProvider(Provider):
    accepts = frozenset({"name", "os_type", "host", "port", "password"})

    @property
    def _port(self) -> int:
        return self.settings.port or 5900

    @property
    def label(self) -> str:
        return f"VNC {self.settings.host}:{self._port}"

    @property
    def description(self) -> str:
        return f"The computer runs {self.settings.os_type}."

    async def start(self, screen: Framebuffer) -> Driver:
        password = self.settings.password
        try:
            async with asyncio.timeout(SILENCE) as deadline:
                wire = Wire(*await asyncio.open_connection(self.settings.host, self._port))
                driver = RfbDriver(wire, screen)
                try:
                    await driver.log_in(password.get_secret_value() if password else None)
                    deadline.reschedule(None)  # The first picture may be slow, but not silent.
                    await driver.show()
                except BaseException:
                    await driver.close()
                    raise
        except (OSError, EOFError) as error:
            raise ComputerUnavailable(
                f"No VNC server answers at {self.settings.host}:{self._port} "
                f"({str(error) or 'no reply'}). Start it, or correct host= and port=."
            ) from None
        return driver
