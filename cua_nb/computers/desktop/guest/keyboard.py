"""Type any character as a real key press, by relabelling keys that nothing else uses."""

import threading

from Xlib import X, display

from . import processes

# F13 to F24 and their neighbours: no app acts on these by position, and they are adjacent, so
# that one request relabels them all. Every app reloads its keymap after each such request.
_FIRST, _COUNT = 182, 21


class Keyboard:
    def __init__(self) -> None:
        self._display = display.Display()
        self._lock = threading.Lock()
        self._labels: list[int] = []

    def type(self, symbols: list[int]) -> None:
        with self._lock:
            batch: list[int] = []
            for symbol in symbols:
                if len({*batch, symbol}) > _COUNT:
                    self._press(batch)
                    batch = []
                batch.append(symbol)
            self._press(batch)

    def _press(self, symbols: list[int]) -> None:
        if not set(symbols) <= set(self._labels):
            self._labels = list(dict.fromkeys(symbols + self._labels))[:_COUNT]
            self._display.change_keyboard_mapping(_FIRST, [(s, s) for s in self._labels])
            self._catch_up()
        for symbol in symbols:
            for event in (X.KeyPress, X.KeyRelease):
                self._display.xtest_fake_input(event, _FIRST + self._labels.index(symbol))
        # An app looks a key up when it reads the event, so the labels must stay until then.
        self._catch_up()

    def _catch_up(self) -> None:
        self._display.sync()
        while self._display.pending_events():
            self._display.next_event()
        processes.drain()
