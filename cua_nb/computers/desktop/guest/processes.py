"""Read from /proc whether programs have anything left to do."""

import contextlib
import os
import time
from collections.abc import Callable, Iterable, Iterator

_LONGEST = 10


def _stat(path: str) -> list[bytes]:
    """The fields after the name: state, parent and so on. Nothing, if it has just ended."""
    try:
        with open(f"{path}/stat", "rb", buffering=0) as file:  # noqa: PTH123 - Five times as fast.
            return file.read(512).rpartition(b")")[2].split()
    except OSError:
        return []


def _others() -> list[int]:
    return [int(n) for n in os.listdir("/proc") if n.isdigit() and int(n) != os.getpid()]  # noqa: PTH208


def _awake(pids: Iterable[int]) -> Iterator[tuple[str, float]]:
    """Each thread that runs or waits for a core, with the processor seconds that it has used."""
    for pid in pids:
        with contextlib.suppress(OSError):
            for thread in os.listdir(f"/proc/{pid}/task"):  # noqa: PTH208
                fields = _stat(f"/proc/{pid}/task/{thread}")
                if fields and fields[0] in b"RD":
                    yield thread, (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def has_children(pid: int) -> bool:
    states = (_stat(f"/proc/{other}") for other in _others())
    return any(fields and int(fields[1]) == pid and fields[0] != b"Z" for fields in states)


def drain(
    pids: Iterable[int] = (), work: float = 0.3, nudge: Callable[[], object] = lambda: None
) -> None:
    """Wait until these programs, or all, are asleep: then none has an unread event.

    An event wakes its reader at once, and a program that waits for a core counts as awake, so
    this holds on a loaded machine where a fixed pause would not.

    Args:
        work: Processor seconds after which a thread counts as busy with something else.
        nudge: Called before each look.
    """
    deadline = time.monotonic() + _LONGEST
    first: dict[str, float] = {}
    calm = 0
    while calm < 3 and time.monotonic() < deadline:
        nudge()
        used = [now - first.setdefault(thread, now) for thread, now in _awake(pids or _others())]
        calm = 0 if any(seconds < work for seconds in used) else calm + 1
        time.sleep(0.0002 if calm else 0.002)
