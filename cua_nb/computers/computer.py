"""`Computer`: the same mouse, keyboard and screen API for every kind of machine."""

import atexit
import concurrent.futures
import inspect
import logging
import os
import sys
import weakref
from collections.abc import Awaitable, Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, Self, TypeVar

from cua_nb import conveniences
from cua_nb.actions import Action, Button, Point, parse_action
from cua_nb.computers import background
from cua_nb.computers.base import Driver, Provider, ShellResult
from cua_nb.computers.connection import Connection, State
from cua_nb.computers.providers import make_provider
from cua_nb.errors import InvalidAction, Unsupported, UsageError
from cua_nb.screen import Screenshot

T = TypeVar("T")
Keys = str | Iterable[str]
GuestPath = str | os.PathLike[str]

logger = logging.getLogger(__name__)

_connections: weakref.WeakSet[Connection] = weakref.WeakSet()
_adapters: "weakref.WeakValueDictionary[int, Computer]" = weakref.WeakValueDictionary()


class Computer:
    """A machine to see and control. By default, a new sandboxed Linux desktop.

    It starts on first use, and its methods work from any event loop or thread. Coordinates
    are pixels of the screenshot, from the top left. Displaying it shows it live.

    Args:
        provider_type: ``"desktop"``, ``"browser"``, ``"vnc"``, ``"docker"``, ``"lume"``,
            ``"winsandbox"`` or ``"cloud"``. By default the desktop, or the browser where that
            cannot run.
        verbosity: The `logging` level of this package's computer logger.
        telemetry_enabled: Has no effect here: cua_nb reports to no one.
        noVNC_port: Not used; the viewer needs no port.
        **settings: For ``desktop``: ``display``, ``network``, ``storage``,
            ``shared_directories``. For ``vnc``: ``host``, ``port``, ``password``, ``os_type``.
            For a running computer-server: ``use_host_computer_server=True``, ``host``,
            ``api_port``. docs/computers.md has them all.
            One that the provider cannot honour is an error.
    """

    def __init__(
        self,
        provider_type: str | None = None,
        *,
        verbosity: int | None = None,
        telemetry_enabled: bool = True,
        noVNC_port: int | None = None,
        **settings: Any,
    ) -> None:
        if verbosity is not None:
            logger.setLevel(verbosity)
        if noVNC_port is not None:
            logger.warning("noVNC_port is not used: display the computer in a notebook to see it.")
        self._wire_up(*make_provider(provider_type, settings))

    @classmethod
    def _around(cls, provider_type: str, provider: Provider) -> Self:
        computer = cls.__new__(cls)
        computer._wire_up(provider_type, provider)
        return computer

    def _wire_up(self, provider_type: str, provider: Provider) -> None:
        self.provider_type = provider_type
        self.connection = Connection(provider)
        provider.progress.add(lambda news: logger.info("%s", news))
        weakref.finalize(self, _stop_unreferenced, self.connection).atexit = False
        _connections.add(self.connection)

    @property
    def state(self) -> State:
        """``new``, ``starting``, ``running``, ``stopped`` or ``lost``."""
        return self.connection.state

    @property
    def size(self) -> tuple[int, int]:
        """The screen's width and height, once it has started."""
        return self.connection.screen.size

    @property
    def label(self) -> str:
        return self.connection.provider.settings.name or self.connection.provider.label

    async def run(self) -> Self:
        """Start it, unless it runs already."""
        await background.call(self.connection.start())
        logger.info("%r", self)
        return self

    async def stop(self) -> None:
        """End a machine that this started, or leave one that was running already."""
        await background.call(self.connection.stop())
        logger.info("%r", self)

    async def __aenter__(self) -> Self:
        return await self.run()

    async def __aexit__(self, *exception: object) -> None:
        await self.stop()

    def fresh(self) -> "Computer":
        """Another computer with the same settings, not yet started."""
        provider = self.connection.provider
        if not provider.disposable:
            raise Unsupported(f"{self.label} is somebody's machine; there is no fresh copy of it.")
        fresh = Computer(self.provider_type, **provider.fresh_settings())
        fresh.connection.provider.stands_in = provider.stands_in
        return fresh

    def create_desktop_from_apps(self, apps: Sequence[str]) -> "Computer":
        """This Mac with only these apps on its screen. It needs ``experiments=["app-use"]``."""
        from cua_nb.computers.server.apps import AppsProvider

        return self._around(self.provider_type, AppsProvider(self.connection.provider, apps))

    async def screenshot(self) -> Screenshot:
        """The screen now, without the pointer."""
        await self._with_driver(lambda driver: driver.sync())
        return self.connection.screen.snapshot()

    async def perform(self, action: Action) -> None:
        """Send one mouse or keyboard action. Returns once the machine has taken it."""
        if not action.is_input:
            raise InvalidAction(f"“{action}” is not mouse or keyboard input.")
        logger.debug("Sending a %s action", action.type)
        await background.call(self.connection.perform(action))

    async def click(
        self, x: int, y: int, button: Button = "left", count: int = 1, keys: Keys | None = None
    ) -> None:
        """Click `count` times, holding `keys`."""
        await self._do("click", x=x, y=y, button=button, count=count, keys=keys)

    async def move(self, x: int, y: int, keys: Keys | None = None) -> None:
        await self._do("move", x=x, y=y, keys=keys)

    async def drag(
        self, path: Sequence[Point], button: Button = "left", keys: Keys | None = None
    ) -> None:
        """Press at the first point, pass through the others, and release at the last."""
        await self._do("drag", path=path, button=button, keys=keys)

    async def scroll(
        self, x: int, y: int, dx: int = 0, dy: int = 0, keys: Keys | None = None
    ) -> None:
        """Turn the wheel over a point, in notches. Positive is right and down."""
        await self._do("scroll", x=x, y=y, dx=dx, dy=dy, keys=keys)

    async def mouse_down(self, x: int, y: int, button: Button = "left") -> None:
        await self._do("mouse_down", x=x, y=y, button=button)

    async def mouse_up(self, x: int, y: int, button: Button = "left") -> None:
        await self._do("mouse_up", x=x, y=y, button=button)

    async def type(self, text: str) -> None:
        """Type exactly this text. A newline presses Enter."""
        await self._do("type", text=text)

    async def key(self, keys: Keys, repeat: int = 1, hold: float = 0) -> None:
        """Press a key or a chord such as ``"ctrl+s"``, in any vendor's spelling."""
        await self._do("keypress", keys=keys, repeat=repeat, hold=hold)

    async def key_down(self, keys: Keys) -> None:
        await self._do("key_down", keys=keys)

    async def key_up(self, keys: Keys) -> None:
        await self._do("key_up", keys=keys)

    async def wait_for_launch(self) -> bool:
        """Wait while a clicked launcher is opening its app. Returns whether one was."""
        return await self._with_driver(lambda driver: driver.wait_for_launch())

    async def get_clipboard(self) -> str:
        return await self._with_driver(lambda driver: driver.get_clipboard())

    async def set_clipboard(self, text: str) -> None:
        await self._with_driver(lambda driver: driver.set_clipboard(text))

    async def shell(self, command: str, timeout: float = 60) -> ShellResult:
        """Run a shell command, on the desktop in bash. After `timeout` seconds it is ended."""
        if "\0" in command or not timeout > 0:
            raise UsageError("A command can hold no NUL character, and needs a timeout above 0.")
        return await self._with_driver(lambda driver: driver.shell(command, timeout))

    async def launch(self, app: str, *args: GuestPath) -> None:
        """Start a program, or open a launcher by its label, and wait for its window."""
        await self._with_driver(lambda driver: driver.launch(app, tuple(map(str, args))))

    async def read_bytes(self, path: GuestPath) -> bytes:
        """Read one of the computer's files. Relative paths start in its home folder."""
        return await self._with_driver(lambda driver: driver.read_bytes(os.fspath(path)))

    async def write_bytes(self, path: GuestPath, content: bytes) -> None:
        """Write one of the computer's files, making its folders."""
        await self._with_driver(lambda driver: driver.write_bytes(os.fspath(path), content))

    async def read_text(self, path: GuestPath, encoding: str = "utf-8-sig") -> str:
        try:
            return (await self.read_bytes(path)).decode(encoding)
        except UnicodeDecodeError:
            raise UsageError(
                f"{path} is not {encoding} text. Pass its encoding=, or use read_bytes."
            ) from None

    async def write_text(self, path: GuestPath, text: str) -> None:
        await self.write_bytes(path, text.encode())

    async def upload(self, local: GuestPath, path: GuestPath | None = None) -> None:
        """Copy one of your files in, by default to the home folder."""
        source = Path(local).expanduser()
        if not source.is_file():
            raise UsageError(f"There is no file {source} to upload.")
        await self.write_bytes(path or source.name, source.read_bytes())

    async def download(self, path: GuestPath, local: GuestPath | None = None) -> Path:
        """Copy a file out, by default to the working directory. Returns where it is."""
        target = Path(local or ".").expanduser()
        target = target / Path(path).name if target.is_dir() else target
        target.write_bytes(await self.read_bytes(path))
        return target

    async def _do(self, kind: str, /, **fields: object) -> None:
        given = {name: value for name, value in fields.items() if value is not None}
        await self.perform(parse_action({"type": kind, **given}))

    async def _with_driver(self, use: Callable[[Driver], Awaitable[T]]) -> T:
        return await background.call(self.connection.use(use))

    def _ipython_display_(self) -> None:
        conveniences.show_computer(self)

    def __repr__(self) -> str:
        return f"<Computer {self.label}, {self.state}>"


def as_computer(candidate: object) -> Computer | None:
    """The `Computer` that stands for this object, or `None` if it is no kind of computer.

    A ``cua_sandbox.Sandbox`` or a cua-computer ``Computer`` gets an adapter, the same one for as
    long as anybody holds it. Call this in the event loop that the sandbox was made in.
    """
    if isinstance(candidate, Computer):
        return candidate
    if inspect.isroutine(candidate):
        return None
    from cua_nb.computers.foreign import provider_for

    adapter = _adapters.get(id(candidate))  # An adapter holds its object, so the id is not reused.
    if adapter is None and (provider := provider_for(candidate)):
        adapter = _adapters[id(candidate)] = Computer._around("foreign", provider)
    return adapter


def _stop_unreferenced(connection: Connection) -> None:
    """Nobody can stop a computer that nobody holds, so do it for them."""
    if connection.state in ("running", "lost") and not sys.is_finalizing():
        background.submit(connection.stop())


@atexit.register
def _stop_all() -> None:
    """A desktop dies with this process, but a container or a VM would run on."""
    running = [each for each in _connections if each.state in ("starting", "running", "lost")]
    concurrent.futures.wait([background.submit(each.stop()) for each in running], timeout=30)
