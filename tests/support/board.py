"""Put `board_app` on a desktop, steer it, and read what it received."""

import asyncio
import json
from pathlib import Path


class Board:
    def __init__(self, computer):
        self.computer = computer

    @classmethod
    async def on(cls, computer):
        await computer.upload(Path(__file__).with_name("board_app.py"), "/tmp/board_app.py")
        await computer.shell(
            "rm -f board.log; /usr/bin/python3 /tmp/board_app.py >/tmp/out 2>&1 &"
            "until [ -e board.log ]; do sleep 0.01; done"
        )
        return cls(computer)

    async def order(self, line):
        await self.computer.shell(
            f"rm -f /tmp/obeyed; echo {line} >/tmp/board; until [ -e /tmp/obeyed ]; do :; done"
        )
        await self.computer.screenshot()

    async def events(self):
        await self.order("rect 0 0 0 0 0")
        return parse_log(await self.computer.read_text("board.log"))

    async def clicks(self):
        return clicks_in(await self.events())

    async def typed(self):
        return typed_in(await self.events())


def parse_log(text):
    return [json.loads(line) for line in text.splitlines(keepends=True) if line.endswith("\n")]


def clicks_in(events):
    return [(event["x"], event["y"]) for event in events if event["kind"] == "down"]


def typed_in(events):
    return "".join(chr(e["symbol"]) for e in events if e["kind"] == "key" and 0 < e["symbol"] < 127)


def page_of(shot):
    return shot.image.getpixel((800, 300))[2]


def click(x, y, **more):
    return {"type": "click", "x": x, "y": y, **more}


def type_(text, **more):
    return {"type": "type", "text": text, **more}


async def until(condition, seconds=40):
    async with asyncio.timeout(seconds):
        while not condition():
            await asyncio.sleep(0.02)
