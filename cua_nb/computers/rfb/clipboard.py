"""RFB's Extended Clipboard.

The plain one is left unused: it confirms nothing, and x11vnc ignores it for a while after starting.
"""

import asyncio
import struct
import zlib

from cua_nb.computers.rfb.wire import Wire
from cua_nb.errors import ComputerError, Unsupported

ENCODING = 0xC0A1E5CE - (1 << 32)
MAX_BYTES = 16 << 20

_TEXT = 1
_CAPS, _REQUEST, _PEEK, _NOTIFY, _PROVIDE = (1 << bit for bit in range(24, 29))


class Clipboard:
    """With the extension, each side only announces text, and the other asks when it pastes.

    Attributes:
        unicode: The server has the extension.
        fetched: Set when the server asks for the text that `set` announced.
    """

    def __init__(self, wire: Wire) -> None:
        self.unicode = False
        self.fetched = asyncio.Event()
        self._wire = wire
        self._text: str | None = ""  # None: the server holds text that we have not fetched.
        self._arrived = asyncio.Event()

    async def get(self) -> str:
        self._require()
        if self._text is None:
            self._arrived.clear()
            self._send(_REQUEST | _TEXT)
            try:
                await asyncio.wait_for(self._arrived.wait(), 3)
            except TimeoutError:
                raise ComputerError(
                    "The app that owns the clipboard did not hand it over. Copy the text again."
                ) from None
        return self._text or ""

    def set(self, text: str) -> None:
        self._require()
        if len(text.encode()) > MAX_BYTES // 2:
            raise Unsupported("The clipboard takes at most 8 MiB. Write a file instead.")
        self.fetched.clear()
        self._send(_NOTIFY | _TEXT)
        self._text = text

    async def read_message(self) -> None:
        """Read one ServerCutText, after its type byte."""
        (length,) = await self._wire.unpack("3xi")
        body = await self._wire.read(abs(length), MAX_BYTES)
        if length >= 0:
            return
        flags = int.from_bytes(body[:4])
        if flags & _CAPS:
            # x11vnc's library greets with the extension, less this flag; x11vnc itself ignores it.
            if flags & _NOTIFY:
                self.unicode = True
                self._send(_CAPS | _REQUEST | _NOTIFY | _PROVIDE | _TEXT, bytes(4))
        elif flags & _NOTIFY:
            self._text = None if flags & _TEXT else ""
        elif flags & _REQUEST:
            data = (self._text or "").replace("\r\n", "\n").replace("\n", "\r\n").encode() + b"\0"
            self._send(_PROVIDE | _TEXT, zlib.compress(struct.pack(">I", len(data)) + data))
            self.fetched.set()
        elif flags & _PROVIDE and flags & _TEXT:
            data = zlib.decompressobj().decompress(body[4:], MAX_BYTES)
            text = data[4 : 4 + int.from_bytes(data[:4])].decode(errors="replace")
            self._text = text.removesuffix("\0").replace("\r\n", "\n")
            self._arrived.set()

    def _require(self) -> None:
        if not self.unicode:
            raise Unsupported(
                "This VNC server lacks the Extended Clipboard, without which the clipboard cannot "
                "be read or set reliably. TigerVNC has it."
            )

    def _send(self, flags: int, body: bytes = b"") -> None:
        self._wire.send("B3xiI", 6, -4 - len(body), flags, tail=body)
