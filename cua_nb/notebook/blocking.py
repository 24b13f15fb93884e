"""Run a cell's coroutine where the kernel's own loop is blocked."""

import asyncio
import functools
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any


@functools.cache
def _loop() -> asyncio.AbstractEventLoop:
    """It outlives the cell, as a run in the background does."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="cua_nb runs", daemon=True).start()
    return loop


def block_on(work: Coroutine[Any, Any, None]) -> None:
    """An interrupt cancels `work`, and still waits for it to tidy up."""
    started: Future[asyncio.Task[Any] | None] = Future()

    async def run() -> None:
        started.set_result(asyncio.current_task())
        await work

    done = asyncio.run_coroutine_threadsafe(run(), _loop())
    try:
        done.result()
    except KeyboardInterrupt:
        if task := started.result():
            _loop().call_soon_threadsafe(task.cancel)
        done.result()
