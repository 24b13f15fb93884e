"""A network between a driver and a real server, which a test can cut, stall or encrypt."""

import asyncio
import contextlib


class Relay:
    """Forwards to the loopback port `target`.

    Attributes:
        websockets: Whether it lets an upgrade through.
        flowing: While clear, replies are held back.
        sent: Everything that clients have sent.
    """

    def __init__(self, target, host="127.0.0.1", port=0, tls=None, websockets=True):
        self.target, self.host, self.port, self.tls = target, host, port, tls
        self.websockets, self.sent = websockets, bytearray()
        self.flowing = asyncio.Event()
        self.flowing.set()
        self._writers, self._tasks = set(), set()

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._serve, self.host, self.port, ssl=self.tls)
        self.port = self._server.sockets[0].getsockname()[1]
        return self

    async def __aexit__(self, *exception):
        self._server.close()
        await self.cut()

    async def cut(self):
        """Drop every connection. New ones are still taken."""
        for writer in self._writers:
            writer.transport.abort()
        self._writers.clear()
        self.flowing.set()
        await asyncio.gather(*self._tasks)

    async def _serve(self, reader, writer):
        self._tasks.add(asyncio.current_task())
        self._writers.add(writer)
        with contextlib.closing(writer), contextlib.suppress(OSError):
            far_reader, far_writer = await asyncio.open_connection("127.0.0.1", self.target)
            self._writers.add(far_writer)
            await asyncio.gather(
                self._up(reader, far_writer, writer), self._down(far_reader, writer)
            )

    async def _up(self, reader, writer, back):
        with contextlib.closing(writer), contextlib.suppress(OSError):
            while data := await reader.read(1 << 16):
                if not self.websockets and data.startswith(b"GET /ws"):
                    back.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
                    return
                self.sent += data
                writer.write(data)

    async def _down(self, reader, writer):
        with contextlib.closing(writer), contextlib.suppress(OSError):
            while data := await reader.read(1 << 16):
                await self.flowing.wait()
                writer.write(data)
