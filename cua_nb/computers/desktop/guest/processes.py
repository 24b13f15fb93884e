"""Read from /proc whether the sandbox's programs have anything left to do."""

import os
import time
from collections.abc import Iterable, Iterator


def _states(pids: Iterable[int] = ()) -> Iterator[tuple[bytes, int]]:
    """The state and parent of each main thread but our own, which is where toolkits read input."""
    for pid in pids or [int(name) for name in os.listdir("/proc") if name.isdigit()]:  # noqa: PTH208
        try:
            with open(f"/proc/{pid}/stat", "rb", buffering=0) as file:  # noqa: PTH123
                state, parent = file.read(256).rpartition(b")")[2].split()[:2]
        except (OSError, ValueError):
            continue
        if pid != os.getpid():
            yield state, int(parent)


def has_children(pid: int) -> bool:
    return any(parent == pid and state != b"Z" for state, parent in _states())


def drain(pids: Iterable[int] = (), seconds: float = 0.4) -> None:
    """Wait until these programs, or all, are asleep: then none has an unread event.

    An event wakes its reader at once, and a program that waits for a core counts as awake, so
    this holds on a loaded machine where a fixed pause would not.
    """
    deadline = time.monotonic() + seconds
    calm = 0
    while calm < 3 and time.monotonic() < deadline:
        busy = any(state in b"RD" for state, _ in _states(pids))
        calm = 0 if busy else calm + 1
        time.sleep(0.002 if busy else 0.0002)
