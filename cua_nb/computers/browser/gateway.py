"""The browser's only way out: a SOCKS5 proxy (RFC 1928) that applies `network`.

Judging each connection by the address that it really goes to covers what a filter on URLs would
miss: redirects, WebSockets, workers, and a public name that resolves to the loopback.
"""

import asyncio
import contextlib
import ipaddress
import socket
from typing import Literal
from urllib.parse import urlsplit

from cua_nb.computers.addresses import is_loopback
from cua_nb.computers.desktop.guest.catalogue import PRACTICE

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_CONNECT_BY_NAME = b"\5\1\0\3"
_GRANTED, _REFUSED = (bytes([5, code, 0, 1, 0, 0, 0, 0, 0, 0]) for code in (0, 2))


class Gateway:
    def __init__(self, network: bool | Literal["host"], practice_port: int) -> None:
        self._network, self._practice_port = network, practice_port
        self._tunnels: set[asyncio.Task[None]] = set()

    async def open(self) -> int:
        """Returns its port on the loopback."""
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        return int(self._server.sockets[0].getsockname()[1])

    async def close(self) -> None:
        self._server.close()
        for tunnel in self._tunnels:
            tunnel.cancel()
        await asyncio.gather(*self._tunnels, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        tunnel = asyncio.create_task(self._serve(reader, writer))
        self._tunnels.add(tunnel)
        tunnel.add_done_callback(self._tunnels.discard)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError, EOFError, UnicodeError):
            await reader.readexactly((await reader.readexactly(2))[1])
            writer.write(b"\5\0")
            head = await reader.readexactly(5)
            if head[:4] != _CONNECT_BY_NAME:  # Chromium sends even an address as a name.
                return
            target = await reader.readexactly(head[4] + 2)
            far = await self._reach(target[:-2].decode(), int.from_bytes(target[-2:]))
            writer.write(_GRANTED if far else _REFUSED)
            if far:
                await asyncio.gather(_pump(reader, far[1]), _pump(far[0], writer))

    async def _reach(self, host: str, port: int) -> Streams | None:
        if (host, port) == (urlsplit(PRACTICE).hostname, 80):
            return await asyncio.open_connection("127.0.0.1", self._practice_port)
        if not self._network:
            return None
        found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
        for address in (str(entry[4][0]) for entry in found):
            if self._network == "host" or not is_hosts_own(address):
                with contextlib.suppress(OSError):
                    return await asyncio.wait_for(asyncio.open_connection(address, port), 10)
        return None


def is_hosts_own(address: str) -> bool:
    """Loopback services and a cloud's metadata service trust whoever can reach them."""
    parsed = ipaddress.ip_address(address)
    return is_loopback(address) or (getattr(parsed, "ipv4_mapped", None) or parsed).is_link_local


async def _pump(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with contextlib.closing(writer), contextlib.suppress(OSError):
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()
