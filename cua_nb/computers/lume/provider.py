"""Provider ``lume``. It stops only a VM that it started, and deletes only one that it made."""

import contextlib
import logging
import secrets
from typing import Any
from urllib.parse import unquote, urlsplit

from cua_nb.computers.addresses import http_url
from cua_nb.computers.base import Driver
from cua_nb.computers.framebuffer import Framebuffer
from cua_nb.computers.lume.client import DEFAULT_IMAGE, Lume, NoSuchVm, Vm, vm_name
from cua_nb.computers.rfb import driver as rfb
from cua_nb.computers.server.channel import Endpoint
from cua_nb.computers.server.provider import CONNECTION_SETTINGS, NotRunning, ServerProvider
from cua_nb.computers.settings import Settings
from cua_nb.errors import ComputerError, ComputerUnavailable, UsageError
from cua_nb.redaction import protect

logger = logging.getLogger(__name__)


class LumeProvider(ServerProvider):
    accepts = (
        CONNECTION_SETTINGS
        | {"host", "port", "api_port", "image", "display", "memory", "cpu", "start_timeout"}
        | {"storage", "ephemeral", "shared_directories", "experiments", "max_screenshot_bytes"}
    )
    disposable = True
    starts_on_use = False

    def __init__(self, settings: Settings) -> None:
        os_type = settings.given().get("os_type", "macos")
        if os_type == "windows":
            raise UsageError('Lume runs macOS and Linux. For Windows use "winsandbox".')
        if os_type == "linux" and not (settings.image or settings.name):
            raise UsageError("For Linux on Lume, pass the VM's name= or an image= to pull.")
        super().__init__(settings.model_copy(update={"os_type": os_type}))
        self._lume = Lume(settings.host, settings.port or 7777, settings.storage)
        self._source = self._name = vm_name(settings.name or settings.image or DEFAULT_IMAGE)
        self._cleanup = contextlib.AsyncExitStack()
        self._vm: Vm | None = None

    @property
    def label(self) -> str:
        return f"Lume VM {self._name}"

    def fresh_settings(self) -> dict[str, Any]:
        return super().fresh_settings() | {"ephemeral": True}

    async def start(self, screen: Framebuffer) -> Driver:
        settings = self.settings
        shared = settings.shared_folders().values()
        settings.make_storage()
        vm = await self._obtain()
        if vm.status == "running":
            self._check_as_asked(vm)
        elif vm.status == "stopped":
            display = (
                "x".join(map(str, settings.display)) if "display" in settings.given() else None
            )
            if settings.cpu or settings.memory or display:
                await self._lume.set(self._name, settings.cpu, settings.memory, display)
            self.progress.notify(f"Starting {self._name}")
            self._cleanup.push_async_callback(self._shut_down, self._name)
        else:
            raise NotRunning(f"The VM {vm.name} is still {vm.status}. Try again when that is done.")
        await self._lume.run(self._name, shared, settings.start_timeout)
        return await self._connect_when_up(screen)

    async def stop(self) -> None:
        self._name = self._source
        await self._cleanup.aclose()

    async def locate(self) -> Endpoint:
        if self.settings.ephemeral and self._name == self._source:
            raise NotRunning("An ephemeral VM exists only after `await computer.run()`.")
        try:
            self._vm = vm = await self._lume.info(self._name)
        except NoSuchVm as error:
            raise NotRunning(str(error)) from None
        if vm.status != "running":
            raise NotRunning(
                f"The VM {vm.name} is {vm.status}. Start it with `await computer.run()` or "
                f"`lume run {vm.name} --no-display`."
            )
        if not vm.address:
            raise ComputerUnavailable(f"The VM {vm.name} has no address yet. Try again shortly.")
        return Endpoint(http_url(vm.address, self.settings.api_port or 8000))

    async def _view(self, screen: Framebuffer) -> rfb.RfbDriver | None:
        if self._vm and self._vm.vnc_url:
            url = urlsplit(self._vm.vnc_url.get_secret_value())
            protect(password := unquote(url.password or ""))
            try:  # The URL names Lume's own loopback, which may not be ours.
                return await rfb.connect(self.settings.host, url.port or 5900, password, screen)
            except ComputerUnavailable as error:
                logger.warning("Lume's VNC is out of reach, so the screen is polled. %s", error)
        return None

    async def _obtain(self) -> Vm:
        """The VM to use: the named one, pulled if need be, or a clone of it to throw away."""
        settings = self.settings
        try:
            vm = await self._lume.info(self._name)
        except NoSuchVm as error:
            if settings.name and not settings.image:
                raise NotRunning(f"{error} With image=, it is pulled for you.") from None
            image = settings.image or DEFAULT_IMAGE
            self.progress.notify(f"Pulling {image}")
            vm = await self._lume.pull(
                image,
                self._source,
                lambda done: self.progress.notify(f"Pulling {image}: {done:.0f}%"),
            )
        if not settings.ephemeral or vm.name != self._source:
            return vm
        if vm.status != "stopped":
            raise NotRunning(
                f"Lume clones only a stopped VM, and {vm.name} is {vm.status}. Stop it first. "
                "With ephemeral=True from the start, it is only ever cloned and never run."
            )
        self._name = f"{self._source}-{secrets.token_hex(3)}"
        self._cleanup.push_async_callback(self._delete, self._name)
        await self._lume.clone(self._source, self._name)
        return await self._lume.info(self._name)

    def _check_as_asked(self, vm: Vm) -> None:
        """A VM that runs already cannot be changed."""
        settings = self.settings
        differs = {
            "cpu": settings.cpu != vm.cpu,
            "memory": settings.memory != f"{(vm.memory or 0) >> 20}MB",
            "display": "x".join(map(str, settings.display)) != vm.display,
            "shared_directories": not set(map(str, settings.shared_directories)) <= vm.shared,
        }
        if names := [name for name in settings.given() if differs.get(name)]:
            raise UsageError(
                f"The VM {vm.name} is running already, so its {' and '.join(names)} cannot be "
                f"changed. Leave that out, or first run `lume stop {vm.name}`."
            )

    async def _shut_down(self, name: str) -> None:
        try:
            await self._lume.stop(name)
        except ComputerError as error:
            if not isinstance(error, NoSuchVm) and "not running" not in str(error):
                raise

    async def _delete(self, name: str) -> None:
        with contextlib.suppress(NoSuchVm):
            await self._lume.delete(name)
