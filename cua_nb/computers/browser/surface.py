"""One page and its pixels."""

import asyncio
import base64
import contextlib
from collections.abc import Awaitable, Callable, Iterator
from typing import Any, Self, TypeVar

from playwright.async_api import CDPSession, Dialog, Error, Page

from cua_nb.computers.poller import decode
from cua_nb.errors import ComputerError
from cua_nb.screen import Pixels

T = TypeVar("T")

_PATIENCE = 15
_SPARING_SECONDS = 0.4


class Surface:
    """Chromium pushes a frame whenever the page paints.

    Attributes:
        pixels: The latest frame.
        dialog: The alert, question or prompt that is holding the page up.
        stale: Something has happened that `pixels` may not show yet.
    """

    _session: CDPSession

    def __init__(self, page: Page, changed: Callable[[], None]) -> None:
        self.page = page
        self.pixels: Pixels | None = None
        self.dialog: Dialog | None = None
        self.stale = True
        self._changed = changed
        self._held_up = asyncio.Event()
        self._shown = ""
        self._waiting: str | None = None
        self._decoding = asyncio.Lock()
        self._sparing = False

    async def attach(self) -> Self:
        self._session = await self.page.context.new_cdp_session(self.page)
        self._session.on("Page.screencastFrame", self._take_frame)
        await self.do(self._session.send("Page.startScreencast", {"format": "png"}))
        return self

    async def do(self, call: Awaitable[T], patience: float = _PATIENCE) -> T | None:
        """Await a call into the page. One that opens a dialog or closes the page is done."""
        work, held_up = asyncio.ensure_future(call), asyncio.ensure_future(self._held_up.wait())
        work.add_done_callback(lambda _: work.cancelled() or work.exception())
        try:
            await asyncio.wait([work, held_up], timeout=patience, return_when="FIRST_COMPLETED")
        finally:
            held_up.cancel()
        if self._held_up.is_set() or self.page.is_closed():
            return None
        if not work.done():
            raise ComputerError("The page is not responding. Wait, or close it with ctrl+w.")
        try:
            return work.result()
        except Error as error:
            raise ComputerError(f"The browser says: {error.message.splitlines()[0]}") from None

    async def sync(self) -> None:
        """A page that is loading or busy cannot be captured, and keeps its last frame."""
        if self.stale and not self.dialog:
            self.stale = False
            with contextlib.suppress(ComputerError):
                call = self._session.send("Page.captureScreenshot", {"optimizeForSpeed": True})
                if shot := await self.do(call, 1 if self.pixels is not None else 5):
                    await self._show(shot["data"])
                    return
            self.stale = True

    async def place(self) -> dict[str, str]:
        """Its title and address, which the browser knows even while the page is held up."""
        with contextlib.suppress(Error):
            history = await self._session.send("Page.getNavigationHistory")
            entry = history["entries"][history["currentIndex"]]
            return {"title": entry["title"], "url": entry["url"]}
        return {"title": "", "url": self.page.url}

    @contextlib.contextmanager
    def sparing_frames(self) -> Iterator[None]:
        """Take few frames for a while. One for each letter would slow typing down severalfold."""
        self._sparing = True
        try:
            yield
        finally:
            self._sparing = False

    def hold_up(self, dialog: Dialog | None) -> None:
        self.dialog = dialog
        self._held_up.set() if dialog else self._held_up.clear()

    async def _take_frame(self, frame: dict[str, Any]) -> None:
        """Chromium drops frames while a few are unacknowledged, and does not send them later."""
        with contextlib.suppress(Error, ComputerError):
            showing = asyncio.ensure_future(self._show(frame["data"]))
            if late := self._sparing:
                await asyncio.sleep(_SPARING_SECONDS)
            ack = self._session.send("Page.screencastFrameAck", {"sessionId": frame["sessionId"]})
            changed, _ = await asyncio.gather(showing, ack)
            self.stale |= changed or late
            if late and not self._sparing:
                await self.sync()

    async def _show(self, encoded: str) -> bool:
        """Frames that queue up are skipped for the newest. Returns whether anything changed."""
        self._waiting = encoded
        async with self._decoding:
            newest, self._waiting = self._waiting, None
            if not newest or newest == self._shown:
                return False
            before = self.pixels
            self.pixels, _ = await asyncio.to_thread(decode, base64.b64decode(newest))
            self._shown = newest
            self._changed()
            return (
                before is None
                or before.shape != self.pixels.shape
                or bool((before != self.pixels).any())
            )
