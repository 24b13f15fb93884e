"""One computer's life: start, stop, loss, and one action at a time."""

import asyncio
import contextlib
from collections.abc import Iterator
from typing import Literal

from cua_nb.actions import Action, Point
from cua_nb.computers.base import Driver, Provider
from cua_nb.computers.framebuffer import Framebuffer
from cua_nb.computers.hands import Hands
from cua_nb.errors import ComputerUnavailable
from cua_nb.listeners import Listeners

State = Literal["new", "starting", "running", "stopped", "lost"]


class Connection:
    """Its coroutines run on the drivers' loop; its attributes may be read from any thread.

    Attributes:
        problem: Why the state is ``lost``.
        state_changes: Told after each change of `state`.
        actions: Told each action just before it is sent, and whether a person sent it.
    """

    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        self.screen = Framebuffer()
        self.state: State = "new"
        self.problem = ""
        self.state_changes: Listeners[[]] = Listeners()
        self.actions: Listeners[[Action, bool]] = Listeners()
        self._driver: Driver | None = None
        self._hands: Hands | None = None
        self._watching: asyncio.Task[None] | None = None
        self._changing = asyncio.Lock()
        self._acting = asyncio.Lock()

    @property
    def pointer(self) -> Point | None:
        return self._hands.pointer if self._hands else None

    @contextlib.contextmanager
    def watched(self) -> Iterator[None]:
        """Keep `screen` current, also where that takes polling. Works from any thread."""
        stop_watching = self.screen.changes.add(lambda *_: None)
        try:
            yield
        finally:
            stop_watching()

    async def start(self) -> None:
        async with self._changing:
            if self.state == "running":
                return
            self._become("starting")
            try:
                driver = await self.provider.start(self.screen)
            except BaseException as error:
                await self.provider.stop()
                self._become("lost" if isinstance(error, Exception) else "new", str(error))
                raise
            self._driver, self._hands = driver, Hands(driver)
            self._watching = asyncio.create_task(self._watch(driver))
            self._become("running")

    async def stop(self) -> None:
        async with self._changing:
            await self._end("stopped")

    async def driver(self) -> Driver:
        """The live driver. A computer that has never run starts now."""
        if self.state in ("new", "starting"):
            await self.start()
        if self._driver is None:
            raise ComputerUnavailable(self.why_unavailable())
        return self._driver

    def why_unavailable(self) -> str:
        return (
            f"The computer ({self.provider.label}) is not running. {self.problem} ".replace(
                "  ", " "
            )
            + "Start it again with `await computer.run()`, or `%cua start` in a notebook."
        )

    async def perform(self, action: Action, by_person: bool = False) -> None:
        """Send an action. A person's input is not confirmed, as more of it is on its way."""
        async with self._acting:
            driver = await self.driver()
            assert self._hands
            action.check_on_screen(self.screen.size)
            self.screen.activity.note_input()
            self.actions.notify(action, by_person)
            await self._hands.perform(action)
            if not by_person:
                await driver.sync()
            self.screen.activity.note_input()

    async def let_go(self) -> None:
        async with self._acting:
            if self._hands:
                await self._hands.let_go()

    async def _watch(self, driver: Driver) -> None:
        reason = await asyncio.shield(driver.lost)
        async with self._changing:
            if self._driver is driver:
                await self._end("lost", reason)

    async def _end(self, state: State, problem: str = "") -> None:
        driver, hands = self._driver, self._hands
        self._driver = self._hands = None
        self._become(state, problem)
        if driver and hands:
            await hands.let_go()
            with contextlib.suppress(ComputerUnavailable, TimeoutError):
                await asyncio.wait_for(driver.sync(), 0.5)
            await driver.close()
            await self.provider.stop()

    def _become(self, state: State, problem: str = "") -> None:
        self.state, self.problem = state, problem
        self.state_changes.notify()
