"""Type any character as a real key press, by relabelling keys that nothing else uses.

The computer-server driver runs this on its Linux guests, as ``-m guest.keyboard VERB KEYSYM…``.
"""

import contextlib
import sys
import threading
from collections.abc import Iterator

from Xlib import X, display, error

from . import processes

# F13 to F24 and their neighbours: no app acts on these by position, and they are adjacent, so
# that one request relabels them all. Every app reloads its keymap after each such request.
_FIRST, _COUNT = 182, 21
_SHIFT, _CAPS_LOCK = 0xFFE1, 0xFFE5


class Keyboard:
    def __init__(self) -> None:
        self._display = display.Display()
        self._lock = threading.Lock()
        self._labels: list[int] = []
        self._original = self._display.get_keyboard_mapping(_FIRST, _COUNT)
        self._layout = self._read_layout()

    def type(self, symbols: list[int]) -> None:
        with self._lock, self._without_caps_lock():
            batch: list[int] = []
            for symbol in symbols:
                if len({*batch, symbol} - self._layout.keys()) > _COUNT:
                    self._type_batch(batch)
                    batch = []
                batch.append(symbol)
            self._type_batch(batch)

    def hold(self, symbol: int, down: bool) -> None:
        if symbol not in self._layout:
            raise SystemExit("Only a key of the computer's own layout can be held.")
        self._send(symbol, X.KeyPress if down else X.KeyRelease)

    def restore(self) -> None:
        """Give the borrowed keys their labels back."""
        if self._labels:
            self._display.change_keyboard_mapping(_FIRST, self._original)
        self._display.sync()

    @contextlib.contextmanager
    def _without_caps_lock(self) -> Iterator[None]:
        locked = self._display.screen().root.query_pointer().mask & X.LockMask
        toggle = (X.KeyPress, X.KeyRelease) if locked and _CAPS_LOCK in self._layout else ()
        if toggle:
            self._send(_CAPS_LOCK, *toggle)
        yield
        if toggle:
            self._send(_CAPS_LOCK, *toggle)
            self._display.sync()

    def _read_layout(self) -> dict[int, tuple[int, bool]]:
        """Each symbol's key, and whether it needs Shift. Low keys are the usual ones."""
        rows = self._display.get_keyboard_mapping(9, _FIRST - 9)
        return {
            symbol: (code, bool(level))
            for code, row in reversed(list(enumerate(rows, 9)))
            for level, symbol in reversed(list(enumerate(row[:2])))
        }

    def _type_batch(self, symbols: list[int]) -> None:
        foreign = [symbol for symbol in symbols if symbol not in self._layout]
        if not set(foreign) <= set(self._labels):
            self._labels = list(dict.fromkeys(foreign + self._labels))[:_COUNT]
            self._display.change_keyboard_mapping(_FIRST, [(s, s) for s in self._labels])
            self._catch_up()
        for symbol in symbols:
            self._send(symbol, X.KeyPress, X.KeyRelease)
        # An app looks a key up when it reads the event, so the labels must stay until then.
        self._catch_up() if foreign else self._display.sync()

    def _send(self, symbol: int, *kinds: int) -> None:
        code, shift = self._layout.get(symbol) or (_FIRST + self._labels.index(symbol), False)
        events = [(kind, code) for kind in kinds]
        if shift:
            shift_key = self._layout[_SHIFT][0]
            if not self._display.query_keymap()[shift_key // 8] >> shift_key % 8 & 1:
                events = [(X.KeyPress, shift_key), *events, (X.KeyRelease, shift_key)]
        for kind, key in events:
            self._display.xtest_fake_input(kind, key)

    def _catch_up(self) -> None:
        app = self._focused_program()

        def turns() -> object:
            # An app also sleeps while it waits for X. Once X has answered us it has answered the
            # app too, so one that has still not run is waiting for nothing.
            self._display.sync()
            return processes.turns(app)

        processes.drain(app, work=1, sign=turns)
        while self._display.pending_events():
            self._display.next_event()

    def _focused_program(self) -> list[int]:
        """The process that gets the keys, if X can tell."""
        window = self._display.get_input_focus().focus
        if isinstance(window, int):
            window = self._display.screen().root.query_pointer().child
        with contextlib.suppress(AttributeError, error.XError):
            owners = self._display.res_query_client_ids([{"client": window.id, "mask": 2}])
            return [pid for owner in owners.ids for pid in owner.value]
        return []


if __name__ == "__main__":
    keyboard, numbers = Keyboard(), [int(argument) for argument in sys.argv[2:]]
    try:
        if sys.argv[1] == "type":
            keyboard.type(numbers)
        else:
            keyboard.hold(numbers[0], sys.argv[1] == "down")
    finally:
        keyboard.restore()
