"""Computers that the user already holds from other packages. They stay theirs to start and stop."""

import asyncio
import contextlib
import inspect
import re
from collections.abc import Awaitable, Callable
from typing import Any

from cua_nb.actions import Button, Point
from cua_nb.computers.base import SILENCE, Driver, Provider, ShellResult
from cua_nb.computers.framebuffer import Framebuffer
from cua_nb.computers.poller import Poller
from cua_nb.computers.server import commands
from cua_nb.computers.server.channel import Endpoint
from cua_nb.computers.server.provider import NotRunning, ServerProvider
from cua_nb.computers.settings import Settings
from cua_nb.errors import ComputerError, ComputerUnavailable, Unsupported
from cua_nb.redaction import protect, redact

_SYSTEMS = {"mac": "macos", "windows": "windows"}
_SANDBOX_KEYS = {
    "numlock": "num_lock",
    "scrolllock": "scroll_lock",
    "printscreen": "print_screen",
    "menu": "context_menu",
}


def provider_for(candidate: object) -> Provider | None:
    """Looks without reading any attribute: cua-computer's `interface` raises before `run`."""

    def has(*names: str) -> bool:
        return all(inspect.getattr_static(candidate, name, None) is not None for name in names)

    if isinstance(candidate, type):
        return None
    if has("mouse", "keyboard", "screenshot", "get_dimensions"):
        return SandboxProvider(candidate)
    return CuaComputerProvider(candidate) if has("interface", "run") else None


class CuaComputerProvider(ServerProvider):
    """Its own client hides failed input, so ours connects to the same server instead."""

    accepts = frozenset()

    def __init__(self, theirs: Any) -> None:
        super().__init__(Settings())
        self._theirs = theirs

    @property
    def label(self) -> str:
        return "cua-computer"

    async def locate(self) -> Endpoint:
        try:
            interface = self._theirs.interface
        except RuntimeError:
            raise NotRunning("That Computer is not running. First await its run().") from None
        protect(key := getattr(interface, "api_key", None))
        url = str(interface.rest_uri).removesuffix("/cmd")
        return Endpoint(url, key, getattr(interface, "vm_name", None) or "")


class SandboxProvider(Provider):
    """A ``cua_sandbox.Sandbox``."""

    accepts = frozenset()
    remote = True

    def __init__(self, sandbox: Any) -> None:
        super().__init__(Settings())
        self._sandbox = sandbox
        self._home: asyncio.AbstractEventLoop | None = None
        with contextlib.suppress(RuntimeError):
            self._home = asyncio.get_running_loop()

    @property
    def label(self) -> str:
        return "cua-sandbox"

    @property
    def description(self) -> str:
        return f"The computer runs {self.settings.os_type}."

    async def start(self, screen: Framebuffer) -> Driver:
        driver = SandboxDriver(self._sandbox, screen, self._home)
        try:
            self.settings = Settings.model_validate({"os_type": await driver.open()})
        except BaseException:
            await driver.close()
            raise
        return driver


class SandboxDriver(Driver):
    """Calls run on `home`, the loop that the sandbox's connections belong to, while that runs."""

    def __init__(
        self, sandbox: Any, screen: Framebuffer, home: asyncio.AbstractEventLoop | None
    ) -> None:
        super().__init__()
        self._sandbox, self._screen, self._home = sandbox, screen, home
        self._poller = Poller(screen, lambda: self._call(sandbox.screenshot, format="png"))
        self._system = "linux"
        self._space = self._point = (0, 0)

    async def open(self) -> str:
        """Returns the machine's operating system."""
        await self.ping()
        self._system = _SYSTEMS.get(await self._call(self._sandbox.get_environment), "linux")
        await self.sync()
        return self._system

    async def close(self) -> None:
        await self._poller.close()

    async def sync(self) -> None:
        await self._poller.sync()

    async def ping(self) -> None:
        asking = asyncio.ensure_future(self._call(self._sandbox.get_dimensions))
        try:
            while not (await asyncio.wait([asking], timeout=SILENCE))[0]:
                began = asyncio.get_running_loop().time()
                await self._call(asyncio.sleep, 0)
                # A cell that blocks its loop is not the machine's silence.
                if asyncio.get_running_loop().time() - began < 0.5 and not asking.done():
                    raise ComputerError(f"The sandbox has not answered for {SILENCE} s.")
            self._space = asking.result()
        except ComputerError as error:
            raise self.lose(str(error)) from None
        finally:
            asking.cancel()

    async def move(self, point: Point) -> None:
        self._point = self._screen.scaled(point, self._space)
        await self._call(self._sandbox.mouse.move, *self._point)

    async def button(self, button: Button, down: bool) -> None:
        mouse = self._sandbox.mouse
        await self._call(mouse.mouse_down if down else mouse.mouse_up, *self._point, _known(button))

    async def click(self, button: Button, count: int) -> None:
        if button == "left" and count > 1:
            await self._call(self._sandbox.mouse.double_click, *self._point)
            count -= 2
        for _ in range(count):
            await self._call(self._sandbox.mouse.click, *self._point, _known(button))

    async def wheel(self, dx: int, dy: int) -> None:
        await self._call(self._sandbox.mouse.scroll, *self._point, dx, -dy)

    async def key(self, key: str, down: bool) -> None:
        keyboard = self._sandbox.keyboard
        await self._call(
            keyboard.key_down if down else keyboard.key_up, _SANDBOX_KEYS.get(key, key)
        )

    async def tap(self, key: str) -> None:
        await self._call(self._sandbox.keyboard.keypress, [_SANDBOX_KEYS.get(key, key)])

    async def type(self, text: str) -> None:
        for part in re.findall(r".{1,200}", text, re.DOTALL):  # So that Stop takes effect.
            await self._call(self._sandbox.keyboard.type, part)

    async def get_clipboard(self) -> str:
        return str(await self._call(self._sandbox.clipboard.get))

    async def set_clipboard(self, text: str) -> None:
        await self._call(self._sandbox.clipboard.set, text)

    async def shell(self, command: str, timeout: float) -> ShellResult:
        result = await self._call(self._sandbox.shell.run, command, timeout=max(1, round(timeout)))
        return ShellResult(result.stdout, result.stderr, result.returncode)

    async def launch(self, app: str, args: tuple[str, ...]) -> None:
        await commands.launch(self, self._system, app, args)

    async def read_bytes(self, path: str) -> bytes:
        return bytes(await self._call(self._sandbox.files.read_bytes, path))

    async def write_bytes(self, path: str, content: bytes) -> None:
        await self._call(self._sandbox.files.write_bytes, path, content)

    async def _call(self, method: Callable[..., Awaitable[Any]], *args: Any, **kwargs: Any) -> Any:
        async def call() -> Any:
            return await method(*args, **kwargs)

        if self.lost.done():
            raise ComputerUnavailable(self.lost.result())
        try:
            if self._home and self._home.is_running():
                sent = asyncio.run_coroutine_threadsafe(call(), self._home)
                return await asyncio.wrap_future(sent)
            return await call()
        except Exception as error:  # noqa: BLE001 - Another package's errors, whatever they are.
            raise ComputerError(redact(f"The sandbox raised {error!r}.")) from None


def _known(button: Button) -> Button:
    if button not in ("left", "right", "middle"):
        raise Unsupported(f"A cua-sandbox has no {button} mouse button. Use the keyboard.")
    return button
