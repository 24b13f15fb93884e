"""A stand-in for ``cua_sandbox.Sandbox``, with its signatures, in front of a real computer."""

import asyncio
from types import SimpleNamespace

from cua_nb.keys import NAMED_KEYS

_NAMES = {*NAMED_KEYS} - {"numlock", "scrolllock", "printscreen", "menu"}
_NAMES |= {"num_lock", "scroll_lock", "print_screen", "context_menu"}


class Sandbox:
    """Like a gRPC channel, it works only in the event loop that made it."""

    def __init__(self, computer):
        self._computer, self._loop = computer, asyncio.get_running_loop()
        self.mouse = SimpleNamespace(
            move=lambda x, y: self._on().move(x, y),
            click=lambda x, y, button="left": self._on().click(x, y, button),
            double_click=lambda x, y: self._on().click(x, y, count=2),
            mouse_down=lambda x, y, button="left": self._on().mouse_down(x, y, button),
            mouse_up=lambda x, y, button="left": self._on().mouse_up(x, y, button),
            scroll=lambda x, y, scroll_x=0, scroll_y=3: self._on().scroll(
                x, y, scroll_x, -scroll_y
            ),
        )
        self.keyboard = SimpleNamespace(
            type=lambda text: self._on().type(text),
            keypress=lambda keys: self._on().key([_known(key) for key in keys]),
            key_down=lambda key: self._on().key_down(_known(key)),
            key_up=lambda key: self._on().key_up(_known(key)),
        )
        self.shell = SimpleNamespace(run=lambda line, timeout=30: self._on().shell(line, timeout))
        self.clipboard = SimpleNamespace(get=computer.get_clipboard, set=computer.set_clipboard)
        self.files = SimpleNamespace(
            read_bytes=computer.read_bytes, write_bytes=computer.write_bytes
        )

    async def screenshot(self, text=None, format="png", quality=95):
        assert text is None and format == "png"
        return (await self._on().screenshot()).png

    async def get_dimensions(self):
        return (await self._on().screenshot()).size

    async def get_environment(self):
        return "linux"

    def _on(self):
        assert asyncio.get_running_loop() is self._loop
        return self._computer


def _known(key):
    assert len(key) == 1 or key in _NAMES, key
    return key
