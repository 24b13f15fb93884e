"""Calls to the helper inside the sandbox: one JSON object a line, matched by id."""

import asyncio
import itertools
import json
from typing import Any

from cua_nb.errors import ComputerError, ComputerUnavailable

MAX_LINE = 256 << 20

GONE = "The desktop has ended."


class GuestLink:
    """Whatever runs inside can forge replies, so they are only ever data."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._writer = writer
        self._ids = itertools.count()
        self._waiting: dict[int, asyncio.Future[dict[str, Any]]] = {}
        self.ended = asyncio.create_task(self._listen(reader))

    async def call(self, op: str, **args: object) -> Any:
        """Run one operation. Cancelling cancels it inside."""
        if self.ended.done():
            raise ComputerUnavailable(GONE)
        number = next(self._ids)
        self._waiting[number] = asyncio.get_running_loop().create_future()
        self._send({"id": number, "op": op, "args": args})
        try:
            reply = await self._waiting[number]
        except asyncio.CancelledError:
            self._send({"cancel": number})
            raise
        finally:
            del self._waiting[number]
        if "error" in reply:
            raise ComputerError(str(reply["error"]))
        return reply.get("value")

    def close(self) -> None:
        """The helper exits when this closes, and the sandbox ends with it."""
        self._writer.transport.abort()

    def _send(self, message: dict[str, object]) -> None:
        if not self._writer.is_closing():
            self._writer.write(json.dumps(message).encode() + b"\n")

    async def _listen(self, reader: asyncio.StreamReader) -> None:
        try:
            async for line in reader:
                reply = json.loads(line)
                if (waiting := self._waiting.get(reply["id"])) and not waiting.done():
                    waiting.set_result(reply)
        except (OSError, ValueError, KeyError, TypeError):
            pass
        finally:
            self.close()
            for waiting in self._waiting.values():
                if not waiting.done():
                    waiting.set_exception(ComputerUnavailable(GONE))
