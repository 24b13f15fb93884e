"""Keys and text for each kind of guest."""

import contextlib
import io
import logging
import secrets
import shlex
import zipfile
from pathlib import Path

from cua_nb.computers.desktop import guest
from cua_nb.computers.rfb.keysyms import keysym
from cua_nb.computers.server.client import Client
from cua_nb.errors import ComputerError, ComputerUnavailable, Unsupported

logger = logging.getLogger(__name__)

# Only these are ever sent: a name that the guest's keymap lacks hangs a Linux server for good.
_EVERYWHERE = "ctrl alt shift enter esc tab space backspace delete home end up down left right"
_COMMON = {key: key for key in (*_EVERYWHERE.split(), *(f"f{n}" for n in range(1, 13)))}
_MACOS = _COMMON | {
    "super": "cmd",
    "pageup": "page_up",
    "pagedown": "page_down",
    "capslock": "caps_lock",
}
_NAMES = {
    "macos": _MACOS,
    "linux": _MACOS
    | {"numlock": "num_lock", "scrolllock": "scroll_lock", "printscreen": "print_screen"}
    | {key: key for key in ("insert", "pause", "menu")},
    "windows": _COMMON | {"super": "win"} | {k: k for k in ("pageup", "pagedown", "capslock")},
}

# The server's own interpreter has Xlib, and is the parent of each command's shell.
_SERVERS_PYTHON = r'''"$(tr '\0' '\n' </proc/$PPID/cmdline | head -n 1)"'''


class Keyboard:
    """The server's own key commands."""

    _letters_per_call = 40  # It answers nobody while it types.

    def __init__(self, client: Client) -> None:
        self._client = client

    async def key(self, key: str, down: bool) -> None:
        await self._client.act("key_down" if down else "key_up", key=self.name(key))

    async def tap(self, key: str) -> None:
        await self._client.act("press_key", key=self.name(key))

    async def type(self, text: str) -> None:
        self._check(text)
        for start in range(0, len(text), self._letters_per_call):
            await self._type_part(text[start : start + self._letters_per_call])

    async def close(self) -> None:
        """Take away whatever was put on the guest."""

    def name(self, key: str) -> str:
        """The server's name for one of ours."""
        system = self._client.system
        if len(key) == 1:
            self._check(key)
            return key
        if key not in _NAMES[system]:
            raise Unsupported(f"A computer-server on {system} has no {key} key. Use another way.")
        if self._client.legacy:
            return {"super": "command" if system == "macos" else "winleft"}.get(key, key)
        return _NAMES[system][key]

    async def _type_part(self, text: str) -> None:
        await self._client.act("type_text", text=text)

    def _check(self, text: str) -> None:
        if not text.isascii() and (self._client.legacy or self._client.system == "linux"):
            raise Unsupported(
                "This computer-server would garble text outside ASCII, so nothing was typed. "
                "Put it on the clipboard and paste it."
            )


class XKeyboard(Keyboard):
    """On Linux the server fakes its character keys, which xterm ignores and which garble Unicode.

    So characters go through the desktop's own keyboard module, run by the server's interpreter.
    """

    _letters_per_call = 200

    def __init__(self, client: Client) -> None:
        super().__init__(client)
        self._archive = f"/tmp/cua-nb-{secrets.token_hex(8)}.zip"

    async def install(self) -> bool:
        """Returns whether it works on this guest."""
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as archive:
            for name in ("__init__.py", "keyboard.py", "processes.py"):
                archive.write(Path(guest.__file__).with_name(name), f"guest/{name}")
        try:
            await self._client.write_bytes(self._archive, packed.getvalue())
            await self._run("type", "")
        except ComputerUnavailable:
            raise
        except ComputerError as error:
            await self.close()
            logger.warning("Only ASCII can be typed here, and xterm will ignore it. %s", error)
            return False
        return True

    async def key(self, key: str, down: bool) -> None:
        if len(key) > 1:
            await super().key(key, down)
        elif key.isascii():
            await self._run("down" if down else "up", key)
        else:
            raise Unsupported(f"{key} cannot be held on a computer-server. Type it instead.")

    async def tap(self, key: str) -> None:
        await (super().tap(key) if len(key) > 1 else self._run("type", key))

    async def close(self) -> None:
        with contextlib.suppress(ComputerError):
            await self._client.act("delete_file", path=self._archive)

    def _check(self, text: str) -> None:
        pass

    async def _type_part(self, text: str) -> None:
        await self._run("type", text)

    async def _run(self, verb: str, text: str) -> None:
        symbols = " ".join(str(keysym(letter)) for letter in text)
        command = f"PYTHONPATH={shlex.quote(self._archive)} {_SERVERS_PYTHON} -m guest.keyboard"
        reply = await self._client.act("run_command", command=f"{command} {verb} {symbols}")
        if reply.get("return_code"):
            why = str(reply["stderr"]).strip().rpartition("\n")[2]
            raise ComputerError(f"The keys could not be pressed: {why}")


async def keyboard_for(client: Client) -> Keyboard:
    if client.system == "linux" and await (exact := XKeyboard(client)).install():
        return exact
    return Keyboard(client)
