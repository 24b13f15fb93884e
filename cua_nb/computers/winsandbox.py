"""Provider ``winsandbox``: Windows Sandbox, through its ``wsb`` command."""

import contextlib
import re
import uuid
from xml.etree.ElementTree import Element, SubElement, tostring

from cua_nb.computers.addresses import http_url
from cua_nb.computers.base import Driver
from cua_nb.computers.framebuffer import Framebuffer
from cua_nb.computers.programs import Tool
from cua_nb.computers.server.channel import Endpoint
from cua_nb.computers.server.commands import powershell
from cua_nb.computers.server.provider import (
    CONNECTION_SETTINGS,
    POLLING_SETTINGS,
    NotRunning,
    ServerProvider,
)
from cua_nb.computers.settings import Settings
from cua_nb.errors import ComputerUnavailable, UsageError

_WSB = Tool("wsb", "It comes with the Windows Sandbox feature of Windows 11 24H2 and later.")

# Each sandbox starts empty. The server asks for no key, so only the host is let in.
_SET_UP = """
$hostAddress = (Get-NetRoute -DestinationPrefix 0.0.0.0/0).NextHop
New-NetFirewallRule -DisplayName cua -Protocol TCP -LocalPort {port} -RemoteAddress $hostAddress
Invoke-RestMethod https://astral.sh/uv/install.ps1 | Invoke-Expression
$env:CUA_TELEMETRY_ENABLED = 'false'
& "$HOME\\.local\\bin\\uv.exe" run --no-project --python 3.12 --with cua-computer-server==0.3.46 `
    --with 'fastapi<0.137' python -m computer_server --host 0.0.0.0 --port {port}
"""


class WindowsSandboxProvider(ServerProvider):
    accepts = (
        CONNECTION_SETTINGS
        | POLLING_SETTINGS
        | {"memory", "shared_directories", "ephemeral", "api_port", "start_timeout"}
    )

    def __init__(self, settings: Settings) -> None:
        if (os_type := settings.given().get("os_type", "windows")) != "windows":
            raise UsageError(f"Windows Sandbox runs Windows, not os_type={os_type!r}.")
        super().__init__(settings.model_copy(update={"os_type": "windows"}))
        self._port = settings.api_port or 8000
        self._id: str | None = None

    @property
    def label(self) -> str:
        return "Windows Sandbox"

    async def start(self, screen: Framebuffer) -> Driver:
        await self.stop()
        configuration, self._id = self._configuration(), str(uuid.uuid4())
        self.progress.notify("Starting Windows Sandbox")
        await _WSB.run("start", "--id", self._id, "--config", configuration, timeout=180)
        # Nobody logs on, and so there is no desktop, until a window is connected.
        await _WSB.launch("connect", "--id", self._id)
        return await self._connect_when_up(screen)

    async def stop(self) -> None:
        ending, self._id = self._id, None
        if ending:
            with contextlib.suppress(ComputerUnavailable):  # Closing its window ends it too.
                await _WSB.run("stop", "--id", ending)

    async def locate(self) -> Endpoint:
        if not self._id or self._id not in (await _WSB.run("list")).lower():
            raise NotRunning("The Windows Sandbox has ended, and all that was in it.")
        if not (found := re.search(r"\d+(\.\d+){3}", await _WSB.run("ip", "--id", self._id))):
            raise ComputerUnavailable("The Windows Sandbox has no address yet.")
        return Endpoint(http_url(found[0], self._port))

    def _configuration(self) -> str:
        root = Element("Configuration")
        for redirection in ("ClipboardRedirection", "AudioInput", "VideoInput"):
            SubElement(root, redirection).text = "Disable"
        if memory := self.settings.memory:
            SubElement(root, "MemoryInMB").text = memory.removesuffix("MB")
        folders = SubElement(root, "MappedFolders")
        for name, folder in self.settings.shared_folders().items():
            mapped = SubElement(folders, "MappedFolder")
            SubElement(mapped, "HostFolder").text = str(folder)
            SubElement(mapped, "SandboxFolder").text = f"C:\\shared\\{name}"
        command = powershell(_SET_UP.format(port=self._port))
        SubElement(SubElement(root, "LogonCommand"), "Command").text = command
        return tostring(root, encoding="unicode")
