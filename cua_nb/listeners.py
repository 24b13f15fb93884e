"""A list of functions to call when something changes."""

import logging
import threading
from collections.abc import Callable
from typing import Generic, ParamSpec

P = ParamSpec("P")

logger = logging.getLogger("cua_nb")


class Listeners(Generic[P]):
    """Any thread may add and remove; listeners run on the thread that calls `notify`."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._listeners: dict[object, Callable[P, None]] = {}

    def add(self, listener: Callable[P, None]) -> Callable[[], None]:
        """Start calling `listener`. Returns the function that stops it."""
        token = object()
        with self._lock:
            self._listeners[token] = listener

        def remove() -> None:
            with self._lock:
                self._listeners.pop(token, None)

        return remove

    def notify(self, *args: P.args, **kwargs: P.kwargs) -> None:
        with self._lock:
            listeners = list(self._listeners.values())
        for listener in listeners:
            try:
                listener(*args, **kwargs)
            except Exception:  # A broken view must not take the computer or the run with it.
                logger.exception("A listener failed")

    def __len__(self) -> int:
        return len(self._listeners)
