"""Keep a `Framebuffer` current for a machine that only gives screenshots."""

import asyncio
import io
import time
from collections.abc import Awaitable, Callable

from PIL import Image

from cua_nb.computers.framebuffer import Framebuffer
from cua_nb.errors import ComputerError
from cua_nb.screen import Pixels, to_pixels

_BRISK, _SLOW = 0.03, 0.3
_BRISK_SECONDS = 1.5
_LONGEST_SIDE = 8192


def decode(picture: bytes, scale: float = 1) -> tuple[Pixels, tuple[int, int]]:
    """A machine's PNG or JPEG as scaled pixels, with its own size. It blocks."""
    try:
        image = Image.open(io.BytesIO(picture), formats=["PNG", "JPEG"])
        if max(image.size) > _LONGEST_SIDE:
            raise ValueError(f"it is {image.width}×{image.height}")
        size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
        return to_pixels(image.resize(size, Image.Resampling.LANCZOS)), image.size
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise ComputerError(f"The computer's screenshot cannot be read: {error}.") from None


class Poller:
    """Polls only while somebody watches: briskly after input or a change, else slowly.

    Attributes:
        full_size: The size of the machine's own screenshots, before `scale`.
    """

    def __init__(
        self, screen: Framebuffer, capture: Callable[[], Awaitable[bytes]], scale: float = 1
    ) -> None:
        self.full_size = (0, 0)
        self._screen, self._capture, self._scale = screen, capture, scale
        self._shown = b""
        self._asked = 0.0
        self._turn = asyncio.Lock()
        self._following = asyncio.create_task(self._follow())

    async def sync(self) -> None:
        """Return once the picture is no older than this call. Callers share a screenshot."""
        called = time.perf_counter()
        async with self._turn:
            if self._asked > called:
                return
            asked = time.perf_counter()
            if (picture := await self._capture()) != self._shown:
                pixels, self.full_size = await asyncio.to_thread(decode, picture, self._scale)
                self._screen.show(pixels)
                self._shown = picture
            self._asked = asked

    async def close(self) -> None:
        self._following.cancel()
        await asyncio.wait([self._following])

    async def _follow(self) -> None:
        activity = self._screen.activity
        while True:
            await asyncio.sleep(_BRISK if self._screen.changes else _SLOW)
            calm = time.monotonic() - max(activity.last_input, activity.last_change)
            due = calm < _BRISK_SECONDS or time.perf_counter() - self._asked > _SLOW
            if self._screen.changes and due:
                try:
                    await self.sync()
                except ComputerError:  # Whoever next calls `sync` hears of it.
                    await asyncio.sleep(_SLOW)
