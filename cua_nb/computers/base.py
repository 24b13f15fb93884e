"""The two seams behind `Computer`. Every method here runs on the drivers' loop."""

import asyncio
from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple

from cua_nb.actions import Button, Point
from cua_nb.computers.framebuffer import Framebuffer
from cua_nb.computers.settings import Settings
from cua_nb.errors import ComputerUnavailable, Unsupported
from cua_nb.listeners import Listeners

SILENCE = 6
"""Seconds that a machine may say nothing after a question before it counts as dead."""


class ShellResult(NamedTuple):
    stdout: str
    stderr: str
    returncode: int


class Driver(ABC):
    """A connection to one machine. It keeps a `Framebuffer` current and delivers input.

    Attributes:
        lost: Resolves, with the reason, when the connection ends.
    """

    def __init__(self) -> None:
        self.lost: asyncio.Future[str] = asyncio.get_running_loop().create_future()

    @abstractmethod
    async def move(self, point: Point) -> None: ...

    @abstractmethod
    async def button(self, button: Button, down: bool) -> None: ...

    @abstractmethod
    async def wheel(self, dx: int, dy: int) -> None:
        """Turn the wheel by notches; positive is right and down."""

    @abstractmethod
    async def key(self, key: str, down: bool) -> None:
        """Press or release a key, named as `cua_nb.keys` names it."""

    @abstractmethod
    async def type(self, text: str) -> None:
        """Type exactly this text, or raise before typing any of it."""

    @abstractmethod
    async def sync(self) -> None:
        """Return once the machine has taken all input so far and the picture is current."""

    @abstractmethod
    async def close(self) -> None: ...

    async def click(self, button: Button, count: int) -> None:
        for down in (True, False) * count:
            await self.button(button, down)

    async def tap(self, key: str) -> None:
        """Press and release. A slow connection must do it in one message, or the key repeats."""
        await self.key(key, True)
        await self.key(key, False)

    async def confirm(self) -> None:  # noqa: B027
        """Return once the machine has taken all input, where sending it does not prove that."""

    async def ping(self) -> None:
        """Ask for a sign of life, and `lose` the machine if `SILENCE` brings none."""
        await self.sync()

    def lose(self, reason: str) -> ComputerUnavailable:
        """Declare the connection ended. Returns the error to raise, with the first reason."""
        if not self.lost.done():
            self.lost.set_result(reason)
        return ComputerUnavailable(self.lost.result())

    async def wait_for_launch(self) -> bool:
        """Wait while an app is known to be opening. Returns whether one was."""
        return False

    async def get_clipboard(self) -> str:
        raise self._cannot("read the clipboard")

    async def set_clipboard(self, text: str) -> None:
        raise self._cannot("set the clipboard")

    async def shell(self, command: str, timeout: float) -> ShellResult:
        raise self._cannot("run shell commands")

    async def launch(self, app: str, args: tuple[str, ...]) -> None:
        raise self._cannot("launch programs")

    async def read_bytes(self, path: str) -> bytes:
        raise self._cannot("read files")

    async def write_bytes(self, path: str, content: bytes) -> None:
        raise self._cannot("write files")

    def _cannot(self, what: str) -> Unsupported:
        return Unsupported(
            f"This computer's connection cannot {what}. "
            'Use its mouse and keyboard, or provider_type="desktop".'
        )


class Provider(ABC):
    """Starts and stops one kind of machine.

    Attributes:
        progress: Told, in a few words, how a slow start is going.
        stands_in: It was chosen because the desktop cannot run here.
    """

    accepts: ClassVar[frozenset[str]]
    """The settings that it honours. Giving any other is an error."""

    disposable: ClassVar[bool] = False
    """Whether it can make another machine like this one."""

    remote: ClassVar[bool] = False
    """Whether the machine can outlive a connection, so that `connect` may find it again."""

    starts_on_use: ClassVar[bool] = True
    """Whether first use may `start` it. Otherwise that only tries to `connect`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.progress: Listeners[[str]] = Listeners()
        self.stands_in = False

    @property
    @abstractmethod
    def label(self) -> str:
        """A few words for the viewer."""

    @property
    @abstractmethod
    def description(self) -> str:
        """What a model should know about this machine."""

    @abstractmethod
    async def start(self, screen: Framebuffer) -> Driver:
        """Returns once `screen` shows a machine that is ready for input."""

    async def connect(self, screen: Framebuffer) -> Driver:
        """Reach a `remote` machine that runs already, looking its address up afresh."""
        return await self.start(screen)

    async def stop(self) -> None:  # noqa: B027
        """Undo `start`, however far it got. Doing so twice is harmless."""

    def fresh_settings(self) -> dict[str, Any]:
        """The settings for another machine like this `disposable` one."""
        return self.settings.given()
