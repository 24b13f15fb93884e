"""The two seams behind `Computer`. Every method here runs on the drivers' loop."""

import asyncio
from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

from cua_nb.actions import Button, Point
from cua_nb.computers.framebuffer import Framebuffer
from cua_nb.computers.settings import Settings
from cua_nb.errors import Unsupported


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
    """Starts and stops one kind of machine."""

    accepts: ClassVar[frozenset[str]]
    """The settings that it honours. Giving any other is an error."""

    disposable: ClassVar[bool] = False
    """Whether each start gives a new machine of its own."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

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

    async def stop(self) -> None:  # noqa: B027
        """Undo `start`, however far it got."""
