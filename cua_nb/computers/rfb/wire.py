"""The bytes of an RFB connection, and its opening handshake."""

import asyncio
import re
import struct
from typing import Any

from cua_nb.errors import ComputerUnavailable

_NO_PASSWORD, _VNC_PASSWORD = 1, 2


class ProtocolError(ComputerUnavailable):
    """The other end sent something that is not RFB."""


class Wire:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self.bytes_read = 0

    async def read(self, count: int, limit: int) -> bytes:
        """Read a length that the server named, refusing one above `limit`."""
        if count > limit:
            raise ProtocolError(f"The VNC server announced {count:,} bytes; the most is {limit:,}.")
        parts = []
        while count:
            if not (part := await self._reader.read(count)):
                raise EOFError
            parts.append(part)
            count -= len(part)
            self.bytes_read += len(part)
        return b"".join(parts)

    async def unpack(self, layout: str) -> tuple[Any, ...]:
        size = struct.calcsize(">" + layout)
        return struct.unpack(">" + layout, await self.read(size, size))

    async def read_text(self) -> str:
        (length,) = await self.unpack("I")
        return (await self.read(length, 65536)).decode(errors="replace")

    def send(self, layout: str, *values: object, tail: bytes = b"") -> None:
        self._writer.write(struct.pack(">" + layout, *values) + tail)

    def close(self) -> None:
        self._writer.transport.abort()


async def handshake(wire: Wire, password: str | None) -> tuple[int, int]:
    """Agree on a version, log in and share the screen. Returns the screen's size."""
    greeting = re.fullmatch(rb"RFB (\d{3})\.(\d{3})\n", await wire.read(12, 12))
    if not greeting:
        raise ProtocolError(
            "What answers there is not a VNC server. Check the port: display :1 is port 5901."
        )
    version = int(greeting[1]), int(greeting[2])
    minor = 8 if version >= (3, 8) else 7 if version == (3, 7) else 3
    wire.send("12s", b"RFB 003.%03d\n" % minor)

    if minor == 3:
        offered = [kind for kind in await wire.unpack("I") if kind]
    else:
        (count,) = await wire.unpack("B")
        offered = list(await wire.read(count, 255))
    if not offered:
        raise ComputerUnavailable(f"The VNC server refused: {await wire.read_text()}")
    kind = _choose(offered, password)
    if minor > 3:
        wire.send("B", kind)
    if kind == _VNC_PASSWORD:
        wire.send("16s", _answer(await wire.read(16, 16), password or ""))
    if (kind == _VNC_PASSWORD or minor == 8) and await wire.unpack("I") != (0,):
        raise ComputerUnavailable("The VNC server rejected the password. Check password=.")

    wire.send("B", 1)
    width, height = await wire.unpack("HH16x")
    await wire.read_text()
    return width, height


def _choose(offered: list[int], password: str | None) -> int:
    if _NO_PASSWORD in offered:
        return _NO_PASSWORD
    if _VNC_PASSWORD not in offered:
        raise ComputerUnavailable(
            f"The VNC server offers only security types {offered}. Enable its plain VNC password "
            "(type 2), and reach it through an SSH tunnel."
        )
    if password is None:
        raise ComputerUnavailable("The VNC server asks for a password. Pass password=.")
    return _VNC_PASSWORD


def _answer(challenge: bytes, password: str) -> bytes:
    """DES with the password's first eight bytes, each mirrored. Thrice one key is single DES."""
    from cryptography.hazmat.decrepit.ciphers.algorithms import TripleDES
    from cryptography.hazmat.primitives.ciphers import Cipher, modes

    key = bytes(int(f"{byte:08b}"[::-1], 2) for byte in password.encode()[:8].ljust(8, b"\0"))
    return Cipher(TripleDES(key * 3), modes.ECB()).encryptor().update(challenge)
