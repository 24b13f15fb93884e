"""Bring up the desktop: the X server, the window manager, the wallpaper and the dock."""

import contextlib
import os
import random
import shutil
import struct
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from Xlib import X, Xatom, display

from . import browser, pages, processes
from .catalogue import APPS, DOCK_HEIGHT, HOME, PATH, ROOT
from .windows import root_property

_ASSETS = f"{ROOT}/assets/desktop"
_WALLPAPER = (0x4C, 0x6F, 0xC4), (0x8F, 0xB8, 0xDE)

_X_OPTIONS = (
    "-depth 24 -dpi 96 -nolisten tcp -nolisten local -noreset -ac -s 0 -extension GLX "
    # The only viewer is the socket on standard input.
    "-inetd -rfbport -1 -SecurityTypes None "
    # Report changes at once; the client finds out which pixels really differ.
    "-FrameRate 1000 -CompareFB 0 "
    # Selecting text is not copying it, and setting the clipboard must not deselect.
    "-SendPrimary=0 -SetPrimary=0 -MaxCutText 16777216"
)
_FILES = {
    "/etc/passwd": f"user:x:1000:1000:User:{HOME}:/bin/bash\n",
    "/etc/group": "user:x:1000:\n",
    "/etc/hosts": "127.0.0.1 localhost desktop\n::1 localhost\n",
    "/etc/nsswitch.conf": "passwd: files\ngroup: files\nhosts: files dns\n",
    "/etc/bash.bashrc": "PS1='\\[\\e[1;32m\\]\\u@\\h\\[\\e[0m\\]:\\w\\$ '\n",
    "/etc/resolv.conf": "nameserver 10.0.2.3\n",  # slirp4netns; the host's file is bound over it.
}


def start(screen_fd: int, width: int, height: int, online: object) -> list[int]:
    """Returns once the dock is painted, with the ids of X, the window manager and the dock."""
    # On the host's network its abstract X sockets are in sight, so keep clear of their numbers.
    number = random.randrange(2000, 50000)
    _make_home(number)
    server = _start_x(number, screen_fd, width, height)
    screen = display.Display()
    # Openbox reads the whole compose table again whenever a key is relabelled.
    manager = _spawn(
        "env", "XCOMPOSEFILE=/dev/null", "openbox", "--config-file", f"{_ASSETS}/openbox.xml"
    )
    _paint_wallpaper(screen, height)
    plain, tls = pages.serve_desktop()
    browser.set_up(plain.server_port, tls.server_port, online=bool(online))
    _until(manager, lambda: root_property(screen, "_NET_SUPPORTING_WM_CHECK"))
    dock = _spawn("tint2", "-c", _write_dock())
    _until(dock, lambda: _has_windows(screen))
    pids = [server.pid, manager.pid, dock.pid]
    processes.drain(pids, work=3)
    return pids


def _make_home(number: int) -> None:
    os.environ.clear()
    os.environ.update(
        DISPLAY=f":{number}",
        HOME=HOME,
        USER="user",
        SHELL="/bin/bash",
        PATH=PATH,
        LANG="C.UTF-8",
        XDG_DATA_DIRS=f"{_ASSETS}:/usr/share",
        XDG_CACHE_HOME="/tmp/cache",
        XDG_RUNTIME_DIR="/tmp/run",
        XAUTHORITY="/tmp/run/Xauthority",
        XENVIRONMENT=f"{_ASSETS}/Xresources",
        GSETTINGS_BACKEND="memory",
        NO_AT_BRIDGE="1",
        DBUS_SESSION_BUS_ADDRESS="disabled:",
    )
    for folder in ("/tmp/run", "/tmp/.X11-unix"):
        Path(folder).mkdir(mode=0o700)
    for name, text in _FILES.items():
        if not Path(name).exists():
            Path(name).write_text(text)
    # Xlib insists on an entry; the server asks for none, as only the sandbox can reach it.
    fields = (b"desktop", str(number).encode(), b"MIT-MAGIC-COOKIE-1", bytes(16))
    entry = b"".join(struct.pack(">H", len(field)) + field for field in fields)
    Path(os.environ["XAUTHORITY"]).write_bytes(b"\1\0" + entry)
    if Path("/shared").exists():
        with contextlib.suppress(OSError):
            Path(HOME, "shared").symlink_to("/shared")


def _start_x(number: int, screen_fd: int, width: int, height: int) -> "subprocess.Popen[bytes]":
    ready, told = os.pipe()
    options = f":{number} -geometry {width}x{height} -displayfd {told} {_X_OPTIONS}"
    server = subprocess.Popen(
        [shutil.which("Xtigervnc") or "Xvnc", *options.split()], stdin=screen_fd, pass_fds=[told]
    )
    os.close(told)
    os.close(screen_fd)
    with os.fdopen(ready) as announcement:
        if not announcement.readline():
            raise RuntimeError("Xtigervnc ended at once.")
    return server


def _spawn(*command: str) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(command, cwd=HOME, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def _until(process: "subprocess.Popen[bytes]", ready: Callable[[], object]) -> None:
    while not ready():
        if process.poll() is not None:
            raise RuntimeError(f"{process.args!r} ended at once.")
        time.sleep(0.004)


def _has_windows(screen: display.Display) -> bool:
    """Openbox leaves a window that came while it was starting unread, until another event."""
    screen.screen().root.change_property(screen.get_atom("_CUA_WAKE"), Xatom.CARDINAL, 32, [0])
    return bool(root_property(screen, "_NET_CLIENT_LIST"))


def _paint_wallpaper(screen: display.Display, height: int) -> None:
    root = screen.screen().root
    strip = root.create_pixmap(1, height, 24)
    column = b"".join(
        bytes(top + (bottom - top) * y // height for top, bottom in zip(*_WALLPAPER))[::-1] + b"\0"  # noqa: B905
        for y in range(height)
    )
    strip.put_image(strip.create_gc(), 0, 0, 1, height, X.ZPixmap, 24, 0, column)
    root.change_attributes(background_pixmap=strip)
    root.clear_area()
    screen.sync()


def _write_dock() -> str:
    text = Path(_ASSETS, "tint2rc").read_text() + f"panel_items = F{'P' * len(APPS)}F\n"
    text += f"panel_size = 100% {DOCK_HEIGHT}\n"
    button = Path(_ASSETS, "tint2rc-button").read_text()
    for app in APPS:
        icon = f"{_ASSETS}/icons/{app.label.lower()}.png"
        command = f"cd {ROOT} && exec {sys.executable} -B -m guest.apps {app.label}"
        text += button.format(label=app.label, icon=icon, command=command)
    Path("/tmp/run/tint2rc").write_text(text)
    return "/tmp/run/tint2rc"
