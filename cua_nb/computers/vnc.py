"""Provider ``vnc``: a machine that somebody else runs."""

from cua_nb.computers.base import Driver, Provider
from cua_nb.computers.framebuffer import Framebuffer
from cua_nb.computers.rfb.driver import connect


class VncProvider(Provider):
    accepts = frozenset({"name", "os_type", "host", "port", "password"})
    remote = True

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
        password = self.settings.password.get_secret_value() if self.settings.password else None
        return await connect(self.settings.host, self._port, password, screen)
