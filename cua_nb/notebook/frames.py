"""Push a screen to a browser: only what changed, and only as fast as it is taken.

The browser acknowledges each frame, and at most two are outstanding; changes meanwhile are
merged, so a slow link gets fewer frames rather than old ones. A tiny change goes at once as raw
pixels, and others as PNG. A large, busy one goes as JPEG, and again exactly once the screen is
still. Everything here runs on the drivers' loop.
"""

import asyncio
import contextlib
import functools
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from cua_nb.computers.framebuffer import Framebuffer
from cua_nb.screen import Pixels, Rect, encode, encode_png, merge, to_image

_OUTSTANDING = 2
_OPAQUE = np.uint32(0xFF000000)
_STILL = 0.15
_RAW_PIXELS = 6000
_EXACT_BYTES = 40_000
_SURELY_EXACT_PIXELS = 60_000
_INLINE_PIXELS = 1_100_000
_BLIND_BEAT = 0.5
_BLIND_WIDTH = 640
_BLIND_REPEATS = 6

Send = Callable[[dict[str, Any], list[bytes]], None]


class FrameStream:
    """While `blocked()` says that a cell may be holding the browser's messages up, it sends
    two small frames a second without waiting for them."""

    def __init__(self, screen: Framebuffer, send: Send, blocked: Callable[[], bool]) -> None:
        self._screen = screen
        self._send = send
        self._blocked = blocked
        self._dirty: list[Rect] = []
        self._lossy: list[Rect] = []
        self._sent = self._taken = 0
        self._sent_at = self._moved_at = 0.0
        self._encoding = False
        self._wake = asyncio.Event()
        self._pump: asyncio.Task[None] | None = None

    def start(self, blind: bool = False) -> None:
        """Send the whole screen, then its changes. A `blind` stream has no browser's word yet."""
        self._taken = self._sent - (_OUTSTANDING if blind else 0)
        if not self._pump:
            self._pump = asyncio.create_task(self._run())
        self._changed([Rect(0, 0, *self._screen.size)])

    def stop(self) -> None:
        if self._pump:
            self._pump.cancel()
            self._pump = None

    def acknowledge(self, number: int) -> None:
        self._taken = max(self._taken, min(number, self._sent))
        self._wake.set()

    def _changed(self, rects: list[Rect]) -> None:
        self._dirty = merge([*self._dirty, *(rect for rect in rects if rect.area)])
        if self._open and not self._encoding and 0 < _area(self._dirty) <= _RAW_PIXELS:
            crops, self._dirty = self._crops(self._dirty), []
            self._emit(crops, [(pixels | _OPAQUE).tobytes() for _, pixels in crops], raw=True)
        else:
            self._wake.set()

    @property
    def _open(self) -> bool:
        return self._sent - self._taken < _OUTSTANDING

    async def _run(self) -> None:
        forget = self._screen.changes.add(self._changed)
        try:
            while True:
                self._wake.clear()
                wait = await self._step()
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(wait):
                        await self._wake.wait()
        finally:
            forget()

    async def _step(self) -> float | None:
        """Send what is due. Returns when to look again if nothing happens."""
        now = time.monotonic()
        if not self._open:
            # A page that is still loading misses the first frames, and cannot say so.
            unheard = self._taken <= 0 and self._sent < _BLIND_REPEATS
            if not ((self._dirty or unheard) and self._blocked()):
                return None
            if now < self._sent_at + _BLIND_BEAT:
                return self._sent_at + _BLIND_BEAT - now
            self._dirty, self._lossy = [], [Rect(0, 0, *self._screen.size)]
            await self._frame(self._lossy, _small)
        elif self._dirty:
            rects, self._dirty = self._dirty, []
            moving = now < self._moved_at + _STILL
            pictures = await self._frame(rects, functools.partial(_fitting, moving=moving))
            if lossy := [rect for rect, data in pictures if not data.startswith(b"\x89PNG")]:
                self._lossy, self._moved_at = merge(self._lossy + lossy), now
        elif self._lossy:
            if now < self._moved_at + _STILL:
                return self._moved_at + _STILL - now
            rects, self._lossy = self._lossy, []
            await self._frame(rects, encode_png)
        else:
            return None
        return 0

    async def _frame(
        self, rects: list[Rect], encoder: Callable[[Pixels], bytes]
    ) -> list[tuple[Rect, bytes]]:
        crops = self._crops(rects)

        def pictures() -> list[bytes]:
            return [encoder(pixels) for _, pixels in crops]

        self._encoding = True  # A newer change must not overtake this one.
        try:
            small = _area(rects) <= _INLINE_PIXELS
            buffers = pictures() if small else await asyncio.to_thread(pictures)
        finally:
            self._encoding = False
        self._emit(crops, buffers, raw=False)
        return [(rect, data) for (rect, _), data in zip(crops, buffers, strict=True)]

    def _crops(self, rects: list[Rect]) -> list[tuple[Rect, Pixels]]:
        return [(rect, pixels) for rect in rects if (pixels := self._screen.crop(rect)).size]

    def _emit(self, crops: list[tuple[Rect, Pixels]], buffers: list[bytes], raw: bool) -> None:
        self._sent, self._sent_at = self._sent + 1, time.monotonic()
        places = [[rect.left, rect.top, *pixels.shape[::-1]] for rect, pixels in crops]
        frame = {"number": self._sent, "size": self._screen.size, "at": places, "raw": raw}
        self._send({"type": "frame", **frame}, buffers)


def _area(rects: list[Rect]) -> int:
    return sum(rect.area for rect in rects)


def _fitting(pixels: Pixels, moving: bool) -> bytes:
    """Flat colour is smaller as PNG, so try that first unless JPEG has just been needed."""
    if pixels.size <= _SURELY_EXACT_PIXELS:
        return encode_png(pixels)
    if not moving and len(png := encode_png(pixels)) <= _EXACT_BYTES:
        return png
    return _jpeg(pixels)


def _jpeg(pixels: Pixels) -> bytes:
    return encode(to_image(pixels), "JPEG", quality=70)


def _small(pixels: Pixels) -> bytes:
    return encode(to_image(pixels).reduce(-(-pixels.shape[1] // _BLIND_WIDTH)), "JPEG", quality=60)
