"""The seven ``vm_*`` tools. Their docstrings are what a model reads."""

import asyncio
import collections
import math
import time
import weakref
from collections.abc import Awaitable, Callable, Iterator
from typing import Annotated, Any, Literal

from pydantic import Field

from cua_nb.actions import Action, FunctionCall, Look, parse_action
from cua_nb.computers.computer import as_computer
from cua_nb.errors import ComputerError, InvalidAction, UsageError
from cua_nb.redaction import redact
from cua_nb.screen import Screenshot

Perform = Callable[[Action], Awaitable[str | None]]

MAX_OUTPUT = 50 << 10
"""The most bytes of a command's output that `vm_exec` returns."""

_QUIET, _LONGEST_WAIT = 0.2, 2


class VmTools:
    """The tools for one computer. Iterate over it for all seven, or pick them by name.

    Calls run one at a time. The computer starts, or is reached, on the first of them.

    Args:
        computer: A `Computer`, or another package's that cua_nb can drive.
        perform: Is awaited with each call as an action, in place of `execute`. It may check,
            change or record the action and then call `execute`, or raise a `CuaError` to refuse.
            Text that it returns is the tool's result.
        screenshot_scale: Shrinks screenshots. Clicks are then in pixels of the smaller picture.
        max_screenshot_bytes: A larger screenshot is an error.
        command_timeout: Seconds after which a `vm_exec` command is ended.
        calls_per_minute: Further calls are refused, which stops a runaway loop.
    """

    def __init__(
        self,
        computer: object,
        *,
        perform: Perform | None = None,
        screenshot_scale: float = 1,
        max_screenshot_bytes: int = 10 << 20,
        command_timeout: float = 60,
        calls_per_minute: int = 120,
    ) -> None:
        if not (adapted := as_computer(computer)):
            raise UsageError(f"{computer!r} is not a computer. Pass a Computer().")
        if not 0.1 <= screenshot_scale <= 1:
            raise UsageError("screenshot_scale must be from 0.1 to 1.")
        if min(max_screenshot_bytes, command_timeout, calls_per_minute) <= 0:
            raise UsageError("Each of the tools' limits must be above 0.")
        self.computer = adapted
        self._perform = perform or self.execute
        self._scale, self._max_bytes = screenshot_scale, max_screenshot_bytes
        self._timeout = command_timeout
        self._acted = -math.inf
        self._calls: collections.deque[float] = collections.deque(maxlen=calls_per_minute)
        self._turns: weakref.WeakKeyDictionary[object, asyncio.Lock] = weakref.WeakKeyDictionary()

    def __iter__(self) -> Iterator[Callable[..., Awaitable[Any]]]:
        yield from (self.vm_screenshot, self.vm_exec, self.vm_click, self.vm_type)
        yield from (self.vm_key, self.vm_launch, self.vm_scroll)

    async def vm_screenshot(self) -> Screenshot:
        """See the computer's screen. Clicks take pixels of this picture, from its top left."""
        await self._call(Look())
        shot = await self._settled_screen()
        shot = await asyncio.to_thread(shot.resized, self._shown_size())
        if len(shot.png) > self._max_bytes:
            raise ComputerError(
                f"The screenshot has {len(shot.png):,} bytes, over the limit of "
                f"{self._max_bytes:,}. Lower screenshot_scale, or raise max_screenshot_bytes."
            )
        return shot

    async def vm_exec(self, command: str) -> str:
        """Run a shell command on the computer. Returns its exit status and output."""
        return await self._call(FunctionCall(name="vm_exec", arguments={"command": command}))

    async def vm_click(
        self, x: int, y: int, button: Literal["left", "right", "double"] = "left"
    ) -> str:
        """Click at a point of the latest screenshot."""
        how = {"count": 2} if button == "double" else {"button": button}
        await self._start()
        parse_action({"type": "move", "x": x, "y": y}).check_on_screen(self._shown_size())
        sizes = zip((x, y), self.computer.size, self._shown_size(), strict=True)
        x, y = (int((at + 0.5) * full / shown) for at, full, shown in sizes)
        return await self._call(parse_action({"type": "click", "x": x, "y": y, **how}))

    async def vm_type(self, text: str) -> str:
        """Type text into whatever has the focus. A newline presses Enter."""
        return await self._call(parse_action({"type": "type", "text": text}))

    async def vm_key(self, keys: str) -> str:
        """Press a key or a combination, such as "escape", "ctrl+s" or "command+shift+t"."""
        return await self._call(parse_action({"type": "keypress", "keys": keys}))

    async def vm_launch(self, app: str, args: list[str] | None = None) -> str:
        """Open an application by its name, with any arguments."""
        arguments = {"app": app, "args": args or []}
        return await self._call(FunctionCall(name="vm_launch", arguments=arguments))

    async def vm_scroll(
        self, direction: Literal["up", "down"], clicks: Annotated[int, Field(ge=1, le=1000)] = 5
    ) -> str:
        """Turn the mouse wheel where the last click was, or else in the middle of the screen."""
        if direction not in ("up", "down") or clicks < 1:
            raise InvalidAction('Scroll "up" or "down", by at least one click.')
        await self._start()
        x, y = self.computer.connection.pointer or (side // 2 for side in self.computer.size)
        dy = clicks if direction == "down" else -clicks
        return await self._call(parse_action({"type": "scroll", "x": x, "y": y, "dy": dy}))

    async def execute(self, action: Action) -> str | None:
        """Carry out one of the tools' actions, with no gate and no rate limit."""
        match action:
            case FunctionCall(name="vm_exec", arguments={"command": str(command)}):
                out, err, status = await self.computer.shell(command, self._timeout)
                return _cut(redact(f"Exit status {status}\n{out}" + (err and f"\nstderr:\n{err}")))
            case FunctionCall(name="vm_launch", arguments={"app": str(app), "args": [*args]}):
                await self.computer.launch(app, *args)
            case Look():
                pass
            case _:
                await self.computer.perform(action)
        return None

    async def _call(self, action: Action) -> str:
        now = time.monotonic()
        if len(self._calls) == self._calls.maxlen and (wait := self._calls[0] + 60 - now) > 0:
            raise ComputerError(
                f"Not executed: the limit is {self._calls.maxlen} calls a minute. "
                f"Try again in {math.ceil(wait)} s."
            )
        self._calls.append(now)
        async with self._turns.setdefault(asyncio.get_running_loop(), asyncio.Lock()):
            result = await self._perform(action)
        if not isinstance(action, Look):
            self._acted = time.monotonic()
        return result or "Done."

    async def _settled_screen(self) -> Screenshot:
        """The caller cannot look twice cheaply, so let the last action's effect finish."""
        await self.computer.wait_for_launch()
        activity, began = self.computer.connection.screen.activity, time.monotonic()
        with self.computer.connection.watched():
            while (now := time.monotonic()) < began + _LONGEST_WAIT:
                if (left := max(activity.last_change, self._acted) + _QUIET - now) <= 0:
                    break
                await asyncio.sleep(left)
        return await self.computer.screenshot()

    async def _start(self) -> None:
        """The screen's size is known only then."""
        if self.computer.state != "running":
            await self.computer.screenshot()

    def _shown_size(self) -> tuple[int, int]:
        width, height = self.computer.size
        return round(width * self._scale), round(height * self._scale)


def _cut(text: str) -> str:
    data = text.encode()
    if len(data) <= MAX_OUTPUT:
        return text
    kept = data[:MAX_OUTPUT].decode(errors="ignore")
    return f"{kept}\n[{len(data) - MAX_OUTPUT:,} more bytes left out]"
